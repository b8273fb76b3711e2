"""Reading config files."""

import copy
import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any

import yaml
from mmengine.config import Config

from pointdata import limits, old_configs
from pointdata.errors import ConfigError

_PACKAGE = Path(__file__).parent
_LOADERS = tuple(f"{split}_dataloader" for split in old_configs.SPLITS)
_PATH_KEYS = ("data_root", "ann_file", "info_path", "files", "stats")


def load_config(
    path: str | os.PathLike[str],
    data_root: str | os.PathLike[str] | None = None,
    cfg_options: Mapping[str, Any] | None = None,
    box_convention: str | None = None,
) -> Any:
    """Read a Python or YAML config and its `_base_` files. Configs can run code: trust them first.

    A path under `configs/` that does not exist names one of the configs that ship with the package.
    data_root: moves every path that hangs on the config's own data root.
    cfg_options: values to set, by dotted keys.
    box_convention: that of the delivered boxes, in place of the config's own setting.
    """
    config, options = _read(_locate(Path(path))), dict(cfg_options or {})
    stated_root = options.pop("data_root", None)
    if (data_root := data_root or stated_root) is not None:
        old_roots = _roots_to_move(config)
        for key, value in list(config.items()):
            config[key] = _moved(key, value, old_roots, os.fspath(data_root))
    of_loaders = {key: options.pop(key) for key in list(options) if key.split(".")[0] in _LOADERS}
    _merge(config, options)
    settle_box_convention(config, box_convention)
    for split, key in zip(old_configs.SPLITS, _LOADERS, strict=True):
        if split in config.get("data", ()) and "dataset" not in config.get(key, ()):
            config[key] = old_configs.loader_settings(config.data, split) | dict(
                config.get(key, {})
            )
    _merge(config, of_loaders)
    return config


def settle_box_convention(config: Any, given: str | None = None) -> None:
    """Hand the config's `box_convention` to its datasets that state none of their own."""
    holders = [config.get(key) for key in ("data", *_LOADERS, "val_evaluator", "test_evaluator")]
    datasets = [d for d in _dicts(holders) if "ann_file" in d and "dataset" not in d]
    unsettled = datasets if given else [d for d in datasets if "box_convention" not in d]
    convention = given or config.get("box_convention")
    is_old = any("ann_file" in d for d in _dicts(config.get("data")))
    if convention is None and unsettled and is_old and config.get("model"):
        convention = old_configs.convention_of_model(config.model)
    if convention is not None:
        config.box_convention = convention
        for dataset in unsettled:
            dataset["box_convention"] = convention


def _dicts(value: Any) -> Iterator[dict]:
    """Every dict within a value, outer ones first."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from _dicts(item)


def _read(path: Path) -> Any:
    try:
        if path.suffix in (".yaml", ".yml"):
            _refuse_repeated_keys(yaml.compose(path.read_bytes(), yaml.SafeLoader), set())
            _check_limits(yaml.safe_load(path.read_bytes()))  # before aliases are copied out
        config = Config.fromfile(str(path))
        _check_limits(dict(config))
        return config
    except Exception as error:  # a config is code, and may raise anything
        raise ConfigError(f"{path} cannot be read: {type(error).__name__}: {error}") from error


def _check_limits(content: Any) -> None:
    level = [content]
    for _ in range(limits.CONFIG_DEPTH + 1):
        holders = (
            v.values() if isinstance(v, dict) else v
            for v in level
            if isinstance(v, dict | list | tuple)
        )
        level = list(islice(chain.from_iterable(holders), limits.CONFIG_VALUES + 1))
        if len(level) > limits.CONFIG_VALUES:
            raise ValueError(f"it is over the limit of {limits.CONFIG_VALUES:,} values")
    if level:
        raise ValueError(f"it is nested over the limit of {limits.CONFIG_DEPTH} levels")


def _refuse_repeated_keys(node: Any, seen: set[int]) -> None:
    """PyYAML would keep the last without a word."""
    if node is None:
        raise ValueError("it is empty")
    if isinstance(node, yaml.ScalarNode) or id(node) in seen:
        return
    seen.add(id(node))
    keys = set()
    for item in node.value:
        if isinstance(node, yaml.MappingNode):
            key, item = item
            if key.value in keys:
                raise ValueError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}")
            keys.add(key.value)
        _refuse_repeated_keys(item, seen)


def _merge(config: Any, options: Mapping[str, Any]) -> None:
    """A change to a variable such as `db_sampler` reaches its copies within the loaders too."""
    for key, value in options.items():
        name = key.partition(".")[0]
        if name not in config and (close := get_close_matches(name, list(config), 1, 0.85)):
            raise ConfigError(f"The config has no {name!r}. Did you mean {close[0]!r}?")
        old = copy.deepcopy(config.get(name))
        try:
            config.merge_from_dict({key: value})
        except (KeyError, TypeError) as error:
            raise ConfigError(f"{key} does not fit the config: {error}") from None
        if isinstance(old, dict | list) and old and name not in _LOADERS:
            for holder in list(_dicts([config[other] for other in config if other != name])):
                for own in [own for own in holder if holder[own] == old]:
                    holder[own] = copy.deepcopy(config[name])


def _locate(path: Path) -> Path:
    places = [path.expanduser()]
    if not places[0].exists():
        from pointdata.stores.pack import restore  # slow to import

        for pack in (places[0].resolve().parent, places[0].resolve()):
            restore(pack)
    if places[0].is_dir():  # a conversion's out folder stands for the config that it wrote
        places = list(places[0].glob("*_config.py"))
        if len(places) != 1:
            raise ConfigError(
                f"{path} is a folder with {len(places)} generated configs. Converting a dataset "
                "that has labelled objects writes one. Or name a config."
            )
    if path.parts[:1] == ("configs",):
        places += [_PACKAGE / path, _PACKAGE.parent / path]  # in a wheel, in a checkout
    for place in places:
        if place.is_file():
            return place
    raise ConfigError(f"There is no config file {path}.")


def _roots_to_move(config: Any) -> set[PurePath]:
    """The config's own root. An inherited dict keeps its root when a child config sets another,
    so a single root in use counts too. Of several, only the config's own is meant."""
    own = {PurePath(config.data_root)} if config.get("data_root") is not None else set()
    stated = (holder.get("data_root") for holder in _dicts(list(config.values())))
    used = {PurePath(root) for root in stated if isinstance(root, str)}
    roots = own | used if len(used) <= 1 else own & used
    if not roots:
        found = f"several: {', '.join(sorted(map(str, used)))}" if used else "none"
        raise ConfigError(
            f"data_root= replaces a config's data root, and {config.filename} has {found}."
        )
    return roots


def _moved(key: str, value: Any, old_roots: set[PurePath], new_root: str) -> Any:
    if isinstance(value, dict):
        return {name: _moved(name, item, old_roots, new_root) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_moved(key, item, old_roots, new_root) for item in value)
    if not isinstance(value, str):
        return value
    for root in sorted(old_roots, key=lambda root: -len(root.parts)):
        is_path = key in _PATH_KEYS or (root.parts and "/" in value)
        if is_path and PurePath(value).is_relative_to(root):
            rest = PurePath(value).relative_to(root)
            return os.path.join(new_root, rest) if rest.parts else new_root
    return value

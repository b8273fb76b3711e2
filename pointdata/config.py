"""Reading config files."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from mmengine.config import Config

from pointdata import old_configs
from pointdata.errors import ConfigError

_PACKAGE = Path(__file__).parent
_LOADERS = tuple(f"{split}_dataloader" for split in old_configs.SPLITS)
_PATH_KEYS = ("data_root", "ann_file", "info_path")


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
    is_old_style = "data" in config and config.keys().isdisjoint(_LOADERS)
    convention = box_convention or config.get("box_convention")
    if convention is None and is_old_style and config.get("model"):
        convention = old_configs.convention_of_model(config.model)
    if convention is not None:
        config.box_convention = convention
        _set_convention([config.get(key) for key in ("data", *_LOADERS)], convention)
    for split in old_configs.SPLITS:
        if is_old_style and split in config.data:
            config[f"{split}_dataloader"] = old_configs.loader_settings(config.data, split)
    _merge(config, of_loaders)
    return config


def _read(path: Path) -> Any:
    try:
        return Config.fromfile(str(path))
    except Exception as error:  # a config is code, and may raise anything
        raise ConfigError(f"{path} cannot be read: {type(error).__name__}: {error}") from error


def _merge(config: Any, options: Mapping[str, Any]) -> None:
    try:
        if options:
            config.merge_from_dict(options)
    except (KeyError, TypeError) as error:
        raise ConfigError(f"{list(options)} do not fit the config: {error}") from None


def _set_convention(value: Any, convention: str) -> None:
    if isinstance(value, dict):
        if "ann_file" in value and "dataset" not in value:
            value["box_convention"] = convention
        _set_convention(list(value.values()), convention)
    elif isinstance(value, list | tuple):
        for item in value:
            _set_convention(item, convention)


def _locate(path: Path) -> Path:
    places = [path.expanduser()]
    if places[0].is_dir():  # a conversion's out folder stands for the config that it wrote
        places = list(places[0].glob("*_config.py"))
        if len(places) != 1:
            raise ConfigError(
                f"{path} is a folder with {len(places)} generated configs. Name a config."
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
    used = _data_roots(list(config.values()))
    roots = own | used if len(used) <= 1 else own & used
    if not roots:
        found = f"several: {', '.join(sorted(map(str, used)))}" if used else "none"
        raise ConfigError(
            f"data_root= replaces a config's data root, and {config.filename} has {found}."
        )
    return roots


def _data_roots(value: Any) -> set[PurePath]:
    if isinstance(value, dict):
        own = value.get("data_root")
        roots = {PurePath(own)} if isinstance(own, str) else set()
        return roots | _data_roots(list(value.values()))
    if isinstance(value, list | tuple):
        return set().union(*map(_data_roots, value))
    return set()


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

"""Reading config files."""

import os
from pathlib import Path, PurePath
from typing import Any

from mmengine.config import Config

from pointdata.errors import ConfigError

_PACKAGE = Path(__file__).parent
_PATH_KEYS = ("data_root", "ann_file", "info_path")


def load_config(
    path: str | os.PathLike[str], data_root: str | os.PathLike[str] | None = None
) -> Any:
    """Read a config and its `_base_` files. A Python config is code: load only those you trust.

    A path under `configs/` that does not exist names one of the configs that ship with the
    package. `data_root` moves every path that hangs on the config's own data root.
    """
    config = Config.fromfile(str(_locate(Path(path))))
    if data_root is not None:
        old_roots = _data_roots(config._cfg_dict)
        if not old_roots:
            raise ConfigError(f"{path} has no data_root that could be moved to {data_root}.")
        for key, value in list(config.items()):
            config[key] = _moved(key, value, old_roots, os.fspath(data_root))
    return config


def _locate(path: Path) -> Path:
    places = [path.expanduser()]
    if path.parts[:1] == ("configs",):
        places += [_PACKAGE / path, _PACKAGE.parent / path]  # in a wheel, in a checkout
    for place in places:
        if place.is_file():
            return place
    raise ConfigError(f"There is no config file {path}.")


def _data_roots(value: Any) -> set[PurePath]:
    """Every data root in use: an inherited dict keeps its own when a child sets another."""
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

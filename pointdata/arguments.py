"""Checks on the arguments that configs give to datasets, transforms and loaders."""

import inspect
import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from pointdata.errors import ConfigError, suggestion


def numbers(name: str, value: Any, count: int) -> tuple[float, ...]:
    try:
        result = () if isinstance(value, str) else tuple(float(item) for item in value)
    except (TypeError, ValueError):
        result = ()
    if len(result) != count or any(map(math.isnan, result)):
        raise ConfigError(f"{name} must be {count} numbers, not {value!r}.")
    return result


def interval(name: str, value: Any) -> tuple[float, float]:
    low, high = numbers(name, value, 2)
    if not -math.inf < low <= high < math.inf:
        raise ConfigError(f"{name} must be [low, high], not {value!r}.")
    return low, high


def angle_interval(name: str, value: float | Sequence[float]) -> tuple[float, float]:
    """Radians, where one number r stands for [-r, r]."""
    return interval(name, (-value, value) if isinstance(value, int | float) else value)


def deviations(name: str, value: float | Sequence[float]) -> tuple[float, ...]:
    """Standard deviations along x, y and z, where one number stands for all three."""
    result = numbers(name, (value,) * 3 if isinstance(value, int | float) else value, 3)
    if not all(0 <= deviation < math.inf for deviation in result):
        raise ConfigError(f"{name} must be finite and not negative, not {value!r}.")
    return result


def probability(name: str, value: Any) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ConfigError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ConfigError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise ConfigError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def point_range(value: Any) -> tuple[float, ...]:
    bounds = numbers("point_cloud_range", value, 6)
    if any(low >= high for low, high in zip(bounds[:3], bounds[3:], strict=True)):
        raise ConfigError(
            f"point_cloud_range must be the x, y, z minima and then the maxima, not {value!r}."
        )
    return bounds


def class_names(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, str) or not all(isinstance(item, str) for item in value):
        raise ConfigError(f"{name} must be a list of class names, not {value!r}.")
    if len({item.casefold() for item in value}) != len(value):
        raise ConfigError(f"{name} names a class twice: {value!r}.")
    return tuple(value)


def known_keys(name: str, value: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in value:
        if key not in known:
            raise ConfigError(f"{name} has no key {key!r}. {suggestion(key, known)}")


def local_storage(*settings: Mapping[str, Any] | None) -> None:
    """Accept mmdet3d's `backend_args` and `file_client_args` where they mean local files."""
    for setting in settings:
        if setting and setting.get("backend") not in ("disk", "local"):
            raise ConfigError(f"only local files are read, not {dict(setting)}. Use None.")


def construct(factory: Any, arguments: Mapping[str, Any]) -> Any:
    """Call `factory(**arguments)`, and name it in any complaint about them."""
    name = getattr(factory, "__name__", repr(factory))
    arguments = dict(arguments)
    for key, only in getattr(factory, "FIXED", {}).items():  # mmdet3d's, at their defaults
        if arguments.pop(key, only) != only:
            raise ConfigError(f"{name}: {key} can only be {only!r} here.")
    for key, value in arguments.items():
        if isinstance(value, str) and value.lower() in ("false", "no", "off"):
            raise ConfigError(f"{name}: {key} is the text {value!r}, which is true. Unquote it.")
    known = argument_names(factory)
    if known is not None and (wrong := [key for key in arguments if key not in known]):
        hint = suggestion(wrong[0], known) if known else "It takes none."
        raise ConfigError(f"{name} has no argument {wrong[0]!r}. {hint}")
    try:
        return factory(**arguments)
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from error.__cause__
    except (TypeError, ValueError) as error:
        if type(error) not in (TypeError, ValueError):
            raise
        raise ConfigError(f"{name}: {error}") from error


def argument_names(factory: Any) -> list[str] | None:
    """The keywords that `factory` takes, or None if it takes any. Our classes hand their
    `**settings` to their base class."""
    names: list[str] = []
    for owner in getattr(factory, "__mro__", [factory]):
        parameters = inspect.signature(owner).parameters.values()
        names += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if all(p.kind is not p.VAR_KEYWORD for p in parameters):
            return names
        if not (getattr(owner, "__module__", None) or "").startswith("pointdata."):
            break
    return None

"""Optional libraries."""

from importlib import import_module
from typing import Any

from pointdata.errors import ConfigError


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ConfigError(
            f'This needs {module} ({error}). In the clone of pointdata: pip install ".[{extra}]"'
        ) from None

"""What a frame that a user's function reads depends on: that code, settings and files."""

import hashlib
import inspect
import os
import pickle
import sys
from types import SimpleNamespace
from typing import Any

from pointdata.converters.states import state_of
from pointdata.errors import ConfigError


class Dependencies(pickle.Pickler):
    """Pickling reaches every part of a value, where `repr` leaves some out. Nothing is unpickled.

    state: changes with the value, with the modules of its functions and with `files`.
    with_files: take the paths in the value for inputs.
    """

    def __init__(self, value: Any, with_files: bool) -> None:
        digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=digest.update), 4)
        self._with_files, self._modules, self.files = with_files, list[str](), list[str]()
        self.dump(value)
        self.state = state_of(digest.hexdigest(), [*self._modules, *self.files])

    def persistent_id(self, value: Any) -> str | None:
        if self._with_files and _is_path(value):
            if os.path.isdir(value):
                raise ConfigError(f"depends_on gives the folder {value}. Give its files instead.")
            self.files.append(os.fspath(value))
            return self.files[-1]
        if not callable(value):
            return None
        if not (inspect.isclass(value) or inspect.isfunction(value := inspect.unwrap(value))):
            return None
        source = getattr(sys.modules.get(value.__module__), "__file__", None) or ""
        if value.__module__ == "__main__" and not os.path.isfile(source):
            raise pickle.PicklingError(f"{value.__qualname__} is not defined in a file")
        self._modules.append(source)
        line = value.__code__.co_firstlineno if inspect.isfunction(value) else 0
        return f"{value.__module__} {value.__qualname__} {line}"


def _is_path(value: Any) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isfile(value))

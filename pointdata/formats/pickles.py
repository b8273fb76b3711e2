"""Pickles of plain types and NumPy arrays. They open under any NumPy, and run no code."""

import gc
import io
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath

# NumPy 2 calls the module of these functions numpy._core, and NumPy 1 numpy.core.
_NUMPY_INTERNALS = {
    ("multiarray", "_reconstruct"): np.zeros(1).__reduce__()[0],
    ("multiarray", "scalar"): np.float32(0).__reduce__()[0],
    ("numeric", "_frombuffer"): np.zeros(1).__reduce_ex__(5)[0],
}
_PLAIN_TYPES = (bytes, bytearray, complex, frozenset, set, slice, range)
_ALLOWED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("collections", "OrderedDict"): dict,
    ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),  # bytes, in protocol 2
    **{
        (home, kind.__name__): kind for kind in _PLAIN_TYPES for home in ("builtins", "__builtin__")
    },
    **{
        (f"numpy.{core}.{module}", name): function
        for (module, name), function in _NUMPY_INTERNALS.items()
        for core in ("core", "_core")
    },
}


def load_allowed(file: BinaryIO, *records: type) -> Any:
    """The next pickle in `file`. Beside plain types and arrays it may hold these `records`."""
    allowed = _ALLOWED | {(kind.__module__, kind.__name__): kind for kind in records}

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) not in allowed:
                raise pickle.UnpicklingError(
                    f"it refers to {module}.{name}, and only plain types and arrays are loaded"
                )
            return allowed[module, name]

    return Unpickler(file).load()


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """NumPy 2's own way names numpy._core, which NumPy 1.23 lacks."""
        if isinstance(value, np.ndarray):
            state: Any = value.__reduce__()[2]
            version, shape, dtype, *rest = state
            # An unpickled array has a dtype of its own, which would be written once more.
            dtype = dtype if dtype.names else np.dtype(dtype.str)
            return np.ndarray, ((0,),), (version, shape, dtype, *rest)
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        return NotImplemented


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Building millions of small containers is several times faster without it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_pickle(data: np.ndarray, path: FilePath) -> Any:
    try:
        with without_garbage_collection():
            return load_allowed(io.BytesIO(data.data))
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise DataError.at(path, f"cannot be loaded: {error}. Convert the dataset again.") from None


def format_pickle(value: Any) -> bytes:
    buffer = io.BytesIO()
    _PortablePickler(buffer, protocol=4).dump(value)
    return buffer.getvalue()


def pickled_part(value: Any) -> bytes:
    """The opcodes that leave plain `value` on the stack. Protocol 3 numbers its memo itself and
    has no frames, so such parts can follow each other."""
    return pickle.dumps(value, 3)[2:-1]


def write_infos_in_parts(path: FilePath, metainfo: dict, items: Iterable[bytes]) -> None:
    """A pickle of `dict(metainfo=..., data_list=[...])`, from its items' `pickled_part`s."""
    with open(path, "wb") as file:
        file.write(pickle.PROTO + b"\x03" + pickled_part({"metainfo": metainfo}))
        file.write(pickled_part("data_list") + pickle.EMPTY_LIST)
        for item in items:
            file.write(item + pickle.APPEND)
        file.write(pickle.SETITEM + pickle.STOP)

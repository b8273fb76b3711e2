"""Pickles of plain types and NumPy arrays. They open under any NumPy, and run no code."""

import gc
import io
import pickle
from collections.abc import Iterator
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
    return _dumped(value, 4)


def pickled_items(items: list) -> bytes:
    """The opcodes that add `items` to a list. Protocol 3 numbers its memo itself, so such parts
    can follow each other."""
    return _framed(_dumped(items, 3)[len(_dumped([], 3)) - 1 : -1])


def _dumped(value: Any, protocol: int) -> bytes:
    buffer = io.BytesIO()
    _PortablePickler(buffer, protocol).dump(value)
    return buffer.getvalue()


def _framed(opcodes: bytes) -> bytes:
    """Without frames, a reader fetches each opcode on its own."""
    return pickle.FRAME + len(opcodes).to_bytes(8, "little") + opcodes


class ListWriter:
    """Writes the pickle of a list, or with `metainfo` of `dict(metainfo=..., data_list=[...])`,
    part by part: all of a dataset's infos as dicts would take gigabytes."""

    def __init__(self, path: FilePath, metainfo: dict | None) -> None:
        self._path, head, self._tail = path, b"", pickle.STOP
        if metainfo is not None:
            head = b"".join(
                _dumped(part, 3)[2:-1] for part in ({"metainfo": metainfo}, "data_list")
            )
            self._tail = pickle.SETITEM + pickle.STOP
        with open(path, "wb") as file:
            file.write(pickle.PROTO + b"\x04" + head + pickle.EMPTY_LIST)

    def append(self, part: bytes) -> None:
        """`part` is from `pickled_items`."""
        with open(self._path, "ab") as file:
            file.write(part)

    def finish(self) -> None:
        self.append(self._tail)

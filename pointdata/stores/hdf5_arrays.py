"""Rows of arrays in anyone's HDF5 files, read so that threads, forks and spawns are all safe."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pointdata.errors import DataError
from pointdata.extras import require
from pointdata.stores.hdf5_writer import FORMAT_VERSION, OFFSETS

DECODED_LIMIT = 4 << 30  # of an array's compressed shards. Beyond it, each row is decoded anew
_MAX_MAPS = 64  # each holds a file descriptor


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """Without a lock, which a read-only folder may not grant."""
    try:
        with require("h5py", "hdf5").File(path, "r", locking=False) as file:
            if file.attrs.get("format_version", 0) > FORMAT_VERSION:
                raise DataError.at(path, "its format needs a newer pointdata. Upgrade.")
            yield file
    except (KeyError, OSError, RuntimeError) as error:
        cause = (
            f"it is damaged, or no HDF5 file ({error})"
            if os.path.exists(path)
            else "the file is missing"
        )
        raise DataError.at(path, cause) from None


class ShardedArray:
    """One array across files. A plain one is mapped, and a compressed one is decoded once."""

    def __init__(self, paths: Sequence[str], name: str) -> None:
        self._paths, self._name = list(paths), name
        self._layouts: list[tuple[int | None, np.dtype, tuple[int, ...]]] = []
        self._offsets: list[np.ndarray | None] = []
        self.counts, decoded = [], 0
        for path in paths:
            with opened(path) as file:
                if name not in file or not getattr(file[name], "shape", None):
                    raise DataError.at(path, f"it has no array {name!r}, only {list(file)}.")
                array, offsets = file[name], file.get(name + OFFSETS)
                start = array.id.get_offset() if array.dtype.kind in "biuf" and array.size else None
                self._layouts.append((start, array.dtype, array.shape))
                self._offsets.append(None if offsets is None else offsets[:])
                self.counts.append(len(array) if offsets is None else len(offsets) - 1)
                decoded += array.nbytes if start is None else 0
        self._decodes = decoded <= DECODED_LIMIT
        self._decoded: dict[int, np.ndarray] = {}
        self._maps: dict[int, np.ndarray] = {}
        self.is_regular = (
            all(o is None for o in self._offsets)
            and all(d.kind in "biuf" for _, d, _ in self._layouts)
            and len({(d, s[1:]) for _, d, s in self._layouts}) == 1
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_decoded": {}, "_maps": {}}

    def load(self) -> None:
        """Decode now, so that workers share the result."""
        for shard in range(len(self._paths)):
            self._array(shard)

    def _array(self, shard: int) -> np.ndarray | None:
        start, dtype, shape = self._layouts[shard]
        if start is None:
            if self._decodes and shard not in self._decoded:
                with opened(self._paths[shard]) as file:
                    self._decoded[shard] = file[self._name][:]
            return self._decoded.get(shard)
        if (array := self._maps.get(shard)) is None:
            if len(self._maps) >= _MAX_MAPS:
                self._maps = {}
            array = self._maps[shard] = np.asarray(
                np.memmap(self._paths[shard], dtype, "r", start, shape)
            )
        return array

    def row(self, shard: int, row: int) -> np.ndarray:
        """A copy."""
        offsets = self._offsets[shard]
        where = row if offsets is None else slice(offsets[row], offsets[row + 1])
        if (array := self._array(shard)) is not None:
            return np.array(array[where])
        with opened(self._paths[shard]) as file:
            return np.asarray(file[self._name][where])

    def rows(self, places: Sequence[tuple[int, int]]) -> np.ndarray:
        """Of a regular array: the (shard, row)s, stacked."""
        _, dtype, shape = self._layouts[0]
        stacked, arrays = (
            np.empty((len(places), *shape[1:]), dtype),
            {s: self._array(s) for s, _ in places},
        )
        for number, (shard, row) in enumerate(places):
            array = arrays[shard]
            stacked[number] = self.row(shard, row) if array is None else array[row]
        return stacked

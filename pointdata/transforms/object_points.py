"""The points of a database's objects, in memory that all workers share."""

import hashlib
import mmap
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.conventions import CENTRED
from pointdata.formats.database import DatabaseIndex, read_object
from pointdata.formats.manifest import manifest_of
from pointdata.stores.watch import Watch

# A larger database that has only a file for each object is not cached, but read on every draw.
CACHE_LIMIT = 4 << 30


def our_record(index_path: Path, index_data: np.ndarray) -> dict[str, Any]:
    """What the manifest says of a database, if we wrote this very index."""
    manifest = manifest_of(index_path)
    record = manifest.databases.get(index_path.name, {}) if manifest else {}
    return (
        record if record and record["sha256"] == hashlib.sha256(index_data.data).hexdigest() else {}
    )


class ObjectPoints:
    """Serves the entries `rows` of `index`, numbered from 0.

    Our converter's packed file is mapped. Any other database is copied, an object at its first
    use, into a mapping that forked workers share.
    """

    def __init__(
        self,
        index: DatabaseIndex,
        rows: np.ndarray,
        root: Path,
        folder: Path,
        record: dict[str, Any],
        watch: Watch,
    ) -> None:
        """`record` is the manifest's, and `folder` the index's."""
        self._root, self._watch = root, watch
        self._paths = index.paths[rows]
        self._lifts = index.boxes[rows, 5] / 2 * (index.convention == CENTRED)
        counts = index.point_counts[rows]
        self._spans = np.stack([np.cumsum(counts) - counts, counts], axis=1)
        is_only_copy = record.get("is_only_copy", False)  # as in a pack
        self.width: int = record["point_width"] if is_only_copy else index.point_width(root)
        self._packed: Path | None = None
        if record and self.width and len(rows):
            order = np.argsort(index.group_ids, kind="stable")
            starts = np.empty_like(order)
            starts[order] = np.cumsum(index.point_counts[order]) - index.point_counts[order]
            packed = folder / record["points"]
            is_whole = (
                packed.is_file()
                and packed.stat().st_size == index.point_counts.sum() * self.width * 4
            )
            if is_only_copy and not is_whole:
                raise DataError.at(packed, "it is missing or damaged. Copy or pack it again.")
            if is_only_copy or (
                is_whole and not self._lifts.any() and self._agrees(packed, starts[rows])
            ):
                self._packed, self._spans[:, 0] = packed, starts[rows]
        self._open()

    def _agrees(self, packed: Path, starts: np.ndarray) -> bool:
        """Whether the objects' own files are as they were, as far as a few of them show."""
        for number in np.linspace(0, len(starts) - 1, 8, dtype=int):
            own = self._read(number)
            if not np.array_equal(
                own.ravel(),
                np.fromfile(packed, "<f4", own.size, offset=starts[number] * self.width * 4),
            ):
                return False
        return True

    def _open(self) -> None:
        self._points: np.ndarray | None = None
        self._loaded: np.ndarray | None = None
        size = int(self._spans[:, 1].sum()) * self.width * 4
        if self._packed is not None:
            # Read-only, so that kernels cannot write it and the system need not reserve memory.
            self._points = np.asarray(np.memmap(self._packed, "<f4", "r")).reshape(-1, self.width)
            self._watch.check(self._packed)
        elif 0 < size <= CACHE_LIMIT:
            shared = np.frombuffer(mmap.mmap(-1, size + len(self._spans)), np.uint8)
            self._points = shared[:size].view("<f4").reshape(-1, self.width)
            self._loaded = shared[size:].view(np.bool_)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_points": None, "_loaded": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def path(self, number: int) -> str:
        return f"{self._root}/{self._paths[number].decode()}"

    def _read(self, number: int) -> np.ndarray:
        with self._watch.reading(path := self.path(number)):
            return read_object(path, self.width, self._spans[number, 1], self._lifts[number])

    def gather(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An array of just these objects' points, and each one's (first row, count) in it."""
        if self._points is None:
            parts = [self._read(number) for number in numbers]
        else:
            points, spans = self.view(numbers)
            parts = [points[start : start + count] for start, count in spans.tolist()]
        counts = self._spans[numbers, 1]
        return np.concatenate(parts), np.stack([np.cumsum(counts) - counts, counts], axis=1)

    def view(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `gather`, but with no copy: the array may hold other objects too."""
        if self._points is None:
            return self.gather(numbers)
        if self._loaded is not None:
            for number in numbers[~self._loaded[numbers]].tolist():
                start, count = self._spans[number]
                self._points[start : start + count] = self._read(number)
                self._loaded[number] = True
        return self._points, self._spans.take(numbers, axis=0)

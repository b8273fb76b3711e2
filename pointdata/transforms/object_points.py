"""The points of a database's objects, in memory that all workers share."""

import hashlib
import mmap
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.conventions import CENTRED
from pointdata.formats.database import DatabaseIndex
from pointdata.formats.files import read_bytes
from pointdata.formats.manifest import manifest_of
from pointdata.formats.scans import parse_scan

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
        self, index: DatabaseIndex, rows: np.ndarray, root: Path, packed: Path | None
    ) -> None:
        self._root = root
        self._paths = index.paths[rows]
        self._lifts = index.boxes[rows, 5] / 2 if index.convention == CENTRED else None
        counts = index.point_counts[rows]
        self._spans = np.stack([np.cumsum(counts) - counts, counts], axis=1)
        self.width = self._width_of_files()
        self._packed: Path | None = None
        if packed is not None and self.width and self._lifts is None:
            self._use_packed(index, rows, packed)
        self._open()

    def _width_of_files(self) -> int:
        """From the first object that has points. 0 if none has."""
        for number in np.flatnonzero(self._spans[:, 1])[:1]:
            size, count = len(read_bytes(self.path(number))), self._spans[number, 1]
            if size % (4 * count) or size < 12 * count:
                raise DataError.at(self.path(number), f"{size} bytes are not its {count} points.")
            return int(size // (4 * count))
        return 0

    def _use_packed(self, index: DatabaseIndex, rows: np.ndarray, packed: Path) -> None:
        """Unless the objects' own files have been rewritten, as a few of them would show."""
        size = int(index.point_counts.sum()) * self.width * 4
        if not packed.is_file() or packed.stat().st_size != size:
            return
        in_order = index.point_counts[np.argsort(index.group_ids)]
        starts = (np.cumsum(in_order) - in_order)[index.group_ids[rows]]
        for number in np.linspace(0, len(rows) - 1, 8, dtype=int):
            own = self._read(number)
            copy = np.fromfile(packed, "<f4", own.size, offset=starts[number] * self.width * 4)
            if not np.array_equal(own.ravel(), copy):
                return
        self._packed, self._spans[:, 0] = packed, starts

    def _open(self) -> None:
        self._points: np.ndarray | None = None
        self._loaded: np.ndarray | None = None
        size = int(self._spans[:, 1].sum()) * self.width * 4
        if self._packed is not None:
            # Read-only, so that kernels cannot write it and the system need not reserve memory.
            self._points = np.asarray(np.memmap(self._packed, "<f4", "r")).reshape(-1, self.width)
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
        path, count = self.path(number), self._spans[number, 1]
        points = parse_scan(read_bytes(path), self.width, path)
        if len(points) != count or not np.isfinite(points).all():
            raise DataError.at(
                path,
                f"it does not hold the {count} finite points that the index promises. "
                "Rebuild the database with --only-gt-database.",
            )
        if self._lifts is not None:  # OpenPCDet's points are relative to the middle of the box
            points[:, 2] += self._lifts[number]
        return points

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
        return self._points, self._spans[numbers]

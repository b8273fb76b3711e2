"""Noticing that a folder is converted again while it is being read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import manifest_path


class Watch:
    """Make it before reading `index`, an info file or a database's.

    A conversion replaces its manifest before anything else, and leaves alone what stays the same.
    """

    def __init__(self, index: Path) -> None:
        self._index = index
        path = manifest_path(index)
        self._signal = os.fspath(path if path and path.exists() else index)
        self._written_ns, self._placed_ns = _times(self._signal)

    def check(self, path: FilePath, has_failed: bool = False) -> None:
        """Call it after reading `path`, to refuse one that does not go with `index` as it was."""
        if _times(self._signal)[0] == self._written_ns:
            return
        written, placed = _times(path)
        if (written > self._written_ns and placed > self._placed_ns) or (has_failed and not placed):
            raise DataError(
                f"{path} has been converted again since {self._index.name} was read, and no longer "
                "goes with it. Build the dataset again. To leave a running trainer alone, convert "
                "with another --out-dir."
            )

    @contextmanager
    def reading(self, *paths: FilePath) -> Iterator[None]:
        has_failed = True
        try:
            yield
            has_failed = False
        finally:
            for path in paths:
                self.check(path, has_failed)


def _times(path: FilePath) -> tuple[int, int]:
    """When it was written, and when moved. 0 for a file that is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_ctime_ns

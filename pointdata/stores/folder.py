"""Files in a folder."""

import os
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pointdata import limits
from pointdata.formats.files import FilePath, fingerprint, read_bytes
from pointdata.stores.pack_format import DESCRIPTION

_RUN = 256  # files that are taken to lie together on the disk


class FolderStore:
    """Paths are absolute, here and in a pack, so that messages name them in full."""

    backend = "folder"

    def __init__(self, root: FilePath) -> None:
        self.root = Path(root).absolute()

    def read(self, path: str) -> np.ndarray:
        """As uint8, which the caller may change."""
        return read_bytes(path, limit=limits.FILE_BYTES)

    def has(self, path: FilePath) -> bool:
        """A file or a folder."""
        return os.path.exists(path)

    def files(self) -> list[str]:
        """All that are not hidden or part of a pack below, relative to the root."""
        found = []
        for folder, subfolders, names in os.walk(self.root, followlinks=True):
            subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
            if DESCRIPTION in names and folder != str(self.root):
                subfolders.clear()
                continue
            inner = Path(folder).relative_to(self.root)
            found += [(inner / name).as_posix() for name in names if not name.startswith(".")]
        return sorted(found)

    def fingerprint(self, path: str) -> tuple[int, ...]:
        """Changes whenever the file does."""
        return fingerprint(path)

    def places(self, paths: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each file's shard, and its rank in the order of storage."""
        return np.arange(len(paths)) // _RUN, np.arange(len(paths))

    def write(self, name: str, data: bytes) -> None:
        """Whole or not at all, also where other processes write the same."""
        self.root.mkdir(parents=True, exist_ok=True)
        draft = self.root / f".{uuid.uuid4().hex}"
        try:
            draft.write_bytes(data)
            draft.replace(self.root / name)
        finally:
            draft.unlink(missing_ok=True)

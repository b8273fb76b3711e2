"""A pack, read as the folder that it was made from."""

import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath
from pointdata.stores.backend import backend_named
from pointdata.stores.folder import FolderStore
from pointdata.stores.pack_format import DESCRIPTION, INDEX, Description, checksum, decompress

UNFINISHED = ".pointdata-packing-"  # starts the name of a folder that is still being written


class PackStore(FolderStore):
    def __init__(self, root: FilePath) -> None:
        super().__init__(root)
        self.description = Description.read(self.root)
        self.backend = self.description.backend
        if faults := self.description.faults(self.root, with_checksums=False):
            raise DataError.of_all(faults)
        if checksum(self.root / INDEX) != self.description.files[INDEX][1]:
            raise DataError.at(self.root / INDEX, "it is damaged. Copy or pack it again.")
        index = np.load(self.root / INDEX)
        self._names, self._numbers = index["name"].copy(), index["number"].copy()
        self._records = backend_named(self.backend)(self.root)
        self._prefix = len(f"{self.root}/")
        self._stamp = hash(tuple(self.description.files.values()))  # of integers, so repeatable

    def _first_from(self, name: bytes) -> int:
        """Cut to the index's width, or NumPy would widen the whole index to compare."""
        return int(self._names.searchsorted(name[: self._names.itemsize]))

    def _number(self, path: str) -> int:
        name = path[self._prefix :].encode()
        row = self._first_from(name)
        if row == len(self._names) or self._names.item(row) != name:
            raise DataError.at(path, "the pack does not hold it. See `pointdata pack --help`.")
        return self._numbers.item(row)

    def read(self, path: str) -> np.ndarray:
        record = self._records.read(self._number(path))
        try:
            return decompress(record) if self.description.compressed else record
        except zlib.error:
            raise DataError.at(path, "its record is damaged. Run `pointdata check`.") from None

    def has(self, path: FilePath) -> bool:
        name = str(path)[self._prefix :].encode() if Path(path).is_relative_to(self.root) else None
        if not name:
            return False
        file, inner = (self._names[self._first_from(n) :][:1].tolist() for n in (name, name + b"/"))
        return file == [name] or any(found.startswith(name + b"/") for found in inner)

    def files(self) -> list[str]:
        return sorted(name.decode() for name in self._names.tolist())

    def fingerprint(self, path: str) -> tuple[int, ...]:
        return self._stamp, self._number(path)

    def places(self, paths: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.array(list(map(self._number, paths)), np.int64)
        return self._records.shards(numbers), numbers


def hidden_beside(pack: Path, part: str) -> Path:
    return pack.with_name(f"{UNFINISHED}{part}-{pack.name}")


def restore(pack: Path) -> None:
    """Replacing a pack takes two renames. After a kill between them, bring the old one back."""
    if not pack.exists() and (old := hidden_beside(pack, "old")).exists():
        time.sleep(0.2)  # a run that is alive takes its second rename at once
        with suppress(OSError):  # as it does if the new pack is there by now
            old.rename(pack)


def open_store(root: FilePath, backend: str | None = None) -> FolderStore:
    """A pack if `root` is one, or else the folder. `backend` says which it must be."""
    if Path(root).absolute().name.startswith(UNFINISHED):
        raise DataError.at(root, "this pack was never finished. Delete it, and pack again.")
    restore(Path(root).resolve())
    is_pack = any(Path(root, name).exists() for name in (DESCRIPTION, INDEX))
    store = PackStore(root) if is_pack else FolderStore(root)
    if backend not in (None, store.backend):
        raise ConfigError(
            f"backend is {backend!r}, but {root} is of the kind {store.backend!r}. "
            "Make a pack with `pointdata pack`, or leave backend out."
        )
    return store

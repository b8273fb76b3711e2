"""The place of a pack: whether it may be written, whether it is current, and replacing it."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pointdata.converters.states import state_of
from pointdata.errors import ConfigError, DataError
from pointdata.formats.manifest import CONFIG_SUFFIX
from pointdata.stores.commit import OWN
from pointdata.stores.locks import locked
from pointdata.stores.pack import hidden_beside, restore
from pointdata.stores.pack_format import DESCRIPTION, Description, checksum

_RECEIPT = ".pointdata-state"  # a digest, then the inputs, so that no infos need be read for them


class PackTarget:
    def __init__(self, folder: Path) -> None:
        self.folder, self.draft = folder, hidden_beside(folder, "new")
        self._lock, self._old = (hidden_beside(folder, part) for part in ("lock", "old"))
        self.was_cut_off = self._lock.exists()

    @contextmanager
    def opened(self) -> Iterator[None]:
        with locked(self._lock, self.folder):
            restore(self.folder)
            shutil.rmtree(self._old, ignore_errors=True)
            yield

    def check(self, overwrite: bool) -> None:
        out = self.folder
        if out == Path.cwd():
            raise ConfigError(f"The pack replaces the folder {out}, so run this from another.")
        if not out.exists() or (out.is_dir() and not any(out.iterdir())):
            return
        if not (out / DESCRIPTION).exists():
            raise ConfigError(
                f"{out} exists, and is no pack. It is never overwritten: name another."
            )
        if not overwrite:
            raise ConfigError(f"{out} is a pack already. Give --overwrite to replace it.")
        try:
            parts = Description.read(out).files
        except DataError:
            raise ConfigError(
                f"{out} cannot be read as a pack, so it is not replaced. Delete it first."
            ) from None
        if others := set(os.listdir(out)) - {DESCRIPTION, _RECEIPT, *parts}:
            raise ConfigError(
                f"{out} also holds {min(others)}, which would be lost. Move it first."
            )
        for config in out.glob(f"*{CONFIG_SUFFIX}"):
            if checksum(config) != parts[config.name][1]:
                raise ConfigError(f"{config} has been edited, and would be lost. Move it first.")

    def is_current(self, key: str, root: Path) -> bool:
        """Whether a run with this key made it, and neither it nor its inputs have changed since."""
        try:
            digest, *inputs = zlib.decompress((self.folder / _RECEIPT).read_bytes()).split(b"\0")
            source = state_of("", (os.path.join(root, os.fsdecode(name)) for name in inputs))
            return digest.decode() == self._state(self.folder, key, source)
        except (OSError, ValueError, zlib.error):
            return False

    def _state(self, folder: Path, key: str, source: str) -> str:
        names = DESCRIPTION, *Description.read(folder).files
        return state_of((key, source), (folder / name for name in names))

    def replace(self, key: str, source: str, inputs: list[str]) -> None:
        """By the draft. `source` is the `state_of` its `inputs`."""
        lines = [self._state(self.draft, key, source), *inputs]
        (self.draft / _RECEIPT).write_bytes(zlib.compress(b"\0".join(map(os.fsencode, lines)), 1))
        shutil.rmtree(self.draft / OWN)
        if self.folder.exists():
            self.folder.rename(self._old)
        self.draft.rename(self.folder)
        shutil.rmtree(self._old, ignore_errors=True)

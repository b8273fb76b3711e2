"""Outputs that appear whole or not at all."""

import errno
import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from pointdata.converters.staging import Staging, locked, state_of
from pointdata.errors import ConfigError
from pointdata.formats.manifest import SUFFIX, Manifest, manifests_in, read_manifest

CONFIG_SUFFIX = "_config.py"


def relative_root(root: Path, out_dir: Path) -> str:
    return Path(os.path.relpath(root.resolve(), out_dir.resolve())).as_posix()


class Output:
    """Collects files in a staging folder, and moves them into `folder` on `publish`.

    Whatever goes wrong before that leaves `folder` as it was. `key` is the `run_key`.
    """

    def __init__(self, folder: Path, tag: str, key: str | None = None) -> None:
        if not tag or Path(tag).name != tag:
            raise ConfigError(f"The tag starts file names, so it cannot be {tag!r}.")
        self.folder, self._key = folder, key
        self.manifest_path = folder / f"{tag}{SUFFIX}"
        self._lock = folder / ".pointdata-lock"
        self._receipt = folder / f".pointdata-{tag}-state"
        self.staging = Staging(folder / ".pointdata-staging", key)
        self._unlisted: set[str] = set()

    def is_current(self) -> bool:
        """Whether a run with this key has ended here, and its outputs are as it left them."""
        if self._lock.exists():  # of a run that goes on, or that left things to clear away
            return False
        try:
            return self._receipt.read_text() == self._state(read_manifest(self.manifest_path))
        except (OSError, ValueError):
            return False

    def _state(self, manifest: Manifest) -> str:
        config = self.manifest_path.name.removesuffix(SUFFIX) + CONFIG_SUFFIX
        names = (self.manifest_path.name, config, *manifest.files)
        return state_of(self._key, (f"{self.folder}/{name}" for name in names))

    @contextmanager
    def opened(self) -> Iterator["Output"]:
        created = [path for path in (self.folder, *self.folder.parents) if not path.exists()]
        try:
            with locked(self._lock, self.folder):
                exists = self.manifest_path.exists()
                self.previous = read_manifest(self.manifest_path) if exists else None
                with self.staging:
                    yield self
        finally:
            for path in created:
                with suppress(OSError):  # it is not empty
                    path.rmdir()

    def staged(self, name: str) -> str:
        return self.staging.path(name)

    def write(self, name: str, data: Any, is_listed: bool = True) -> None:
        """A file that is not listed in the manifest is never removed."""
        with open(self.staged(name), "wb") as file:
            file.write(data)
        if not is_listed:
            self._unlisted.add(name)

    def protect(self, inputs: Iterable[Path], outputs: Iterable[str]) -> None:
        """Refuse output folders that are input folders, by way of a link."""
        sources = {folder.resolve(): folder for folder in inputs}
        for name in outputs:
            if source := sources.get((self.folder / name).resolve()):
                raise ConfigError(
                    f"{self.folder / name} is the same folder as {source}, whose files would be "
                    "overwritten. Remove the link, or give another --out-dir."
                )

    def publish(self, manifest: Manifest) -> list[str]:
        """Move the files in, remove our outdated ones, and write the manifest last.

        `manifest.files` comes with the earlier outputs that still belong. Gives those removed.
        """
        manifest = replace(
            manifest, files=sorted({*manifest.files, *self.staging.files} - self._unlisted)
        )
        earlier = self.previous.files if self.previous else []
        outdated = set(earlier) - set(manifest.files) - self._files_of_other_tags()
        for inner in {name.rpartition("/")[0] for name in (*self.staging.files, *outdated)}:
            target = next(p for p in (self.folder / inner / "_").parents if p.exists())
            if not os.access(target, os.W_OK | os.X_OK):  # before the earlier outputs are touched
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
        config = self.previous.config_sha256 if self.previous else ""  # which is still in place
        self._write_manifest(
            replace(
                manifest,
                complete=False,
                files=sorted({*earlier, *manifest.files}),
                config_sha256=config,
            )
        )
        for top in sorted({name.partition("/")[0] for name in self.staging.files}):
            _move_into_place(self.staging.folder / top, self.folder / top)
        for name in map(PurePosixPath, outdated):
            if not name.is_absolute() and ".." not in name.parts:
                (self.folder / name).unlink(missing_ok=True)
        self._write_manifest(manifest)
        with suppress(OSError):  # without it, the next run only takes longer
            self._receipt.write_text(self._state(manifest))
        return sorted(outdated)

    def _write_manifest(self, manifest: Manifest) -> None:
        draft = self.staging.folder / self.manifest_path.name
        draft.write_bytes(manifest.to_bytes())
        draft.replace(self.manifest_path)

    def _files_of_other_tags(self) -> set[str]:
        """Tags share their reduced scans, so one must not change or remove another's."""
        claimed: set[str] = set()
        for tag, manifest in manifests_in(self.folder).items():
            if tag + SUFFIX == self.manifest_path.name:
                continue
            claimed.update(manifest.files)
            for name in sorted(self.staging.files.intersection(manifest.files)):
                target = self.folder / name
                if target.exists() and not filecmp.cmp(self.staged(name), target, shallow=False):
                    raise ConfigError(
                        f"{target} would change, and the conversion in {tag}{SUFFIX} uses it. "
                        "Give another --out-dir, or delete that manifest if it is outdated."
                    )
        return claimed


def _move_into_place(source: Path, target: Path) -> None:
    """An existing folder is merged into, since it may hold the user's own files."""
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move_into_place(entry, target / entry.name)
        return
    if target.is_symlink():  # a copy would write through it
        target.unlink()
    shutil.move(source, target)  # a linked folder may be on another disk

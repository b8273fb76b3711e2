"""Outputs that appear whole or not at all."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import Any

from pointdata.errors import ConfigError
from pointdata.formats.manifest import SUFFIX, Manifest, manifests_in, read_manifest


def relative_root(root: Path, out_dir: Path) -> str:
    return Path(os.path.relpath(root.resolve(), out_dir.resolve())).as_posix()


class Output:
    """Collects files in a staging folder, and moves them into `folder` on `publish`.

    Whatever goes wrong before that leaves `folder` as it was.
    """

    def __init__(self, folder: Path, tag: str) -> None:
        if not tag or Path(tag).name != tag:
            raise ConfigError(f"The tag starts file names, so it cannot be {tag!r}.")
        self.folder = folder
        self.manifest_path = folder / f"{tag}{SUFFIX}"
        self._files: set[str] = set()
        self._subfolders: set[str] = set()

    def __enter__(self) -> "Output":
        self._created = [path for path in (self.folder, *self.folder.parents) if not path.exists()]
        self.previous = read_manifest(self.manifest_path) if self.manifest_path.exists() else None
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._staging = tempfile.mkdtemp(prefix=".pointdata-staging-", dir=self.folder)
        except OSError as error:
            raise ConfigError(
                f"Cannot write to {self.folder} ({error.strerror}). Give another --out-dir."
            ) from None
        return self

    def __exit__(self, kind: type | None, error: Any, traceback: TracebackType | None) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        for path in self._created:
            if not any(path.iterdir()):
                path.rmdir()

    def staged(self, name: str) -> str:
        """Where to write the output with this relative name. Any thread may call it."""
        subfolder = name.rpartition("/")[0]
        if subfolder not in self._subfolders:
            os.makedirs(f"{self._staging}/{subfolder}", exist_ok=True)
            self._subfolders.add(subfolder)
        self._files.add(name)
        return f"{self._staging}/{name}"

    def write(self, name: str, data: Any, is_listed: bool = True) -> None:
        """A file that is not listed in the manifest is never removed."""
        with open(self.staged(name), "wb") as file:
            file.write(data)
        if not is_listed:
            self._files.remove(name)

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
        manifest = replace(manifest, files=sorted({*manifest.files, *self._files}))
        earlier = self.previous.files if self.previous else []
        outdated = set(earlier) - set(manifest.files) - self._files_of_other_tags()
        self._write_manifest(
            replace(manifest, complete=False, files=sorted({*earlier, *manifest.files}))
        )
        for entry in sorted(Path(self._staging).iterdir()):
            _move_into_place(entry, self.folder / entry.name)
        for name in map(PurePosixPath, outdated):
            if not name.is_absolute() and ".." not in name.parts:
                (self.folder / name).unlink(missing_ok=True)
        self._write_manifest(manifest)
        return sorted(outdated)

    def _write_manifest(self, manifest: Manifest) -> None:
        draft = Path(self._staging, self.manifest_path.name)
        draft.write_bytes(manifest.to_bytes())
        draft.replace(self.manifest_path)

    def _files_of_other_tags(self) -> set[str]:
        """Tags share their reduced scans, so one must not change or remove another's."""
        claimed: set[str] = set()
        for tag, manifest in manifests_in(self.folder).items():
            if tag + SUFFIX != self.manifest_path.name:
                claimed.update(manifest.files)
            for name in sorted(claimed & self._files):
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

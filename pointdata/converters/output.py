"""Outputs that appear whole or not at all."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import Any

from pointdata.errors import ConfigError
from pointdata.formats.manifest import SUFFIX, Manifest, read_manifest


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

    def write(self, name: str, data: Any) -> None:
        with open(self.staged(name), "wb") as file:
            file.write(data)

    def publish(self, manifest: Manifest) -> None:
        """Move the files in, remove our outdated ones, and write the manifest last.

        `manifest.files` comes with the earlier outputs that still belong.
        """
        manifest = replace(manifest, files=sorted({*manifest.files, *self._files}))
        earlier = self.previous.files if self.previous else []
        self._write_manifest(
            replace(manifest, complete=False, files=sorted({*earlier, *manifest.files}))
        )
        for entry in sorted(Path(self._staging).iterdir()):
            _move_into_place(entry, self.folder / entry.name)
        self._remove(set(earlier) - set(manifest.files))
        self._write_manifest(manifest)

    def _write_manifest(self, manifest: Manifest) -> None:
        draft = Path(self._staging, self.manifest_path.name)
        draft.write_bytes(manifest.to_bytes())
        draft.replace(self.manifest_path)

    def _remove(self, outdated: set[str]) -> None:
        if outdated:
            for path in self.folder.glob(f"*{SUFFIX}"):  # tags share their reduced scans
                if path != self.manifest_path:
                    outdated -= set(read_manifest(path).files)
        for name in map(PurePosixPath, outdated):
            if not name.is_absolute() and ".." not in name.parts:
                (self.folder / name).unlink(missing_ok=True)


def _move_into_place(source: Path, target: Path) -> None:
    """An existing folder is merged into, since it may hold the user's own files."""
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move_into_place(entry, target / entry.name)
    else:
        shutil.move(source, target)  # a linked folder may be on another disk

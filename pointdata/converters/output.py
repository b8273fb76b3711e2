"""Outputs that appear whole or not at all."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pointdata.converters.places import check_access, check_not_inputs
from pointdata.converters.staging import Staging
from pointdata.converters.states import state_of
from pointdata.errors import ConfigError
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import CONFIG_SUFFIX, SUFFIX, Manifest, manifests_in, read_manifest
from pointdata.stores.commit import LOCK, commit, finish, settle
from pointdata.stores.locks import locked


def relative_root(root: Path, out_dir: Path) -> str:
    return Path(os.path.relpath(root.resolve(), out_dir.resolve())).as_posix()


class Output:
    """Collects files in `staging`, and moves them into `folder` on `publish`.

    Whatever goes wrong before that leaves `folder` as it was. `key` is the `run_key`.
    keeps_journal: leave the frames' results there, for later runs in which only some change.
    """

    def __init__(
        self, folder: Path, tag: str, key: str | None = None, keeps_journal: bool = False
    ) -> None:
        if not tag or Path(tag).name != tag:
            raise ConfigError(f"The tag starts file names, so it cannot be {tag!r}.")
        self.folder, self.tag, self.key = folder, tag, key
        self.manifest_path, self.config_path = (folder / (tag + s) for s in (SUFFIX, CONFIG_SUFFIX))
        self._receipt = folder / f".pointdata-{tag}-state"
        self._journal = f".pointdata-{tag}-journal"
        self.staging = Staging(
            folder / ".pointdata-staging", folder, self._journal if keeps_journal else None
        )

    def is_current(self) -> bool:
        """Whether a run with this key has ended here, and its outputs are as it left them."""
        settle(self.folder)
        if (self.folder / LOCK).exists() or self.staging.folder.exists():  # a run is not over
            return False
        try:
            return self._receipt.read_text() == self._state(read_manifest(self.manifest_path))
        except (OSError, ValueError):
            return False

    def _state(self, manifest: Manifest) -> str:
        names = (self.manifest_path.name, self.config_path.name, *manifest.files)
        return state_of(self.key, (f"{self.folder}/{name}" for name in names))

    @contextmanager
    def opened(self) -> Iterator["Output"]:
        created = [path for path in (self.folder, *self.folder.parents) if not path.exists()]
        try:
            with locked(self.folder / LOCK, self.folder):
                finish(self.folder)
                exists = self.manifest_path.exists()
                self.previous = read_manifest(self.manifest_path) if exists else None
                with self.staging:
                    yield self
        finally:
            for path in created:
                with suppress(OSError):  # it is not empty
                    path.rmdir()

    def publish(self, manifest: Manifest, inputs: Iterable[FilePath] = ()) -> list[str]:
        """Move the files in, and remove our outdated ones, as one step. Gives those removed.

        `manifest.files` comes with the earlier outputs that still belong. The config is not
        listed, so that one that the user has edited is never removed. Nor are `inputs`.
        """
        files = {*manifest.files, *self.staging.files} - {self.config_path.name}
        manifest = replace(manifest, files=sorted(files))
        earlier = self.previous.files if self.previous else []
        outdated = sorted(filter(_is_inside, set(earlier) - files - self._files_of_other_tags()))
        for name in (*manifest.infos, *(own["points"] for own in manifest.databases.values())):
            if self.staging.files.get(name):
                self.staging.keep_if_unchanged(name)
        changed = [name for name, is_staged in self.staging.files.items() if is_staged]
        check_access(self.folder, [*changed, *outdated])
        check_not_inputs(self.folder, [*files, *outdated], inputs)
        interim = replace(
            manifest,
            complete=False,
            files=sorted({*earlier, *files}),
            config_sha256=self.previous.config_sha256 if self.previous else "",
        )
        Path(self.staging.path(self.manifest_path.name)).write_bytes(manifest.to_bytes())
        self.staging.remove_leftovers()
        last = [*manifest.databases, *manifest.infos, self._journal, self.manifest_path.name]
        commit(self.staging.folder, last, interim.to_bytes(), outdated)
        with suppress(OSError):  # without it, the next run only takes longer
            self._receipt.write_text(self._state(manifest))
        return outdated

    def _files_of_other_tags(self) -> set[str]:
        """Tags share their reduced scans, so one must not change or remove another's."""
        claimed: set[str] = set()
        for tag, manifest in manifests_in(self.folder).items():
            if tag == self.tag:
                continue
            claimed.update(manifest.files)
            for name in filter(self.staging.files.get, manifest.files):
                staged, target = self.staging.folder / name, self.folder / name
                if target.exists() and not filecmp.cmp(staged, target, shallow=False):
                    raise ConfigError(
                        f"{target} would change, and the conversion in {tag}{SUFFIX} uses it. "
                        "Give another --out-dir, or delete that manifest if it is outdated."
                    )
        return claimed


def _is_inside(name: str) -> bool:
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts

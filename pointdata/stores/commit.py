"""Changing many files of a folder as one step.

The new files are built in a hidden folder. One rename of that folder commits them. Whoever comes
next, writer or reader, finishes moving them into place, as with a database's journal.
"""

import json
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pointdata.errors import PointdataError
from pointdata.stores.locks import BusyError, locked

FORMAT_VERSION = 1
LOCK = ".pointdata-lock"
OWN = ".progress"  # in the hidden folder: what is not an output
_COMMITTED = ".pointdata-commit"
_ELSEWHERE = ".pointdata-part-"  # starts the name of a staged subfolder on another disk


def seal(staged: Path) -> None:
    (staged / OWN).mkdir(parents=True)
    (staged / OWN / "seal").touch()
    _seal_mark(staged).touch()


def is_sealed(staged: Path) -> bool:
    """Whether we made this very folder. One that came in an archive must not direct our writes."""
    try:
        return _seal_mark(staged).exists()
    except OSError:
        return False


def _seal_mark(staged: Path) -> Path:
    status = (staged / OWN / "seal").lstat()  # no copy can keep these two
    return staged / OWN / f"seal-{status.st_ino}-{status.st_ctime_ns}"


def make_subfolder(staged: Path, name: str) -> None:
    """On the disk where its files will go, so that moving them takes no room and cannot fail."""
    place, target = staged / name, staged.parent / name
    nearest = next(path for path in (target, *target.parents) if os.path.lexists(path))
    if nearest.stat().st_dev != staged.stat().st_dev and not place.exists():  # raises if it dangles
        part = nearest.resolve() / f"{_ELSEWHERE}{_seal_mark(staged).name}-{target.name}"
        place.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # another worker was first
            place.symlink_to(part)
        part.mkdir(exist_ok=True)
    place.mkdir(parents=True, exist_ok=True)


def discard(staged: Path) -> None:
    for folder, subfolders, _ in os.walk(staged) if is_sealed(staged) else ():
        for part in (Path(folder, name).resolve() for name in subfolders):
            if part.name.startswith(_ELSEWHERE):
                shutil.rmtree(part, ignore_errors=True)
    shutil.rmtree(staged, ignore_errors=True)


def commit(staged: Path, last: Sequence[str], interim: bytes, outdated: Sequence[str]) -> None:
    """Move the files of the sealed folder `staged` into its parent, whose `LOCK` the caller holds.

    last: the names that lead readers to all others. They are absent while those change, so that
        no program can read a mixture. The very last is the manifest, and holds `interim` meanwhile.
    outdated: files to remove.
    """
    plan = {"format_version": FORMAT_VERSION, "last": last, "outdated": outdated}
    (staged / OWN / "interim").write_bytes(interim)
    (staged / OWN / "plan").write_text(json.dumps(plan))
    staged.rename(staged.with_name(_COMMITTED))
    finish(staged.parent)


def finish(folder: Path) -> None:
    """Under `LOCK`. Every step can be repeated after a kill."""
    staged = folder / _COMMITTED
    if plan := _plan(folder):
        last = [name for name in plan["last"] if (staged / name).exists()]
        if (staged / OWN / "interim").exists():
            (staged / OWN / "interim").replace(folder / last[-1])
        for name in last[:-1]:
            (folder / name).unlink(missing_ok=True)
        for name in sorted(set(os.listdir(staged)) - {OWN, *last}):
            _move(f"{staged}/{name}", f"{folder}/{name}")
        for name in plan["outdated"]:
            (folder / name).unlink(missing_ok=True)
        for name in last:
            (staged / name).replace(folder / name)
        (staged / OWN / "plan").unlink()
    discard(staged)


def settle(folder: Path) -> None:
    """For readers: wait for a commit that is under way, or finish one that was cut off."""
    while _plan(folder):
        try:
            with locked(folder / LOCK, folder):
                return finish(folder)
        except BusyError:
            time.sleep(0.05)
        except PointdataError:  # we may not write here. The manifest says whether it can be read
            return


def _plan(folder: Path) -> dict[str, Any] | None:
    try:
        if is_sealed(folder / _COMMITTED):
            return json.loads((folder / _COMMITTED / OWN / "plan").read_text())
    except (OSError, ValueError):
        pass
    return None


def _move(source: str, target: str) -> None:
    """An existing folder is merged into, since it may hold the user's own files."""
    if os.path.isdir(target) and os.path.isdir(source):
        for name in os.listdir(source):
            _move(f"{source}/{name}", f"{target}/{name}")
        return
    if os.path.islink(source):  # to a subfolder on another disk, unless that has moved already
        source = os.path.realpath(source)
    if os.path.exists(source):
        shutil.move(source, target)

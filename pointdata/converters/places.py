"""Whether outputs may take their places. Asked before the earlier ones are touched."""

import errno
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pointdata.errors import ConfigError
from pointdata.formats.files import FilePath


def check_access(folder: Path, names: Iterable[str]) -> None:
    """`names` are those of files, relative to `folder`."""
    for inner, own in _by_folder(names).items():
        nearest = next(path for path in (folder / inner / "_").parents if path.exists())
        if not nearest.is_dir():
            raise ConfigError(f"{nearest} is a file, where a folder of outputs goes. Move it.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(nearest))
        for entry in _entries(folder / inner, own):
            if entry.is_dir():
                raise ConfigError(f"{entry.path} is a folder, where an output goes. Move it.")


def check_not_inputs(folder: Path, names: Iterable[str], inputs: Iterable[FilePath]) -> None:
    """`inputs` are files, or folders that must get no output. Either may be reached by a link."""
    places = set[str]()
    for inner, own in _by_folder(names).items():
        resolved = (folder / inner).resolve()
        places.update(entry.path for entry in _entries(resolved, own))
        if inner and resolved.is_dir():
            places.add(str(resolved))
    for inner, own in _by_folder(inputs if places else ()).items():
        for entry in _entries(Path(inner).resolve(), own):
            if (place := os.path.realpath(entry) if entry.is_symlink() else entry.path) in places:
                raise ConfigError(
                    f"{Path(inner, entry.name)} is an input, and as the output {place} it would be "
                    "overwritten or removed. Give another --out-dir."
                )


def _by_folder(paths: Iterable[FilePath]) -> dict[str, set[str]]:
    names = defaultdict(set)
    for folder, name in (os.path.split(path) for path in paths):
        names[folder].add(name)
    return names


def _entries(folder: Path, names: set[str]) -> Iterator[os.DirEntry]:
    """Those that exist. One listing costs far less than asking for each."""
    if folder.is_dir():
        with os.scandir(folder) as entries:
            yield from (entry for entry in entries if entry.name in names)

"""Packing a dataset into a few files."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.converters.pack_contents import Contents, contents_of
from pointdata.converters.report import raise_faults
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath, read_bytes, unreadable
from pointdata.parallel import Progress, ordered_map
from pointdata.stores.backend import backend_named
from pointdata.stores.pack import UNFINISHED
from pointdata.stores.pack_format import (
    DESCRIPTION,
    INDEX,
    Description,
    checksum,
    compress,
    index_of,
)


def pack_dataset(
    root: FilePath,
    out: FilePath,
    backend: str = "lmdb",
    *,
    with_images: bool = False,
    full_scans: bool = False,
    compressed: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Description:
    """The pack is made beside `out`, and takes that name when it is whole. See docs/stores.md."""
    source, out, kind = Path(root), Path(out).resolve(), backend_named(backend)
    if not source.exists() or (source / DESCRIPTION).exists():
        raise ConfigError(
            f"{source} is a pack already." if source.exists() else f"There is no {source}."
        )
    _check_target(out, overwrite)
    contents = contents_of(source, with_images, full_scans)
    out.parent.mkdir(parents=True, exist_ok=True)
    _check_room(contents, out)
    staging = out.with_name(UNFINISHED + out.name)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        with (
            ThreadPoolExecutor(1) as beside,
            closing(_records(contents, compressed, workers, progress)) as records,
        ):
            plain = beside.submit(contents.write_plain_files, staging)
            kind.write(staging, records, contents.classes)
            plain.result()
        np.save(staging / INDEX, index_of(list(contents.records)))
        files = {
            p.name: (p.stat().st_size, checksum(p, workers)) for p in sorted(staging.iterdir())
        }
        description = Description(backend, compressed, contents.classes, files)
        description.write(staging)
        _publish(staging, out)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return description


def _check_target(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not (out / DESCRIPTION).exists():
        raise ConfigError(f"{out} exists, and is no pack. It is never overwritten: name another.")
    if not overwrite:
        raise ConfigError(f"{out} is a pack already. Give --overwrite to replace it.")
    try:
        parts = Description.read(out).files
    except DataError:
        raise ConfigError(
            f"{out} cannot be read as a pack, so it is not replaced. Delete it first."
        ) from None
    if others := set(os.listdir(out)) - {DESCRIPTION, *parts}:
        raise ConfigError(f"{out} also holds {min(others)}, which would be lost. Move it first.")


def _check_room(contents: Contents, out: Path) -> None:
    needed, faults = contents.database_bytes, list[DataError]()
    for path in (*contents.records.values(), *contents.copies):
        try:
            needed += path.stat().st_size
        except OSError as error:
            faults.append(unreadable(path, error))
    raise_faults(
        faults if contents.records else [DataError.at(contents.root, "there is nothing to pack.")]
    )
    if (free := shutil.disk_usage(out.parent).free) < 1.05 * needed:
        raise ConfigError(
            f"The pack needs up to {1.05 * needed / 1e6:,.0f} MB, and {out.parent} has "
            f"{free / 1e6:,.0f} MB free. Make room, or pack to another disk."
        )


def _records(
    contents: Contents, compressed: bool, workers: int | None, progress: Progress | None
) -> Any:
    def read(paths: list[Path]) -> list[Any]:
        return [
            compress(data) if compressed else data.data.toreadonly()
            for data in map(read_bytes, paths)
        ]

    every, done = list(contents.records.values()), 0
    runs: Iterator[list[Path]] = (every[start : start + 8] for start in range(0, len(every), 8))
    with closing(ordered_map(read, runs, workers, ahead=2)) as results:
        for records in results:
            yield from records
            done += len(records)
            if progress is not None:
                progress(done, len(every))


def _publish(staging: Path, out: Path) -> None:
    old = out.with_name(f"{UNFINISHED}old-{out.name}")
    shutil.rmtree(old, ignore_errors=True)
    if out.exists():
        out.rename(old)
    staging.rename(out)
    shutil.rmtree(old, ignore_errors=True)

"""Packing a dataset into a few files."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import accumulate, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.converters.engine import Engine
from pointdata.converters.pack_contents import Contents, contents_of
from pointdata.converters.report import raise_faults
from pointdata.converters.staging import Staging, locked, run_key
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath, read_bytes, unreadable
from pointdata.parallel import Progress, ordered_map
from pointdata.stores.backend import ShardedBackend, backend_named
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
    engine: str = "local",
    address: str | None = None,
    progress: Progress | None = None,
) -> Description:
    """The pack is made beside `out`, and takes that name when it is whole. See docs/stores.md."""
    source, out, kind = Path(root), Path(out).resolve(), backend_named(backend)
    if not source.exists() or (source / DESCRIPTION).exists():
        raise ConfigError(
            f"{source} is a pack already." if source.exists() else f"There is no {source}."
        )
    runner = Engine(engine, address, workers)
    is_sharded = issubclass(kind, ShardedBackend)
    if engine != "local" and not is_sharded:
        raise ConfigError(f"{backend} has one writer. Give --backend hdf5 with --engine {engine}.")
    folder, old = (out.with_name(f"{UNFINISHED}{part}{out.name}") for part in ("", "old-"))
    with locked(out.with_name(f"{UNFINISHED}lock-{out.name}"), out):
        if old.exists() and not out.exists():  # a run was killed between its two renames
            old.rename(out)
        shutil.rmtree(old, ignore_errors=True)
        _check_target(out, overwrite)
        contents = contents_of(source, with_images, full_scans)
        settings = backend, compressed, contents.classes, list(contents.records)
        inputs = [*contents.records.values(), *contents.copies]
        key = run_key(settings, inputs)
        with (
            Staging(folder, key if is_sharded else None) as staging,
            ThreadPoolExecutor(1) as beside,
        ):
            sizes = _checked_sizes(contents, folder)
            plain = beside.submit(contents.write_plain_files, folder)
            paths = list(contents.records.values())
            if issubclass(kind, ShardedBackend):
                write = partial(_write_shard, kind, staging, contents.classes, compressed)
                shards = _shards(paths, sizes, kind.SHARD_BYTES)
                with closing(staging.map("shards", write, shards, runner)) as counts:
                    for done in accumulate(counts):
                        if progress is not None:
                            progress(done, len(paths))
                kind.finish(folder, len(shards))
            else:
                with closing(_records(paths, compressed, workers, progress)) as records:
                    kind.write(folder, records, contents.classes)
            plain.result()
            np.save(folder / INDEX, index_of(list(contents.records)))
            parts = (p for p in sorted(folder.iterdir()) if p.is_file())
            files = {p.name: (p.stat().st_size, checksum(p, workers)) for p in parts}
            description = Description(backend, compressed, contents.classes, files)
            if run_key(settings, inputs) != key:
                raise DataError.at(source, "it changed while it was being packed. Pack it again.")
            staging.forget_progress()
            description.write(folder)
            if out.exists():
                out.rename(old)
            folder.rename(out)
        shutil.rmtree(old, ignore_errors=True)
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


def _checked_sizes(contents: Contents, staging: Path) -> list[int]:
    """Of the records, then of the copies. All are there, and the disk has room for them."""
    sizes, faults = [], list[DataError]()
    for path in (*contents.records.values(), *contents.copies):
        try:
            sizes.append(path.stat().st_size)
        except OSError as error:
            faults.append(unreadable(path, error))
    needed = sum(sizes) + contents.database_bytes - sum(p.stat().st_size for p in staging.iterdir())
    raise_faults(
        faults if contents.records else [DataError.at(contents.root, "there is nothing to pack.")]
    )
    if (free := shutil.disk_usage(staging).free) < 1.05 * needed:
        raise ConfigError(
            f"The pack needs up to {1.05 * needed / 1e6:,.0f} MB, and {staging.parent} has "
            f"{free / 1e6:,.0f} MB free. Make room, or pack to another disk."
        )
    return sizes


def _read(paths: list[Path], compressed: bool) -> list[Any]:
    return [
        compress(data) if compressed else data.data.toreadonly() for data in map(read_bytes, paths)
    ]


def _records(
    paths: list[Path], compressed: bool, workers: int | None, progress: Progress | None
) -> Any:
    runs, done = (paths[start : start + 8] for start in range(0, len(paths), 8)), 0
    with closing(ordered_map(partial(_read, compressed=compressed), runs, workers, 2)) as results:
        for records in results:
            yield from records
            done += len(records)
            if progress is not None:
                progress(done, len(paths))


def _shards(paths: list[Path], sizes: list[int], limit: int) -> list[tuple[int, list[Path]]]:
    ends = np.cumsum(np.add(sizes[: len(paths)], 200)) // limit  # each record costs a little more
    groups = groupby(zip(ends.tolist(), paths, strict=True), itemgetter(0))
    return list(enumerate([path for _, path in group] for _, group in groups))


def _write_shard(
    kind: type[ShardedBackend],
    staging: Staging,
    classes: list[str],
    compressed: bool,
    shard: tuple[int, list[Path]],
) -> int:
    number, paths = shard
    kind.write_shard(staging.path, number, _read(paths, compressed), classes)
    return len(paths)

"""Packing a dataset into a few files."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.converters.engine import Engine
from pointdata.converters.pack_contents import Contents, contents_of, indexes_of
from pointdata.converters.pack_target import PackTarget
from pointdata.converters.report import raise_faults
from pointdata.converters.staging import Staging
from pointdata.converters.states import run_key, state_of
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath, read_bytes, unreadable
from pointdata.parallel import Progress
from pointdata.stores.backend import ShardedBackend, backend_named
from pointdata.stores.pack_format import (
    DESCRIPTION,
    INDEX,
    Description,
    checksum,
    compress,
    index_of,
)

Sums = dict[str, tuple[int, int]]  # by file: its size and its checksum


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
    source, target, kind = Path(root), PackTarget(Path(out).resolve()), backend_named(backend)
    if not source.exists() or (source / DESCRIPTION).exists():
        raise ConfigError(
            f"{source} is a pack already." if source.exists() else f"There is no {source}."
        )
    runner = Engine(engine, address, workers)
    if engine != "local" and not issubclass(kind, ShardedBackend):
        raise ConfigError(f"{backend} has one writer, so it cannot be packed on --engine {engine}.")
    with target.opened():
        target.check(overwrite or target.was_cut_off)
        # Reading a converted dataset's infos is slow, and not needed to tell that nothing changed.
        indexes = indexes_of(source)
        contents = None if indexes else contents_of(source, with_images, full_scans)
        settings = backend, with_images, full_scans, compressed, contents or indexes
        index_files = [source / name for name in indexes]
        key = run_key(settings, index_files)
        if target.is_current(key, contents.root if contents else source):
            return Description.read(target.folder)
        target.check(overwrite)
        contents = contents or contents_of(source, with_images, full_scans)
        inputs = contents.inputs()
        paths = [os.path.join(contents.root, name) for name in inputs]
        state = state_of("", paths)
        if not issubclass(kind, ShardedBackend):  # what it has half written cannot be resumed
            shutil.rmtree(target.draft, ignore_errors=True)
        with Staging(target.draft) as staging:
            description = Description(backend, compressed, contents.classes, {})
            _write(staging, description, contents, paths, runner, progress)
            if state_of("", paths) != state or run_key(settings, index_files) != key:
                raise DataError.at(source, "it changed while it was being packed. Pack it again.")
            target.check(overwrite)  # files may have been put there meanwhile
            target.replace(key, state, inputs)
    return description


def _write(
    staging: Staging,
    description: Description,
    contents: Contents,
    inputs: list[str],
    engine: Engine,
    progress: Progress | None,
) -> None:
    """All of the pack's files. `inputs` start with the records' paths."""
    folder, count = staging.folder, len(contents.records)
    if not count:
        raise DataError.at(contents.root, "there is nothing to pack.")
    sizes, writer = _checked_sizes(inputs, folder)[:count], _RecordWriter(staging, description)
    with ThreadPoolExecutor(1) as beside:
        plain = beside.submit(contents.write_plain_files, staging.path)
        sums = writer.write(inputs[:count], sizes, engine, progress or (lambda *_: None))
        plain.result()
    staging.remove_leftovers()
    np.save(staging.path(INDEX), index_of(list(contents.records)))
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        description.files[path.name] = sums.get(path.name) or _sum(path, engine.workers)
    description.write(folder)


def _checked_sizes(paths: list[str], staging: Path) -> list[int]:
    """All are there, and the disk has room for them."""
    sizes, faults = [], list[DataError]()
    for path in paths:
        try:
            sizes.append(os.path.getsize(path))
        except OSError as error:
            faults.append(unreadable(path, error))
    raise_faults(faults)
    needed = 1.05 * (sum(sizes) - sum(path.stat().st_size for path in staging.iterdir()))
    if (free := shutil.disk_usage(staging).free) < needed:
        raise ConfigError(
            f"The pack needs up to {needed / 1e6:,.0f} MB, and {staging.parent} has "
            f"{free / 1e6:,.0f} MB free. Make room, or pack to another disk."
        )
    return sizes


def _sum(path: FilePath, workers: int | None) -> tuple[int, int]:
    return os.path.getsize(path), checksum(path, workers)


@dataclass
class _RecordWriter:
    staging: Staging
    description: Description

    def write(self, paths: list[str], sizes: list[int], engine: Engine, progress: Progress) -> Sums:
        kind, classes = backend_named(self.description.backend), self.description.classes
        if not issubclass(kind, ShardedBackend):
            kind.write(self.staging.folder, self._records(paths, progress), classes)
            return {}
        ends = np.cumsum(np.add(sizes, 200))  # each record costs a little more
        numbers = ends // kind.shard_bytes(int(ends[-1]))
        groups = groupby(zip(numbers.tolist(), paths, strict=True), itemgetter(0))
        shards = list(enumerate([path for _, path in group] for _, group in groups))
        key, sums, done = run_key(self.description), Sums(), 0
        keys = [state_of((key, shard), shard[1]) for shard in shards]
        with closing(self.staging.map(self._write_shard, shards, keys, engine)) as results:
            for (_, own), result in zip(shards, results, strict=True):
                if isinstance(result, DataError):
                    raise result
                sums |= result
                progress(done := done + len(own), len(paths))
        kind.finish(self.staging.path, len(shards))
        return sums

    def _write_shard(self, shard: tuple[int, list[str]]) -> Sums:
        """Any thread or Ray worker may do this."""
        kind, written = backend_named(self.description.backend), dict[str, str]()
        assert issubclass(kind, ShardedBackend)

        def place(name: str) -> str:
            return written.setdefault(name, self.staging.path(name))

        kind.write_shard(place, shard[0], self._records(shard[1]), self.description.classes)
        return {name: _sum(path, 1) for name, path in written.items()}

    def _records(self, paths: list[str], progress: Progress | None = None) -> Iterator[Any]:
        for done, data in enumerate(map(read_bytes, paths), 1):
            yield compress(data) if self.description.compressed else data.data.toreadonly()
            if progress is not None:
                progress(done, len(paths))

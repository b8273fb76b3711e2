"""Records in LMDB files."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import DataError
from pointdata.extras import require
from pointdata.formats.files import check_identity, identity
from pointdata.stores.backend import ShardedBackend

_VALUE_BYTES = 256 << 10  # small records share a value, since each is rounded up to whole pages
_COMMIT_BYTES = 16 << 20
_MAX_SHARDS = 64
_MAX_OPEN = 256  # each holds a file descriptor


@dataclass
class _Opened:
    identity: tuple[int, int]
    environment: Any
    readers: int = 0


_open: dict[str, _Opened] = {}  # by path: lmdb lets a process open a file only once
_lock = threading.Condition()


def _forget_after_fork() -> None:
    global _lock
    _lock = threading.Condition()
    for opened in _open.values():
        opened.environment.close()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


@contextmanager
def _environment(path: str, known: tuple[int, int]) -> Iterator[Any]:
    with _lock:
        while path in _open and _open[path].identity != known:
            check_identity(path, known)  # so the open one is of a pack that stood here before
            if _open[path].readers:
                _lock.wait(0.01)
            else:
                _open.pop(path).environment.close()
        if path not in _open:
            check_identity(path, known)
            idle = [other for other, opened in _open.items() if not opened.readers]
            if len(idle) >= _MAX_OPEN:
                _open.pop(idle[0]).environment.close()
            lmdb = require("lmdb", "lmdb")
            _open[path] = _Opened(known, lmdb.open(path, subdir=False, readonly=True, lock=False))
        opened = _open[path]
        opened.readers += 1
    try:
        yield opened.environment
    finally:
        with _lock:
            opened.readers -= 1


def _file(shard: int) -> str:
    return f"records_{shard:02d}.lmdb" if shard else "records.lmdb"


def _key(value: int) -> bytes:
    return value.to_bytes(8, "big")


class LMDBBackend(ShardedBackend):
    """In each file, b"places" holds its records' (value, start, stop) as little-endian int64."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        paths = (str((folder / _file(shard)).resolve()) for shard in count())
        self._files = [(path, identity(path)) for path in takewhile(os.path.exists, paths)]
        places = [np.zeros((0, 4), np.int64)]
        for shard in range(len(self._files)):
            own = self._value(shard, b"places", 0, None).view("<i8").reshape(-1, 3)
            places.append(np.insert(own, 0, shard, axis=1))
        self._places = np.vstack(places)

    @classmethod
    def shard_bytes(cls, total: int) -> int:
        return max(64 << 20, total // _MAX_SHARDS + 1)

    @classmethod
    def write_shard(
        cls,
        place: Callable[[str], str],
        number: int,
        records: Iterable[bytes],
        classes: Sequence[str],
    ) -> None:
        lmdb, path = require("lmdb", "lmdb"), place(_file(number))
        Path(path).unlink(missing_ok=True)  # half written by a run that was killed
        try:
            with lmdb.open(
                path, 1 << 27, subdir=False, lock=False, sync=False, mode=0o666
            ) as environment:
                for values in _commits(records, classes):
                    _put(environment, values)
        except lmdb.Error as error:
            raise OSError(f"Cannot write {path}: {error}") from None

    def _value(self, shard: int, key: bytes, start: int, stop: int | None) -> np.ndarray:
        path, known = self._files[shard]
        try:
            with _environment(path, known) as environment, environment.begin(buffers=True) as view:
                return np.frombuffer(view.get(key)[start:stop], np.uint8).copy()
        except (TypeError, require("lmdb", "lmdb").Error) as error:
            raise DataError.at(path, f"it is damaged ({error}). Pack again.") from None

    def read(self, number: int) -> np.ndarray:
        shard, value, start, stop = self._places[number].tolist()
        return self._value(shard, _key(value), start, stop)


def _commits(records: Iterable[bytes], classes: Sequence[str]) -> Iterator[list[tuple[bytes, Any]]]:
    """The keys and values, in lots that bound the memory."""
    pending: list[tuple[bytes, Any]] = []
    places, parts, values, size, uncommitted = [], [], 0, 0, 0
    for record in records:
        places.append((values, size, size + len(record)))
        parts.append(record)
        size += len(record)
        if size >= _VALUE_BYTES:
            pending.append((_key(values), parts[0] if len(parts) == 1 else b"".join(parts)))
            parts, values, size, uncommitted = [], values + 1, 0, uncommitted + size
        if uncommitted >= _COMMIT_BYTES:
            yield pending
            pending, uncommitted = [], 0
    yield [
        *pending,
        (_key(values), b"".join(parts)),
        (b"classes", json.dumps(list(classes)).encode()),
        (b"places", np.array(places, "<i8").tobytes()),
    ]


def _put(environment: Any, values: list[tuple[bytes, Any]]) -> None:
    while True:
        try:
            with environment.begin(write=True) as transaction:
                transaction.cursor().putmulti(values)
            return
        except require("lmdb", "lmdb").MapFullError:
            environment.set_mapsize(2 * environment.info()["map_size"])

"""Records in one LMDB file."""

import json
import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import DataError
from pointdata.extras import require
from pointdata.formats.files import check_identity, identity
from pointdata.stores.backend import Backend

FILE = "records.lmdb"
_VALUE_BYTES = 256 << 10  # small records share a value, since each is rounded up to whole pages
_COMMIT_BYTES = 16 << 20

# lmdb lets a process open a file only once. By path: the file's identity, and its environment.
_open: dict[str, tuple[tuple[int, ...], Any]] = {}
_lock = threading.Lock()


def _forget_after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    for _, environment in _open.values():
        environment.close()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


def _key(value: int) -> bytes:
    return value.to_bytes(8, "big")


class LMDBBackend(Backend):
    """The value b"places" holds each record's (value, start, stop) as little-endian int64."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._path = str((folder / FILE).resolve())
        self._identity = identity(self._path)
        self._places = self._value(b"places", 0, None).view("<i8").reshape(-1, 3)

    @classmethod
    def write(cls, folder: Path, records: Iterable[bytes], classes: Sequence[str]) -> None:
        lmdb = require("lmdb", "lmdb")
        pending: list[tuple[bytes, Any]] = []

        def commit() -> None:
            while True:
                try:
                    with environment.begin(write=True) as transaction:
                        transaction.cursor().putmulti(pending)
                    return pending.clear()
                except lmdb.MapFullError:
                    environment.set_mapsize(2 * environment.info()["map_size"])
                except lmdb.Error as error:
                    raise OSError(f"Cannot write {folder / FILE}: {error}") from None

        with lmdb.open(
            str(folder / FILE), 1 << 26, subdir=False, lock=False, sync=False, mode=0o666
        ) as environment:
            places, parts, values, size, uncommitted = [], [], 0, 0, 0
            for record in records:
                places.append((values, size, size + len(record)))
                parts.append(record)
                size += len(record)
                if size >= _VALUE_BYTES:
                    pending.append((_key(values), parts[0] if len(parts) == 1 else b"".join(parts)))
                    parts, values, size, uncommitted = [], values + 1, 0, uncommitted + size
                if uncommitted >= _COMMIT_BYTES:
                    commit()
                    uncommitted = 0
            pending += [
                (_key(values), b"".join(parts)),
                (b"classes", json.dumps(list(classes)).encode()),
            ]
            pending.append((b"places", np.array(places, "<i8").tobytes()))
            commit()

    def _environment(self) -> Any:
        with _lock:
            if self._path in _open and _open[self._path][0] != self._identity:
                _open.pop(self._path)[1].close()  # of a pack that stood here before
            if self._path not in _open:
                check_identity(self._path, self._identity)
                opened = require("lmdb", "lmdb").open(
                    self._path, subdir=False, readonly=True, lock=False
                )
                _open[self._path] = self._identity, opened
            return _open[self._path][1]

    def _value(self, key: bytes, start: int, stop: int | None) -> np.ndarray:
        try:
            with self._environment().begin(buffers=True) as transaction:
                return np.frombuffer(transaction.get(key)[start:stop], np.uint8).copy()
        except (TypeError, require("lmdb", "lmdb").Error) as error:
            raise DataError.at(self._path, f"it is damaged ({error}). Pack again.") from None

    def read(self, number: int) -> np.ndarray:
        value, start, stop = self._places[number].tolist()
        return self._value(_key(value), start, stop)

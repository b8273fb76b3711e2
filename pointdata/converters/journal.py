"""A file of finished jobs: each one's key, the files that it wrote, and its result."""

import io
import json
import os
import pickle
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from pointdata.formats.pickles import load_allowed
from pointdata.structures import Calibration, Frame, Objects

# By name: the size and the modification time, which a move keeps.
Files = dict[str, list[int]]

_HEADER = struct.Struct("<4s32sQQI")  # format and version, key, two lengths, CRC-32
_FORMAT = b"PDJ1"


class Journal:
    """It ends at the first record that is cut short or damaged. A later one of a key wins."""

    def __init__(self, path: Path, is_writable: bool) -> None:
        self._file: BinaryIO = open(path, "a+b" if is_writable else "rb")  # noqa: SIM115
        self.changed_ns = os.fstat(self._file.fileno()).st_ctime_ns
        self._starts: dict[str, int] = {}
        size, end = self._file.seek(0, os.SEEK_END), self._file.seek(0)
        while end + _HEADER.size <= size:
            kind, key, files, result, crc = _HEADER.unpack(self._file.read(_HEADER.size))
            is_there = kind == _FORMAT and end + _HEADER.size + files + result <= size
            if not is_there or zlib.crc32(self._file.read(files + result)) != crc:
                break
            self._starts[key.decode("latin-1")], end = end, self._file.tell()
        if is_writable:
            self._file.truncate(end)

    def __contains__(self, key: str) -> bool:
        return key in self._starts

    def files(self, key: str) -> Files:
        return json.loads(self._file.read(self._lengths(key)[0]))

    def pickled_result(self, key: str) -> bytes:
        files, result = self._lengths(key)
        self._file.seek(files, os.SEEK_CUR)
        return self._file.read(result)

    def _lengths(self, key: str) -> tuple[int, int]:
        self._file.seek(self._starts[key])
        return _HEADER.unpack(self._file.read(_HEADER.size))[2:4]

    def append(self, key: str, files: Files, pickled_result: bytes) -> None:
        listed = json.dumps(files).encode()
        crc = zlib.crc32(pickled_result, zlib.crc32(listed))
        header = _HEADER.pack(_FORMAT, key.encode(), len(listed), len(pickled_result), crc)
        self._file.write(b"".join([header, listed, pickled_result]))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def pickled(result: Any) -> bytes:
    return pickle.dumps(result, 4)


def unpickled(data: bytes) -> Any:
    return load_allowed(io.BytesIO(data), Frame, Objects, Calibration)

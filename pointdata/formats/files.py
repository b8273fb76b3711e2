"""Reading whole files, with errors that name them."""

import math
import os
from typing import IO

import numpy as np

from pointdata.errors import DataError

FilePath = str | os.PathLike[str]


def unreadable(path: FilePath, error: OSError) -> DataError:
    if isinstance(error, FileNotFoundError):
        return DataError.at(path, "the file is missing")
    return DataError.at(path, f"cannot be read ({error.strerror or error})")


def checked_size(path: FilePath, file: IO, limit: float) -> int:
    if (size := os.fstat(file.fileno()).st_size) > limit:
        raise DataError.at(path, f"it has {size:,} bytes, and the limit is {limit:,}. Split it.")
    return size


def read_bytes(
    path: FilePath, start: int = 0, size: int | None = None, limit: float = math.inf
) -> np.ndarray:
    """A file, or a part of it, as a uint8 array that the caller may change."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = np.empty(checked_size(path, file, limit) if size is None else size, np.uint8)
            if start:
                file.seek(start)
            filled = 0
            while filled < len(data):
                count = file.readinto(data[filled:].data)
                if not count:
                    raise DataError.at(path, "the file was cut short while it was being read")
                filled += count
    except OSError as error:
        raise unreadable(path, error) from None
    return data


def file_status(path: FilePath) -> os.stat_result:
    try:
        return os.stat(path)
    except OSError as error:
        raise unreadable(path, error) from None


def fingerprint(path: FilePath) -> tuple[int, int, int]:
    """Changes whenever the file does. A copy can keep the mtime, but not the ctime."""
    status = file_status(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def identity(path: FilePath) -> tuple[int, int]:
    """Differs once the file has been replaced."""
    status = file_status(path)
    return status.st_ino, status.st_mtime_ns


def check_identity(path: FilePath, known: tuple[int, int]) -> None:
    if identity(path) != known:
        raise DataError.at(path, "it has been replaced. Build the dataset again.")

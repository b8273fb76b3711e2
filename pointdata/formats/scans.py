"""Point files. A .bin has rows of little-endian float32, with no header."""

import os

import numpy as np

from pointdata import limits
from pointdata.errors import DataError
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.point_files import (
    READERS,
    check_count,
    default_columns,
    parse_columns,
    to_points,
)

_NPY_MAGIC = b"\x93NUMPY"


def check_size(size: int, width: int, path: FilePath) -> None:
    check_count(size // (4 * width), path)
    if size % (4 * width):
        fits = ", ".join(str(other) for other in range(3, 17) if size % (4 * other) == 0)
        remedy = f"Widths that would fit: {fits}." if fits else "No width fits: it is damaged."
        raise DataError.at(
            path, f"{size} bytes are not whole rows of {width} float32 values. {remedy}"
        )


def parse_scan(data: np.ndarray, width: int | None, path: FilePath) -> np.ndarray:
    """A file's bytes as (N, width) float32: for a .bin, on the same memory."""
    if os.path.splitext(path)[1].lower() in READERS:
        columns = parse_columns(data, path)
        names = list(columns) if width == len(columns) else default_columns(columns)
        if width not in (None, len(names)):
            raise DataError.at(
                path, f"it has the columns {list(columns)}, where {width} are expected."
            )
        return to_points(columns, names)
    if width is None:
        raise DataError.at(path, "nothing says how many columns it has. Give load_dim.")
    if data[: len(_NPY_MAGIC)].tobytes() == _NPY_MAGIC:
        raise DataError.at(path, "this is a .npy file. Give it that extension.")
    check_size(len(data), width, path)
    return data.view("<f4").reshape(-1, width)


def read_scan(path: FilePath, width: int | None) -> np.ndarray:
    return parse_scan(read_bytes(path, limit=limits.FILE_BYTES), width, path)

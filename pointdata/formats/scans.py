"""Point files: rows of little-endian float32 with no header."""

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath, read_bytes

_NPY_MAGIC = b"\x93NUMPY"


def check_size(size: int, width: int, path: FilePath) -> None:
    if size % (4 * width):
        fits = ", ".join(str(other) for other in range(3, 17) if size % (4 * other) == 0)
        remedy = f"Widths that would fit: {fits}." if fits else "No width fits: it is damaged."
        raise DataError.at(
            path, f"{size} bytes are not whole rows of {width} float32 values. {remedy}"
        )


def parse_scan(data: np.ndarray, width: int, path: FilePath) -> np.ndarray:
    """A file's bytes as (N, width) float32, on the same memory."""
    if data[: len(_NPY_MAGIC)].tobytes() == _NPY_MAGIC:
        raise DataError.at(path, "this is a .npy file. Save the points with array.tofile().")
    check_size(len(data), width, path)
    return data.view("<f4").reshape(-1, width)


def read_scan(path: FilePath, width: int) -> np.ndarray:
    return parse_scan(read_bytes(path), width, path)

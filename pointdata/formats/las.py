"""LAS and LAZ scans. Their libraries trust a file's counts, so those are checked first."""

import io

import numpy as np

from pointdata import limits
from pointdata.extras import require

_RECORD_COUNT_AT, _RECORD_BYTES = 100, 54  # of variable-length records


def las_columns(data: bytes) -> dict[str, np.ndarray]:
    """Every LAS file has a dozen flags and counters besides, mostly unused: they are left out."""
    laspy = require("laspy", "las")
    if data[:4] == b"LASF" and _number(data, _RECORD_COUNT_AT, 4) * _RECORD_BYTES > len(data):
        raise ValueError("its header claims more records than it has room for")
    # The default decoder has a pool of threads, which a forked worker would wait for forever.
    with laspy.open(io.BytesIO(data), laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as file:
        limits.check_claimed_points([count := file.header.point_count])
        if file.header.are_points_compressed and count:
            _check_chunk_table(data, file.header.offset_to_point_data)
        try:
            las = file.read_points(-1)
        except BaseException as error:  # a panic in Rust is no Exception
            raise ValueError(error) if type(error).__name__ == "PanicException" else error from None
    if len(las) != count:
        raise ValueError(f"it has {len(las)} of its {count} points")
    colours = [n for n in ("red", "green", "blue") if n in las.point_format.dimension_names]
    names = ("x", "y", "z", "intensity", *colours, *las.point_format.extra_dimension_names)
    return {name: values for name in names if (values := np.asarray(las[name])).ndim == 1}


def _check_chunk_table(data: bytes, points_at: int) -> None:
    """lazrs ends the process if it cannot make room for the table. Its place is given before the
    points, or else at the file's end. It starts with a version and its length."""
    place = _number(data, points_at, 8)
    if not points_at < place < 1 << 63:
        place = _number(data, len(data) - 8, 8)
    if _number(data, place + 4, 4) > len(data):
        raise ValueError("it claims more chunks than it has room for")


def _number(data: bytes, start: int, size: int) -> int:
    return int.from_bytes(data[start : start + size], "little")

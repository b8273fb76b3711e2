"""KITTI's calibration files: lines of `KEY: numbers`, in any order."""

from functools import lru_cache

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import Row, read_text, split_rows
from pointdata.structures import Calibration
from pointdata.structures.calibration import padded

_SHAPES = {
    **{f"P{camera}": (3, 4) for camera in range(4)},
    "R0_rect": (3, 3),
    "Tr_velo_to_cam": (3, 4),
    "Tr_imu_to_velo": (3, 4),
}
_SPELLINGS = {key.casefold(): key for key in _SHAPES}
_REQUIRED = ("P2", "R0_rect", "Tr_velo_to_cam")


def read_calibration(path: FilePath) -> Calibration:
    text = read_text(path)
    try:
        return _parse_once(text)
    except DataError:
        return _parse(text, path)  # fails again, now with the file's name


@lru_cache(maxsize=64)
def _parse_once(text: str) -> Calibration:
    """Thousands of frames share a handful of calibrations."""
    return _parse(text, "")


def _parse(text: str, path: FilePath) -> Calibration:
    matrices: dict[str, np.ndarray] = {}
    for row in split_rows(text.replace(":", " "), path):
        row.fields[:1] = row.fields[0].split()  # "P2: 1,2,3" has its first number with the key
        key = _SPELLINGS.get(row.fields[0].casefold()) if row.fields else None
        if key is not None:
            matrix = _matrix(row, key)
            if not np.array_equal(matrices.setdefault(key, matrix), matrix):
                raise row.fault(f"{key} is given twice, with different numbers. Remove one.")
    if missing := [key for key in _REQUIRED if key not in matrices]:
        raise DataError.at(path, f"there is no line for {' or '.join(missing)}.")
    for key in _REQUIRED:
        if abs(np.linalg.det(matrices[key])) < 1e-9:
            raise DataError.at(path, f"{key} cannot be inverted, so it is no calibration.")
    # mmdet3d's infos hold these three at float32 precision.
    rounded = {key: matrices[key].astype(np.float32).astype(np.float64) for key in matrices}
    return Calibration(
        {f"CAM{i}": matrices[f"P{i}"] for i in range(4) if f"P{i}" in matrices},
        rounded["R0_rect"],
        rounded["Tr_velo_to_cam"],
        rounded.get("Tr_imu_to_velo"),
    )


def _matrix(row: Row, key: str) -> np.ndarray:
    rows, columns = _SHAPES[key]
    numbers = row.numbers(1)
    if len(numbers) != rows * columns:
        raise row.fault(f"{key} has {len(numbers)} numbers, where {rows * columns} are expected.")
    return padded(np.reshape(numbers, (rows, columns)))

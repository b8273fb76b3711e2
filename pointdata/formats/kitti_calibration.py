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
_OTHER_NAMES = {
    "R0_rect": ("R_rect", "R0", "R_rect_00"),
    "Tr_velo_to_cam": ("Tr_velo_cam", "Tr_lidar_to_cam", "Tr", "velo_to_cam", "lidar2cam"),
    "Tr_imu_to_velo": ("Tr_imu_velo",),
    **{f"P{camera}": (f"P_rect_0{camera}",) for camera in range(4)},
}


def _folded(key: str) -> str:
    return key.casefold().replace("_", "").replace("-", "")


_SPELLINGS = {_folded(name): key for key, names in _OTHER_NAMES.items() for name in (key, *names)}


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
    doubtful = None
    for row in split_rows(text.replace(":", " "), path):
        row.fields[:1] = row.fields[0].split()  # "P2: 1,2,3" has its first number with the key
        key = _SPELLINGS.get(_folded(row.fields[0])) if row.fields else None
        if key is None and row.fields and row.fields[0][:1] in "Rr" and len(row.fields) > 9:
            doubtful = row
        if key is not None:
            matrix = _matrix(row, key)
            if not np.array_equal(matrices.setdefault(key, matrix), matrix):
                raise row.fault(f"{key} is given twice, with different numbers. Remove one.")
    if "Tr_velo_to_cam" not in matrices:
        raise DataError.at(path, "there is no line for Tr_velo_to_cam.")
    if doubtful and "R0_rect" not in matrices:
        raise doubtful.fault(
            f"is {doubtful.fields[0]} the rectification? Name it R0_rect, or remove it."
        )
    matrices.setdefault("R0_rect", np.eye(4))
    if not matrices.get("P2", np.eye(4))[:3].any():  # how people write that there is no camera
        del matrices["P2"]
    for key in matrices.keys() & {"P2", "R0_rect", "Tr_velo_to_cam"}:
        if not abs(matrices[key]).max() < 1e9 or abs(np.linalg.det(matrices[key])) < 1e-9:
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
    shapes = {rows * columns: (rows, columns), 12: (3, 4), 16: (4, 4)}
    if len(numbers) not in shapes or (len(numbers) == 16 and numbers[12:] != [0, 0, 0, 1]):
        raise row.fault(
            f"{key} has {len(numbers)} numbers, where {rows} rows of {columns} are expected."
        )
    return padded(np.reshape(numbers, shapes[len(numbers)]))

"""KITTI's label files: one object a line, in the camera frame."""

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.camera_frame import boxes_to_lidar, project_centres
from pointdata.formats.files import FilePath
from pointdata.formats.text import Row, is_number, read_rows
from pointdata.structures import Calibration, Objects
from pointdata.structures.frame import DONT_CARE

# In the order of the label numbers that mmdet3d gives them.
CLASSES = ("Pedestrian", "Cyclist", "Car", "Van", "Truck", "Person_sitting", "Tram", "Misc")

# For easy, moderate and hard: the 2D height to exceed; the most occlusion and truncation.
LEVELS = ((40, 0, 0.15), (25, 1, 0.3), (25, 2, 0.5))

# The numbers of a line.
TRUNCATED, OCCLUDED, ALPHA, SCORE = 0, 1, 2, 14
BOX_2D = slice(3, 7)
CAMERA_BOX = [10, 11, 12, 9, 7, 8, 13]  # the file has height, width, length before the position

_SPELLINGS = {name.casefold(): name for name in (*CLASSES, DONT_CARE)}
_LAYOUT = "type truncated occluded alpha left top right bottom h w l x y z ry"


def read_labels(path: FilePath) -> tuple[list[str], np.ndarray]:
    """The class names, and the (N, 15) numbers after them. A missing score is 0."""
    names, values, faults = [], [], []
    for row in read_rows(path):
        try:
            name = _SPELLINGS.get(row.fields[0].casefold(), row.fields[0])
            values.append(_numbers(row, name))
            names.append(name)
        except DataError as fault:
            faults.append(str(fault))
    if faults:
        raise DataError("\n".join(faults))
    return names, np.array(values).reshape(-1, 15)


def _numbers(row: Row, name: str) -> list[float]:
    count = len(row.fields)
    if count not in (15, 16):
        raise row.fault(f"{count} fields, where 15 are expected ({_LAYOUT}), or 16 with a score.")
    if not name or (count == 16 and is_number(name) and is_number(row.fields[1])):
        raise row.fault(f"the line must start with a class name, not {name!r} ({_LAYOUT}).")
    numbers = row.numbers(1)
    if not numbers[OCCLUDED].is_integer():
        raise row.fault(f"occluded is {row.fields[2]}, not a whole number ({_LAYOUT}).")
    if name != DONT_CARE and min(numbers[7:10]) < 0:
        raise row.fault(
            f"a {name} has the sizes {' '.join(row.fields[8:11])}. None can be negative."
        )
    return numbers if count == 16 else [*numbers, 0.0]


def to_objects(names: list[str], values: np.ndarray, calibration: Calibration) -> Objects:
    """What `read_labels` gave, in our convention. The label's own box is kept beside it."""
    camera_boxes = values[:, CAMERA_BOX]
    centres, depths = project_centres(camera_boxes, calibration.cam2img)
    fields = {
        "camera_boxes": camera_boxes,
        "gt_bboxes": values[:, BOX_2D],
        "centers_2d": centres,
        "depths": depths,
        "difficulty": np.array([_difficulty(row) for row in values.tolist()], np.int64),
        "truncated": values[:, TRUNCATED],
        "occluded": values[:, OCCLUDED].astype(np.int64),
        "alpha": values[:, ALPHA],
        "score": values[:, SCORE],
    }
    return Objects(names, boxes_to_lidar(camera_boxes, calibration), fields)


def _difficulty(numbers: list[float]) -> int:
    _, top, _, bottom = numbers[BOX_2D]
    for level, (height, occluded, truncated) in enumerate(LEVELS):
        is_visible = numbers[OCCLUDED] <= occluded and numbers[TRUNCATED] <= truncated
        if bottom - top > height and is_visible:
            return level
    return -1


def format_label(name: str, values: np.ndarray, decimals: int = 2) -> str:
    """One line from a class name and 14 numbers, or 15 with a score."""
    truncated, occluded, *rest = values.tolist()
    tail = " ".join(f"{value:.{decimals}f}" for value in rest)
    return f"{name} {truncated:.2f} {occluded:.0f} {tail}\n"

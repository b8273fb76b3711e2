"""KITTI's label files: one object a line, in the camera frame."""

import numpy as np

from pointdata.formats.camera_frame import boxes_to_lidar, project_centres
from pointdata.formats.files import FilePath
from pointdata.formats.text import Row, data_rows, each_row, is_number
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


def read_labels(path: FilePath, no_score: float = 0.0) -> tuple[list[str], np.ndarray, list[int]]:
    """The class names, the (N, 15) numbers after them, and their lines."""
    rows, _ = data_rows(path)
    parsed = each_row(rows, _parse)
    values = np.array([[*numbers, no_score][:15] for _, numbers in parsed]).reshape(-1, 15)
    return [name for name, _ in parsed], values, [row.line for row in rows]


def _parse(row: Row) -> tuple[str, list[float]]:
    """Columns after the score are passed over. A class name may have spaces."""
    count, words = len(row.fields), 1
    while count - words > 14 and row.fields[words][:1].isalpha() and not is_number(row.fields[0]):
        words += 1
    name = " ".join(row.fields[:words])
    if count < 15 or not name or (count > 15 and is_number(name)):
        raise row.fault(f"{count} fields, where 15 are expected ({_LAYOUT}), or 16 with a score.")
    numbers = row.numbers(words, words + 14)
    if not numbers[OCCLUDED].is_integer() or abs(numbers[OCCLUDED]) > 1e6:
        raise row.fault(
            f"occluded is {row.fields[words + 1]}, not a small whole number ({_LAYOUT})."
        )
    extra = row.fields[words + 14 :]
    if extra and (abs(numbers[TRUNCATED]) > 2 or abs(numbers[ALPHA]) > 360 or numbers[7] > 30):
        raise row.fault(
            f"{count} fields, of which the first are not {_LAYOUT}. Put further columns last."
        )
    score = row.numbers(words + 14, words + 15) if extra and not extra[0][:1].isalpha() else []
    return _SPELLINGS.get(name.casefold(), name), [*numbers, *score]


def fields_of(values: np.ndarray, calibration: Calibration) -> dict[str, np.ndarray]:
    """The `Objects.fields` of what `read_labels` gave. They keep the label's own box."""
    camera_boxes = values[:, CAMERA_BOX]
    centres, depths = project_centres(camera_boxes, calibration.cam2img)
    return {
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


def to_objects(names: list[str], values: np.ndarray, calibration: Calibration) -> Objects:
    return Objects(
        names, boxes_to_lidar(values[:, CAMERA_BOX], calibration), fields_of(values, calibration)
    )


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

"""Label files of any supported format, before a convention is applied."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pointdata import limits
from pointdata.errors import DataError
from pointdata.formats import kitti_labels
from pointdata.formats.camera_frame import change_frame
from pointdata.formats.files import FilePath
from pointdata.formats.label_convention import LabelConvention
from pointdata.formats.text import Row, check_boxes, data_rows, each_row, is_number, read_text
from pointdata.structures import Calibration, Objects
from pointdata.structures.frame import DONT_CARE

_PLAIN = "x y z dx dy dz yaw class"
_PLAIN_HEADERS = [
    *({axis, f"c{axis}", f"center_{axis}"} for axis in "xyz"),
    *({"dx", "l", "length"}, {"dy", "w", "width"}, {"dz", "h", "height"}),
    {"yaw", "heading", "heading_angle", "rotation", "rot", "rz", "angle"},
    {"class", "class_name", "name", "type", "label", "category", "category_name"},
]


@dataclass
class Labels:
    """`raw` is (N, 7): position, sizes and angle, as the file has them."""

    path: FilePath
    names: list[str]
    lines: list[int] | None  # JSON has none
    raw: np.ndarray
    kitti_values: np.ndarray | None = None  # all of a KITTI line. Its box is in the camera frame

    def fault(self, row: int, cause: str) -> DataError:
        if self.lines is None:
            return DataError.at(self.path, f"object {row + 1}: {cause}")
        return DataError.at(self.path, cause, self.lines[row])

    def select(self, rows: list[int]) -> "Labels":
        names, lines = (
            [self.names[row] for row in rows],
            self.lines and [self.lines[row] for row in rows],
        )
        values = None if self.kitti_values is None else self.kitti_values[rows]
        return Labels(self.path, names, lines, self.raw[rows], values)

    def boxes_under(
        self, conventions: Sequence[LabelConvention], calibration: Calibration, origin: np.ndarray
    ) -> np.ndarray:
        """Our boxes, counted from `origin`: all of them for each convention in turn."""
        in_camera = self.kitti_values is not None
        boxes = np.vstack([convention.standard(self.raw, in_camera) for convention in conventions])
        boxes = change_frame(boxes, calibration.cam2lidar) if in_camera else boxes
        boxes[:, :3] -= origin
        with np.errstate(over="ignore"):  # the caller refuses an infinity
            return boxes.astype(np.float32)

    def objects(
        self, convention: LabelConvention, calibration: Calibration, origin: np.ndarray
    ) -> Objects:
        boxes = self.boxes_under([convention], calibration, origin)
        if self.kitti_values is None:
            return Objects(self.names, boxes, {"difficulty": np.zeros(len(boxes), np.int64)})
        values, solid = (
            self.kitti_values.copy(),
            np.array([n != DONT_CARE for n in self.names], bool),
        )
        stated = values[:, kitti_labels.CAMERA_BOX]
        values[:, kitti_labels.CAMERA_BOX] = np.where(
            solid[:, None], convention.standard(self.raw, True), stated
        )
        return Objects(self.names, boxes, kitti_labels.fields_of(values, calibration))


def read_kitti(path: FilePath) -> Labels:
    names, values, lines = kitti_labels.read_labels(path)
    return Labels(path, names, lines, values[:, [10, 11, 12, 7, 8, 9, 13]], values)


def read_plain(path: FilePath) -> Labels:
    """Lines of `x y z dx dy dz yaw class`. The class may stand first, and a header may
    give any order."""
    rows, titles = data_rows(path)
    for title in titles:
        names = [name.lower() for name in title.fields]
        places = [[i for i, name in enumerate(names) if name in known] for known in _PLAIN_HEADERS]
        if all(len(found) == 1 for found in places):
            rows = each_row(
                rows, partial(_by_header, width=len(names), places=[p[0] for p in places])
            )
        elif sum(map(bool, places)) >= 3 and len(names) >= 7:
            raise title.fault(f"the header does not name each of {_PLAIN} once. Mend or remove it.")
    return _plain_labels(path, rows)


def _plain_labels(path: FilePath, rows: list[Row]) -> Labels:
    parsed = each_row(rows, _plain_row)
    raw = np.array([numbers for _, numbers in parsed]).reshape(-1, 7)
    return Labels(path, [name for name, _ in parsed], [row.line for row in rows], raw)


def read_plain_results(path: FilePath) -> tuple[Labels, np.ndarray]:
    """Plain lines that end in a score, and the scores."""
    rows, _ = data_rows(path)
    if short := [row for row in rows if len(row.fields) < 9]:
        raise short[0].fault(
            f"{len(short[0].fields)} fields, where 9 are expected: {_PLAIN} score."
        )
    scores = each_row(rows, lambda row: row.numbers(len(row.fields) - 1)[0])
    return _plain_labels(path, [replace(row, fields=row.fields[:-1]) for row in rows]), np.array(
        scores
    )


def _by_header(row: Row, width: int, places: list[int]) -> Row:
    if not max(places) < len(row.fields) <= width:
        raise row.fault(f"{len(row.fields)} fields, where the header has {width}.")
    return replace(row, fields=[row.fields[place] for place in places])


def _plain_row(row: Row) -> tuple[str, list[float]]:
    words = [place for place, text in enumerate(row.fields) if not is_number(text)]
    if len(row.fields) == 8 and not words and float(row.fields[7]).is_integer():
        words = [7]  # a class number
    is_class_first = words[:1] == [0] and words == list(range(len(row.fields) - 7))
    if not is_class_first:
        row.numbers(0, 7)  # names the field that is no number
    name = " ".join(row.fields[place] for place in words)
    if not name or len(row.fields) - len(words) != 7 or (row.has_cells and len(words) > 1):
        raise row.fault(f"{len(row.fields)} fields, where 8 are expected: {_PLAIN}.")
    return name, row.numbers(len(words)) if is_class_first else row.numbers(0, 7)


def read_sustechpoints(path: FilePath) -> Labels:
    """SUSTechPOINTS' JSON. Roll and pitch are dropped, since our boxes are upright."""
    names, rows = [], []
    try:
        content = json.loads(read_text(path, limits.LABEL_BYTES).strip() or "[]")
        items = content["objs"] if isinstance(content, dict) else content
        check_boxes(len(items), path)
        for item in items:
            pose = item["psr"]
            row = [pose[part][axis] for part in ("position", "scale") for axis in "xyz"]
            rows.append(np.array([*row, pose["rotation"]["z"]], np.float64))
            names.append(item["obj_type"].strip())
            if not names[-1] or not np.isfinite(rows[-1]).all():
                raise DataError.at(
                    path, f"object {len(rows)} has no class, or a value that is not finite."
                )
    except DataError:
        raise
    except json.JSONDecodeError as error:
        raise DataError.at(path, f"this is not JSON ({error.msg}).", error.lineno) from None
    except (
        ArithmeticError,
        AttributeError,
        KeyError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"not as SUSTechPOINTS writes it, with psr and obj_type ({error!r})."
        raise DataError.at(path, f"object {len(names) + 1} is {cause}") from None
    return Labels(path, names, None, np.reshape(rows, (-1, 7)))


# Each format's reader, and the convention that it states.
FORMATS: dict[str, tuple[Callable[[FilePath], Labels], LabelConvention]] = {
    "kitti": (read_kitti, LabelConvention("bottom", "hwl")),
    "plain": (read_plain, LabelConvention()),
    "sustechpoints": (read_sustechpoints, LabelConvention()),
}


def format_of(paths: Iterable[str]) -> str:
    """By the first of these label files that has a line."""
    for path in paths:
        if path.lower().endswith(".json"):
            return "sustechpoints"
        with suppress(DataError):  # it is named when its frame is read
            for row in data_rows(path)[0]:
                return "kitti" if len(row.fields) >= 14 else "plain"
    return "plain"

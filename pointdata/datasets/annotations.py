"""Which of a dataset's labelled objects are served, and under which labels."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, suggestion
from pointdata.formats.text import read_rows
from pointdata.structures import FrameTable, LiDARInstance3DBoxes
from pointdata.structures.frame import DONT_CARE
from pointdata.structures.frame_table import ObjectTable
from pointdata.transforms.sample import labels_by_name


def asked_classes(given: Any, in_metainfo: Sequence[str] | None) -> Any:
    """A config's `classes`, which may be a text file, or its `metainfo`'s."""
    if given is not None and not isinstance(given, list | tuple):
        if not os.path.isfile(given):
            raise ConfigError(f"classes is a list of names, or a text file of them, not {given!r}.")
        given = [" ".join(row.fields) for row in read_rows(given)]
    if given is not None and in_metainfo is not None and list(given) != list(in_metainfo):
        raise ConfigError(f"classes is {given}, but metainfo has {in_metainfo}. Give one of them.")
    return given or in_metainfo


def found_classes(frames: FrameTable) -> list[str]:
    return [name for name in frames.class_names if name != DONT_CARE]


def choose_classes(
    asked: Any, default: Sequence[str], converted: Sequence[str], found: list[str], source: Any
) -> tuple[str, ...]:
    """`converted` are those of all splits, and `found` those in this one's info file, `source`."""
    everywhere = {name.casefold(): name for name in converted or sorted(found)}
    classes = arguments.class_names("classes", asked or default or list(everywhere.values()))
    labels = labels_by_name(classes, (*default, *converted, *found))
    for name, label in zip(classes, labels, strict=True):
        if label < 0 and found:
            warnings.warn(f"{source} has no {name}. {suggestion(name, found)}", stacklevel=2)
    return classes


class Annotations:
    """The objects of `classes` that are `usable`. The others only stand in the way of pasting."""

    def __init__(
        self,
        frames: FrameTable,
        classes: tuple[str, ...],
        usable: Callable[[dict[str, np.ndarray]], np.ndarray],
    ) -> None:
        table, names = frames.objects, tuple(frames.class_names)
        kinds = table.columns["kinds"]
        labels = np.array(labels_by_name(names, classes), np.int64)[kinds]
        is_solid = np.array([name != DONT_CARE for name in names], bool)[kinds]
        columns = {
            key: values.astype(np.float32) if values.dtype.kind == "f" else values
            for key, values in table.columns.items()
            if key not in ("kinds", "camera_boxes")
        }
        labels[~usable(columns)] = -1
        served = ObjectTable(table.starts, {**columns, "gt_labels_3d": labels})
        self._objects = served.where(is_solid & (labels >= 0))
        others = ObjectTable(table.starts, {"obstacles": columns["boxes"]})
        self._obstacles = others.where(is_solid & (labels < 0))
        self._names = np.array(classes, str)
        self.frames_with_objects = np.flatnonzero(np.diff(self._objects.starts))

    def of_frame(self, position: int) -> dict[str, Any]:
        annotations: dict[str, Any] = self._objects.of_frame(position)
        annotations["gt_bboxes_3d"] = LiDARInstance3DBoxes.wrap(annotations.pop("boxes"))
        annotations["gt_names"] = self._names[annotations["gt_labels_3d"]]
        annotations["gt_bboxes_labels"] = annotations["gt_labels_3d"].copy()
        annotations.update(self._obstacles.of_frame(position))
        return annotations

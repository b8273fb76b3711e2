"""The labels, or the detections, of many frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointdata.formats import kitti_labels
from pointdata.formats.camera_frame import IDEAL, change_frame


@dataclass
class Annotations:
    """Frame i has the rows `starts[i]` to `starts[i + 1]`.

    values: (N, 15), the numbers of a KITTI line, with the score last.
    """

    starts: np.ndarray
    names: Sequence[str]
    values: np.ndarray

    @classmethod
    def of_frames(cls, frames: Sequence[tuple[Sequence[str], np.ndarray]]) -> "Annotations":
        """From each frame's class names and values."""
        starts = np.cumsum([0, *(len(names) for names, _ in frames)])
        values = np.concatenate([np.zeros((0, 15)), *(values for _, values in frames)])
        return cls(starts, [name for names, _ in frames for name in names], values)

    def frame(self, index: int) -> tuple[Sequence[str], np.ndarray]:
        rows = slice(self.starts[index], self.starts[index + 1])
        return self.names[rows], self.values[rows]

    @cached_property
    def _kinds(self) -> tuple[dict[str, int], np.ndarray]:
        numbers: dict[str, int] = {}
        return numbers, np.array(
            [numbers.setdefault(name, len(numbers)) for name in self.names], np.int64
        )

    @property
    def classes(self) -> list[str]:
        return list({name.casefold(): name for name in self._kinds[0]}.values())

    def are(self, name: str) -> np.ndarray:
        """Which rows are of a class, in any letter case."""
        numbers, kinds = self._kinds
        return np.array([own.casefold() == name.casefold() for own in numbers], bool)[kinds]

    @cached_property
    def boxes(self) -> np.ndarray:
        """In our convention, by ideal axes, which change no overlap."""
        return change_frame(self.values[:, kitti_labels.CAMERA_BOX], IDEAL.cam2lidar)

    @cached_property
    def outlines(self) -> np.ndarray:
        return np.ascontiguousarray(self.values[:, kitti_labels.BOX_2D])

    def column(self, number: int) -> np.ndarray:
        return np.ascontiguousarray(self.values[:, number])


def values_of_boxes(boxes: np.ndarray, scores: np.ndarray | float = 0) -> np.ndarray:
    """`Annotations.values` for LiDAR boxes that no camera has seen."""
    values = np.zeros((len(boxes), 15))
    values[:, kitti_labels.CAMERA_BOX] = change_frame(boxes, IDEAL.lidar2cam)
    values[:, kitti_labels.ALPHA], values[:, kitti_labels.SCORE] = -10, scores
    return values

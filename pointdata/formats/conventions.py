"""Other people's LiDAR boxes, to and from ours."""

import math

import numpy as np

from pointdata.errors import ConfigError
from pointdata.ops.motion import Motion, move_boxes
from pointdata.structures.boxes import LiDARInstance3DBoxes, limit_period

OURS, OLD, CENTRED = "1.x", "0.x", "openpcdet"


def checked(name: str, convention: str, *allowed: str) -> str:
    if convention not in allowed:
        raise ConfigError(f"{name} is one of {list(allowed)}, not {convention!r}.")
    return convention


def to_ours(boxes: np.ndarray, convention: str) -> np.ndarray:
    return _converted(boxes, convention, -1)


def from_ours(boxes: np.ndarray, convention: str) -> np.ndarray:
    return _converted(boxes, convention, 1)


def _converted(boxes: np.ndarray, convention: str, direction: int) -> np.ndarray:
    """mmdet3d 0.x has width before length, and a clockwise yaw that is 0 along -y.
    OpenPCDet has z at mid-height."""
    result = boxes.copy()
    if convention == OLD:
        result[:, [3, 4]] = boxes[:, [4, 3]]
        result[:, 6] = limit_period(-math.pi / 2 - boxes[:, 6].astype(np.float64))
    elif convention == CENTRED:
        result[:, 2] += direction * boxes[:, 5] / 2
    return result


class OldLiDARBoxes(LiDARInstance3DBoxes):
    """Boxes as a model trained on mmdet3d 0.x expects them. A pipeline ends with them."""

    def in_our_convention(self) -> np.ndarray:
        return to_ours(self.array, OLD)

    def move(self, motion: Motion) -> None:
        ours = self.in_our_convention()
        move_boxes(ours, motion)
        self.array[:] = from_ours(ours, OLD)

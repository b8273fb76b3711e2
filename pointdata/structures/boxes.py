"""Upright 3D boxes in the LiDAR frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from pointdata.ops import points_in_boxes
from pointdata.ops.corners import box_corners
from pointdata.ops.motion import Motion, move_boxes
from pointdata.structures.array_wrapper import ArrayWrapper, as_tensor
from pointdata.structures.points import LiDARPoints

if TYPE_CHECKING:
    import torch

_BOTTOM_CENTRE = (0.5, 0.5, 0.0)


class Box3DMode(IntEnum):
    """mmdet3d's numbers for coordinate frames."""

    LIDAR = 0
    CAM = 1
    DEPTH = 2


def limit_period(angle: Any, offset: float = 0.5, period: float = 2 * math.pi) -> Any:
    """`angle` brought into [-offset * period, (1 - offset) * period)."""
    return angle - np.floor(angle / period + offset) * period


class LiDARInstance3DBoxes(ArrayWrapper):
    """Rows of x, y, z (bottom centre), length, width, height, yaw, and optionally vx, vy.

    It has the members of mmdet3d's class that transforms use. `origin` says where in the box the
    given position lies: (0.5, 0.5, 0.5) is its centre. The input is copied.
    """

    MIN_COLUMNS = 7
    with_yaw = True

    def __init__(
        self, tensor: Any, box_dim: int | None = None, origin: Sequence[float] = _BOTTOM_CENTRE
    ) -> None:
        self.array = boxes = self._checked(tensor, box_dim or 7).copy()
        if box_dim not in (None, self.box_dim):
            raise ValueError(f"box_dim is {box_dim}, but the shape is {self.shape}.")
        if tuple(origin) != _BOTTOM_CENTRE:
            ahead, left, up = (boxes[:, 3:6] * np.subtract(_BOTTOM_CENTRE, origin)).T
            cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
            self.translate(np.stack([ahead * cos - left * sin, ahead * sin + left * cos, up], 1))

    @property
    def box_dim(self) -> int:
        return self.array.shape[1]

    @property
    def bottom_center(self) -> torch.Tensor:
        return self.tensor[:, :3]

    center = bottom_center

    @property
    def gravity_center(self) -> torch.Tensor:
        centres = self.array[:, :3].copy()
        centres[:, 2] += self.array[:, 5] / 2
        return as_tensor(centres)

    @property
    def dims(self) -> torch.Tensor:
        return self.tensor[:, 3:6]

    @property
    def height(self) -> torch.Tensor:
        return self.tensor[:, 5]

    @property
    def yaw(self) -> torch.Tensor:
        return self.tensor[:, 6]

    @property
    def volume(self) -> torch.Tensor:
        return self.dims.prod(dim=1)

    @property
    def bottom_height(self) -> torch.Tensor:
        return self.tensor[:, 2]

    @property
    def top_height(self) -> torch.Tensor:
        return self.bottom_height + self.height

    @property
    def bev(self) -> torch.Tensor:
        """x, y, length, width, yaw."""
        return self.tensor[:, [0, 1, 3, 4, 6]]

    @property
    def corners(self) -> torch.Tensor:
        return as_tensor(box_corners(self.array).astype(np.float32))

    @property
    def nearest_bev(self) -> torch.Tensor:
        """x min, y min, x max, y max, with the yaw rounded to a quarter turn."""
        is_across = abs(limit_period(self.array[:, 6:7], 0.5, math.pi)) > math.pi / 4
        half = np.where(is_across, self.array[:, [4, 3]], self.array[:, 3:5]) / 2
        return as_tensor(np.hstack([self.array[:, :2] - half, self.array[:, :2] + half]))

    def nonempty(self, threshold: float = 0.0) -> torch.Tensor:
        return (self.dims > threshold).all(dim=1)

    def enlarged_box(self, extra_width: float) -> LiDARInstance3DBoxes:
        """Boxes that reach this much further on every side."""
        larger = self.clone()
        larger.array[:, 3:6] += 2 * extra_width
        larger.array[:, 2] -= extra_width
        return larger

    def points_in_boxes_all(self, points: Any) -> torch.Tensor:
        """(N, M): 1 where a point is in a box, and otherwise 0."""
        return points_in_boxes(points, self.tensor.to(getattr(points, "device", "cpu"))).int()

    def new_box(self, rows: Any) -> LiDARInstance3DBoxes:
        return LiDARInstance3DBoxes(rows, self.box_dim)

    def move(self, motion: Motion) -> None:
        move_boxes(self.array, motion)

    def flip(self, bev_direction: str = "horizontal", points: Any = None) -> Any:
        """Mirror the boxes, and `points` too if given, which are then returned."""
        self._flip(bev_direction)
        if points is not None:
            _edit_points(points, "flip", bev_direction)
        return points

    def rotate(self, angle: Any, points: Any = None) -> tuple[Any, torch.Tensor] | None:
        """Turn the boxes, and `points` too if given, which are then returned with the matrix."""
        matrix = self._rotate(angle)
        if points is None:
            return None
        _edit_points(points, "rotate", angle)
        return points, matrix

    def limit_yaw(self, offset: float = 0.5, period: float = math.pi) -> None:
        self.array[:, 6] = limit_period(self.array[:, 6], offset, period)

    def in_range_3d(self, bounds: Sequence[float]) -> torch.Tensor:
        return self._within(self.gravity_center.numpy(), bounds)


def _edit_points(points: Any, method: str, argument: Any) -> None:
    """Apply a method of `LiDARPoints` in place to a cloud, an array or a tensor."""
    array = np.asarray(points)
    cloud = LiDARPoints(array[:, :3])
    getattr(cloud, method)(argument)
    array[:, :3] = cloud.array

"""Upright 3D boxes in the LiDAR frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from pointdata.ops.motion import Motion, move_boxes
from pointdata.structures.array_wrapper import ArrayWrapper
from pointdata.structures.box_properties import BoxProperties, PlacedBoxes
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


class LiDARInstance3DBoxes(ArrayWrapper, BoxProperties):
    """Rows of x, y, z (bottom centre), length, width, height, yaw, and optionally vx, vy.

    It has the members of mmdet3d's class that transforms use. `origin` says where in the box the
    given position lies: (0.5, 0.5, 0.5) is its centre. The input is copied.
    """

    MIN_COLUMNS = 7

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

    def enlarged_box(self, extra_width: float) -> LiDARInstance3DBoxes:
        """Boxes that reach this much further on every side."""
        larger = self.clone()
        larger.array[:, 3:6] += 2 * extra_width
        larger.array[:, 2] -= extra_width
        return larger

    def to(self, *place: Any, **options: Any) -> Any:
        """As `Tensor.to`. Off the CPU, or in another type, the boxes can be read but not moved."""
        moved = self.tensor.to(*place, **options)
        return (
            self if moved.data_ptr() == self.array.ctypes.data else PlacedBoxes(moved, type(self))
        )

    def new_box(self, rows: Any) -> LiDARInstance3DBoxes:
        return type(self)(rows, self.box_dim)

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

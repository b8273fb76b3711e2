"""A point cloud."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pointdata.ops.motion import Motion, move_points
from pointdata.structures.array_wrapper import ArrayWrapper, as_tensor

if TYPE_CHECKING:
    import torch


class LiDARPoints(ArrayWrapper):
    """Rows of x, y, z and further features, with mmdet3d's members that transforms use.

    `attribute_dims` names columns, as in `dict(height=3)`. The input is copied.
    """

    MIN_COLUMNS = 3
    attribute_dims: dict[str, Any] | None = None

    def __init__(
        self, tensor: Any, points_dim: int | None = None, attribute_dims: dict | None = None
    ) -> None:
        self.array = self._checked(tensor, points_dim or 3).copy()
        self.attribute_dims = attribute_dims
        if points_dim not in (None, self.points_dim):
            raise ValueError(f"points_dim is {points_dim}, but the shape is {self.shape}.")

    @property
    def points_dim(self) -> int:
        return self.array.shape[1]

    @property
    def coord(self) -> torch.Tensor:
        return self.tensor[:, :3]

    @coord.setter
    def coord(self, positions: Any) -> None:
        self.array[:, :3] = np.asarray(positions)

    @property
    def bev(self) -> torch.Tensor:
        return self.tensor[:, :2]

    def new_point(self, rows: Any) -> LiDARPoints:
        return LiDARPoints(rows, self.points_dim, self.attribute_dims)

    def move(self, motion: Motion) -> None:
        move_points(self.array, motion)

    def shuffle(self) -> torch.Tensor:
        """Shuffle with NumPy's global generator, and give the order."""
        order = np.random.permutation(len(self))
        self.array = self.array[order]
        return as_tensor(order)

    def flip(self, bev_direction: str = "horizontal") -> None:
        self._flip(bev_direction)

    def rotate(self, rotation: Any) -> torch.Tensor:
        return self._rotate(rotation)

    def in_range_3d(self, bounds: Sequence[float]) -> torch.Tensor:
        return self._within(self.array[:, :3], bounds)

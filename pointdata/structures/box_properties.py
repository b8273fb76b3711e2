"""What can be read from boxes on any device."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pointdata.ops import points_in_boxes
from pointdata.ops.corners import box_corners

if TYPE_CHECKING:
    import torch


class BoxProperties:
    """mmdet3d's properties, as tensors, from a `tensor` of boxes."""

    with_yaw = True

    @property
    def tensor(self) -> torch.Tensor:
        raise NotImplementedError

    def in_our_convention(self) -> np.ndarray:
        return self.tensor.numpy()

    @property
    def box_dim(self) -> int:
        return self.tensor.shape[1]

    @property
    def bottom_center(self) -> torch.Tensor:
        return self.tensor[:, :3]

    center = bottom_center

    @property
    def gravity_center(self) -> torch.Tensor:
        centres = self.tensor[:, :3].clone()
        centres[:, 2] += self.height / 2
        return centres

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
        return self.tensor.new_tensor(box_corners(self.in_our_convention()))

    @property
    def nearest_bev(self) -> torch.Tensor:
        """x min, y min, x max, y max, with the yaw rounded to a quarter turn."""
        is_across = (self.yaw[:, None] % math.pi - math.pi / 2).abs() < math.pi / 4
        half = self.tensor[:, [4, 3]].where(is_across, self.tensor[:, 3:5]) / 2
        return self.tensor[:, [0, 1, 0, 1]] + half.repeat(1, 2) * half.new_tensor([-1, -1, 1, 1])

    def nonempty(self, threshold: float = 0.0) -> torch.Tensor:
        return (self.dims > threshold).all(dim=1)

    def points_in_boxes_all(self, points: torch.Tensor) -> torch.Tensor:
        """(N, M): 1 where a point is in a box, and otherwise 0."""
        return points_in_boxes(points, points.new_tensor(self.in_our_convention())).int()


class PlacedBoxes(BoxProperties):
    """Boxes whose tensor NumPy cannot hold, as on a GPU. `kind` is their class on the CPU."""

    def __init__(self, tensor: torch.Tensor, kind: type) -> None:
        self._tensor, self.kind = tensor, kind

    @property
    def tensor(self) -> torch.Tensor:
        return self._tensor

    @property
    def device(self) -> torch.device:
        return self._tensor.device

    def in_our_convention(self) -> np.ndarray:
        return self.cpu().in_our_convention()

    def cpu(self) -> Any:
        return self.kind(self._tensor.cpu().float())

    def to(self, *place: Any, **options: Any) -> PlacedBoxes:
        return PlacedBoxes(self._tensor.to(*place, **options), self.kind)

    def __len__(self) -> int:
        return len(self._tensor)

    def __getitem__(self, item: Any) -> PlacedBoxes:
        return PlacedBoxes(self._tensor[item].reshape(-1, self.box_dim), self.kind)

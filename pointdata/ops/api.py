"""The public ops. Each gives back the kind of array that it was given: NumPy or torch."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdata.ops import box_pairs, membership
from pointdata.ops.layout import flat
from pointdata.ops.voxels import DYNAMIC, VoxelGrid, limit


def box_collision(a: Any, b: Any) -> Any:
    """(N, M) booleans: whether (N, 7) and (M, 7) boxes share any area when seen from above.

    Height is ignored. Boxes that only touch do not collide, nor does one without area.
    """
    hits = box_pairs.collision_matrix(_rows(a, 7, "boxes"), _rows(b, 7, "boxes"))
    return _like(hits, a, b)


def points_in_boxes(points: Any, boxes: Any) -> Any:
    """(N, M) booleans: whether each of (N, 3) points is strictly inside each of (M, 7) boxes."""
    cloud, solids = _rows(points, 3, "points"), _rows(boxes, 7, "boxes")
    inside = np.zeros((len(cloud), len(solids)), np.bool_)
    membership.membership_matrix(*flat(cloud), solids, inside)
    return _like(inside, points, boxes)


def voxelize(
    points: Any,
    voxel_size: Sequence[float],
    point_cloud_range: Sequence[float],
    max_num_points: int = 35,
    max_voxels: int = 20000,
) -> Any:
    """(V, max_num_points, C) voxels padded with 0, their (V, 3) z, y, x, and their point counts.

    Voxels are numbered by first appearance, and keep their first points. With either limit -1,
    it gives only (N, 3) z, y, x for the points, which are -1 outside the range.
    """
    grid = VoxelGrid.over(point_cloud_range, voxel_size)
    cloud = _rows(points, 3, "points").astype(np.float32, copy=False)
    limits = limit("max_num_points", max_num_points), limit("max_voxels", max_voxels)
    if DYNAMIC in limits:
        return _like(grid.cells(cloud), points)
    return tuple(_like(part, points) for part in grid.fill(cloud, *limits))


def _is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")  # nothing is a tensor before torch is imported
    return torch is not None and isinstance(value, torch.Tensor)


def _rows(value: Any, columns: int, what: str) -> np.ndarray:
    array = np.asarray(value.detach().cpu() if _is_tensor(value) else value)
    if array.shape == (0,):
        array = array.reshape(0, columns)
    if array.ndim != 2 or array.shape[1] < columns:
        raise ValueError(f"{what} must have the shape (N, {columns} or more), not {array.shape}.")
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _like(result: np.ndarray, *inputs: Any) -> Any:
    for value in inputs:
        if _is_tensor(value):
            return sys.modules["torch"].from_numpy(result).to(value.device)
    return result

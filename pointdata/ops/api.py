"""The public ops. Each gives back the kind of array that it was given: NumPy or torch."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdata.ops import box_pairs, membership
from pointdata.ops.devices import cuda_back_end
from pointdata.ops.geometry import COLLISION, IOU_3D, IOU_BEV
from pointdata.ops.layout import flat
from pointdata.ops.voxels import DYNAMIC, VoxelGrid, limit


def box_collision(a: Any, b: Any) -> Any:
    """(N, M) booleans: whether (N, 7) and (M, 7) boxes share any area when seen from above.

    Height is ignored. Boxes that only touch do not collide, nor does one without area.
    """
    return _pairs(COLLISION, a, b)


def iou_bev(a: Any, b: Any) -> Any:
    """(N, M): the intersection over the union of areas, seen from above. 0 without area.

    The result is float64 if an input is, and otherwise float32.
    """
    return _pairs(IOU_BEV, a, b)


def iou_3d(a: Any, b: Any) -> Any:
    """(N, M): as `iou_bev`, of volumes."""
    return _pairs(IOU_3D, a, b)


def points_in_boxes(points: Any, boxes: Any) -> Any:
    """(N, M) booleans: whether each of (N, 3) points is strictly inside each of (M, 7) boxes."""
    if _on_gpu(points, boxes):
        return cuda_back_end().points_in_boxes(
            _tensor(points, 3, "points"), _tensor(boxes, 7, "boxes")
        )
    cloud, solids = _rows(points, 3, "points"), _rows(boxes, 7, "boxes")
    inside = np.zeros((len(cloud), len(solids)), np.bool_)
    membership.membership_matrix(*flat(cloud), solids, inside)
    return _like(inside, points, boxes)


def _pairs(kind: int, a: Any, b: Any) -> Any:
    if _on_gpu(a, b):
        return cuda_back_end().box_pairs(kind, _tensor(a, 7, "boxes"), _tensor(b, 7, "boxes"))
    first, second = _rows(a, 7, "boxes"), _rows(b, 7, "boxes")
    dtype = np.bool_ if kind == COLLISION else np.promote_types(first.dtype, second.dtype)
    out = np.empty((len(first), len(second)), dtype)
    box_pairs.measure_pairs(kind, first, second, out)
    return _like(out, a, b)


def voxelize(
    points: Any,
    voxel_size: Sequence[float],
    point_cloud_range: Sequence[float],
    max_num_points: int = 35,
    max_voxels: int = 20000,
) -> Any:
    """(V, max_num_points, C) voxels padded with 0, their (V, 3) z, y, x, and their point counts.

    Voxels are numbered by first appearance, and keep their first points. With either limit -1,
    it gives only (N, 3) z, y, x for the points, which are -1 outside the range. It runs on the CPU.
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


def _on_gpu(a: Any, b: Any) -> bool:
    if not (getattr(a, "is_cuda", False) or getattr(b, "is_cuda", False)):
        return False
    devices = [str(getattr(value, "device", "cpu")) for value in (a, b)]
    if devices[0] != devices[1]:
        raise ValueError(f"The inputs are on {' and '.join(devices)}. Move them to one device.")
    return True


def _shaped(array: Any, columns: int, what: str) -> Any:
    if array.shape == (0,):
        return array.reshape(0, columns)
    if array.ndim != 2 or array.shape[1] < columns:
        raise ValueError(
            f"{what} must have the shape (N, {columns} or more), not {tuple(array.shape)}."
        )
    return array


def _tensor(value: Any, columns: int, what: str) -> Any:
    """Contiguous, and float32 unless it needs float64."""
    tensor = _shaped(value.detach(), columns, what)
    is_short = tensor.is_floating_point() and tensor.element_size() <= 4
    return (tensor.float() if is_short else tensor.double()).contiguous()


def _rows(value: Any, columns: int, what: str) -> np.ndarray:
    if _is_tensor(value):
        return _tensor(value, columns, what).cpu().numpy()
    array = _shaped(np.asarray(value), columns, what)
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _like(result: np.ndarray, *inputs: Any) -> Any:
    for value in inputs:
        if _is_tensor(value):
            return sys.modules["torch"].from_numpy(result).to(value.device)
    return result

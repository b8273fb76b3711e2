"""The ops in plain torch, as a user would write them: the yardstick of gpu.py."""

import torch

_SIGNS = ((1, 1), (1, -1), (-1, -1), (-1, 1))


def _local(points: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """(..., 2) positions in the coordinates of (..., 7) boxes."""
    dx, dy = (points - boxes[..., :2]).unbind(-1)
    cos, sin = boxes[..., 6].cos(), boxes[..., 6].sin()
    return torch.stack([dx * cos + dy * sin, dy * cos - dx * sin], -1)


def _corners(boxes: torch.Tensor) -> torch.Tensor:
    ahead, left = (boxes[:, None, 3:5] * boxes.new_tensor(_SIGNS) / 2).unbind(-1)
    cos, sin = boxes[:, 6:7].cos(), boxes[:, 6:7].sin()
    return boxes[:, None, :2] + torch.stack(
        [ahead * cos - left * sin, ahead * sin + left * cos], -1
    )


def _near_pairs(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, ...]:
    limit = (a[:, None, 3:5].norm(dim=-1) + b[:, 3:5].norm(dim=-1)) / 2
    return (torch.hypot(a[:, :1] - b[:, 0], a[:, 1:2] - b[:, 1]) < limit).nonzero(as_tuple=True)


def _reaches_into(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    corners, half = _local(_corners(b), a[:, None]), a[:, 3:5] / 2
    return ((corners.amin(1) < half) & (corners.amax(1) > -half)).all(-1)


def box_collision(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    i, j = _near_pairs(a, b)
    hits = a.new_zeros((len(a), len(b)), dtype=torch.bool)
    hits[i, j] = _reaches_into(a[i], b[j]) & _reaches_into(b[j], a[i])
    return hits


def _shared_area(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Cut b's edges where they cross a's sides, clamp them into a, and take the shoelace sum."""
    start, half = _local(_corners(b), a[:, None]), a[:, None, 3:5] / 2
    step = start.roll(-1, 1) - start
    cuts = torch.cat([(half - start) / step, (-half - start) / step, 0 * start[..., :1]], -1)
    cuts = cuts.nan_to_num(0).clamp(0, 1).sort(-1).values
    outline = (start[:, :, None] + cuts[..., None] * step[:, :, None]).flatten(1, 2)
    x, y = outline.clamp(-half, half).unbind(-1)
    return (x * y.roll(-1, 1) - y * x.roll(-1, 1)).sum(1).abs() / 2


def _iou(a: torch.Tensor, b: torch.Tensor, axes: int) -> torch.Tensor:
    i, j = _near_pairs(a, b)
    ious = a.new_zeros((len(a), len(b)))
    a, b = a[i], b[j]
    shared = _shared_area(a, b)
    if axes == 3:
        tops = torch.minimum(a[:, 2] + a[:, 5], b[:, 2] + b[:, 5])
        shared = shared * (tops - torch.maximum(a[:, 2], b[:, 2])).clamp(min=0)
    ious[i, j] = shared / (a[:, 3 : 3 + axes].prod(1) + b[:, 3 : 3 + axes].prod(1) - shared)
    return ious


def iou_bev(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return _iou(a, b, 2)


def iou_3d(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return _iou(a, b, 3)


def points_in_boxes(points: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    above = points[:, 2:3] - boxes[:, 2]
    is_over = (_local(points[:, None, :2], boxes).abs() < boxes[:, 3:5] / 2).all(-1)
    return is_over & (above > 0) & (above < boxes[:, 5])

"""CUDA's loops around the scalar geometry.

A thread keeps one column of the result, and so one box, whose sine it takes once. It fills every
`lanes`-th row of that column. Neighbouring threads write neighbouring addresses.
"""

import numpy as np
from numba import cuda

from pointdata.ops.geometry import (
    contains,
    footprint,
    heights,
    may_overlap,
    pair_measure,
    unturned,
)


@cuda.jit(device=True)
def _box(boxes: np.ndarray, i: int) -> tuple[float, ...]:
    """As a tuple, because the simulator's arrays cannot enter compiled functions."""
    row = boxes[i]
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6]


@cuda.jit
def box_pairs(a: np.ndarray, b: np.ndarray, out: np.ndarray, lanes: int, kind: int) -> None:
    lane, j = cuda.grid(1) // len(b), cuda.grid(1) % len(b)
    if lane < lanes:
        other, vertical = footprint(_box(b, j)), heights(_box(b, j))
        for i in range(lane, len(a), lanes):
            value = 0.0
            if may_overlap(unturned(_box(a, i)), other):
                value = pair_measure(
                    kind, footprint(_box(a, i)), other, heights(_box(a, i)), vertical
                )
            out[i, j] = value


@cuda.jit
def points_in_boxes(points: np.ndarray, boxes: np.ndarray, out: np.ndarray, lanes: int) -> None:
    lane, j = cuda.grid(1) // len(boxes), cuda.grid(1) % len(boxes)
    if lane < lanes:
        shape, vertical = footprint(_box(boxes, j)), heights(_box(boxes, j))
        for i in range(lane, len(points), lanes):
            x, y = np.float64(points[i, 0]), np.float64(points[i, 1])
            is_near = may_overlap((x, y, 0.0, 0.0, 1.0, 0.0), shape)
            out[i, j] = is_near and contains(shape, vertical, x, y, points[i, 2])

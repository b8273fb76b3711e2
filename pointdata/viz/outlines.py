"""Boxes as line segments."""

import numpy as np

from pointdata.ops.corners import box_corners

# Pairs of corners: the twelve edges, then a cross on the front face.
_EDGES = [
    *((0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4)),
    *((0, 4), (1, 5), (2, 6), (3, 7), (4, 6), (5, 7)),
]


def segments(boxes: np.ndarray) -> np.ndarray:
    """(N, 15, 2, 3). The last of each box runs from its middle out through its front."""
    corners = box_corners(np.ascontiguousarray(boxes))
    middle, front = corners.mean(axis=1), corners[:, 4:].mean(axis=1)
    heading = np.stack([middle, middle + 1.6 * (front - middle)], axis=1)
    return np.concatenate([corners[:, _EDGES], heading[:, None]], axis=1)

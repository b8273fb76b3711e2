"""The eight corners of boxes."""

import numpy as np

from pointdata.ops.geometry import footprint
from pointdata.ops.jit import short_kernel


@short_kernel
def box_corners(boxes: np.ndarray) -> np.ndarray:
    """(N, 8, 3) float64, in mmdet3d's order. By the signs of x, y and z in the box's own frame:

    ---, --+, -++, -+-, +--, +-+, +++, ++-
    """
    corners = np.empty((len(boxes), 8, 3))
    for k in range(len(boxes)):
        x, y, half_length, half_width, cos, sin = footprint(boxes[k])
        for c in range(8):
            ahead = half_length if c >= 4 else -half_length
            left = half_width if c % 4 >= 2 else -half_width
            corners[k, c, 0] = x + ahead * cos - left * sin
            corners[k, c, 1] = y + ahead * sin + left * cos
            corners[k, c, 2] = np.float64(boxes[k, 2]) + (boxes[k, 5] if 1 <= c % 4 <= 2 else 0.0)
    return corners

"""The scalar geometry of boxes, in float64. Every kernel is a loop around these functions."""

import math

import numpy as np

from pointdata.ops.jit import scalar

# A box seen from above: x, y, half length, half width, and the cosine and sine of its yaw.
Footprint = tuple[float, float, float, float, float, float]

# Metres. An overlap thinner than this is rounding noise between boxes that only touch.
TOUCHING = 1e-9


@scalar
def footprint(boxes: np.ndarray, i: int) -> Footprint:
    yaw = np.float64(boxes[i, 6])
    return (
        np.float64(boxes[i, 0]),
        np.float64(boxes[i, 1]),
        0.5 * np.float64(boxes[i, 3]),
        0.5 * np.float64(boxes[i, 4]),
        math.cos(yaw),
        math.sin(yaw),
    )


@scalar
def stored_footprint(table: np.ndarray, i: int) -> Footprint:
    return table[0, i], table[1, i], table[2, i], table[3, i], table[4, i], table[5, i]


@scalar
def store_footprint(table: np.ndarray, i: int, shape: Footprint) -> None:
    table[0, i], table[1, i], table[2, i], table[3, i], table[4, i], table[5, i] = shape


@scalar
def footprint_table(boxes: np.ndarray) -> np.ndarray:
    """(6, N) footprints, so that a loop over pairs takes no sine or cosine."""
    table = np.empty((6, len(boxes)))
    for i in range(len(boxes)):
        store_footprint(table, i, footprint(boxes, i))
    return table


@scalar
def reach(shape: Footprint) -> tuple[float, float]:
    """How far a footprint extends from its centre along x and along y."""
    _, _, half_length, half_width, cos, sin = shape
    return (
        half_length * abs(cos) + half_width * abs(sin),
        half_length * abs(sin) + half_width * abs(cos),
    )


@scalar
def to_local(shape: Footprint, x: float, y: float) -> tuple[float, float]:
    """A position as distances ahead of and to the left of a footprint's centre."""
    dx, dy = x - shape[0], y - shape[1]
    return dx * shape[4] + dy * shape[5], dy * shape[4] - dx * shape[5]


@scalar
def seen_from(frame: Footprint, shape: Footprint) -> Footprint:
    """`shape` in the coordinates of `frame`."""
    x, y = to_local(frame, shape[0], shape[1])
    cos = shape[4] * frame[4] + shape[5] * frame[5]
    sin = shape[5] * frame[4] - shape[4] * frame[5]
    return x, y, shape[2], shape[3], cos, sin


@scalar
def may_overlap(a: Footprint, b: Footprint) -> bool:
    """The cheap test: false for most pairs that are apart, never for one that overlaps."""
    dx, dy = a[0] - b[0], a[1] - b[1]
    limit = a[2] + a[3] + b[2] + b[3]
    return dx * dx + dy * dy < limit * limit


@scalar
def _overlap_along_own_axes(a: Footprint, b: Footprint) -> bool:
    other = seen_from(a, b)
    reach_x, reach_y = reach(other)
    return (
        a[2] > 0
        and a[3] > 0
        and abs(other[0]) < a[2] + reach_x - TOUCHING
        and abs(other[1]) < a[3] + reach_y - TOUCHING
    )


@scalar
def overlap(a: Footprint, b: Footprint) -> bool:
    """Whether two footprints share any area: no axis of either separates them."""
    return may_overlap(a, b) and _overlap_along_own_axes(a, b) and _overlap_along_own_axes(b, a)


@scalar
def contains(shape: Footprint, bottom: float, height: float, x: float, y: float, z: float) -> bool:
    """Whether a point is strictly inside all six faces."""
    ahead, left = to_local(shape, x, y)
    above = float(np.float64(z) - bottom)
    return (abs(ahead) < shape[2]) & (abs(left) < shape[3]) & (above > 0) & (above < height)


@scalar
def wrap_angle(angle: float) -> float:
    """The same direction in [-pi, pi)."""
    return angle - np.floor(angle / (2 * math.pi) + 0.5) * (2 * math.pi)

"""The scalar geometry of boxes, in float64. Every kernel is a loop around these functions."""

import math

import numpy as np

from pointdata.ops.jit import scalar

Box = np.ndarray | tuple[float, ...]  # a row of seven numbers or more

# A box seen from above: x, y, half length, half width, and the cosine and sine of its yaw.
Footprint = tuple[float, float, float, float, float, float]
Heights = tuple[float, float]  # the bottom's z, and the height

COLLISION, IOU_BEV, IOU_3D = range(3)  # what `pair_measure` can give

# Metres. An overlap thinner than this is rounding noise between boxes that only touch.
TOUCHING = 1e-9


@scalar
def unturned(box: Box) -> Footprint:
    """A footprint without its yaw: all that `may_overlap` needs, and no sine to pay for."""
    half_length, half_width = 0.5 * np.float64(box[3]), 0.5 * np.float64(box[4])
    return np.float64(box[0]), np.float64(box[1]), half_length, half_width, 1.0, 0.0


@scalar
def footprint(box: Box) -> Footprint:
    x, y, half_length, half_width, _, _ = unturned(box)
    yaw = np.float64(box[6])
    return x, y, half_length, half_width, math.cos(yaw), math.sin(yaw)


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
        store_footprint(table, i, footprint(boxes[i]))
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
def _mean_in_band(start: float, stop: float, limit: float) -> float:
    """The mean of a value that runs evenly from `start` to `stop`, held within ±`limit`."""
    low, high = min(start, stop), max(start, stop)
    held_low, held_high = min(max(low, -limit), limit), min(max(high, -limit), limit)
    if held_low == held_high:
        return held_low
    within = (held_high - held_low) * 0.5 * (held_high + held_low)
    return (within + limit * (high - held_high) - limit * (held_low - low)) / (high - low)


@scalar
def _area_under_edge(frame: Footprint, x0: float, y0: float, x1: float, y1: float) -> float:
    """The integral of y along x over an edge, both held within the rectangle of `frame`."""
    start, stop = min(max(x0, -frame[2]), frame[2]), min(max(x1, -frame[2]), frame[2])
    if start == stop:
        return 0.0
    y_start = y0 + (y1 - y0) * ((start - x0) / (x1 - x0))
    y_stop = y0 + (y1 - y0) * ((stop - x0) / (x1 - x0))
    return (stop - start) * _mean_in_band(y_start, y_stop, frame[3])


@scalar
def shared_area(a: Footprint, b: Footprint) -> float:
    """The area of b within a, by an integral around b's outline in a's own coordinates.

    Unlike polygon clipping, this is continuous in its inputs, so that equal, parallel and
    touching edges are no special cases, and it needs no list of vertices.
    """
    if not overlap(a, b):
        return 0.0
    x, y, half_length, half_width, cos, sin = seen_from(a, b)
    ahead_x, ahead_y = half_length * cos, half_length * sin
    left_x, left_y = -half_width * sin, half_width * cos
    x0, y0 = x + ahead_x + left_x, y + ahead_y + left_y
    x1, y1 = x + ahead_x - left_x, y + ahead_y - left_y
    x2, y2 = x - ahead_x - left_x, y - ahead_y - left_y
    x3, y3 = x - ahead_x + left_x, y - ahead_y + left_y
    area = _area_under_edge(a, x0, y0, x1, y1) + _area_under_edge(a, x1, y1, x2, y2)
    return abs(area + _area_under_edge(a, x2, y2, x3, y3) + _area_under_edge(a, x3, y3, x0, y0))


@scalar
def pair_measure(
    kind: int, a: Footprint, b: Footprint, heights_a: Heights, heights_b: Heights
) -> float:
    """1 or 0 for COLLISION; otherwise the intersection over the union, which is 0 without size."""
    if kind == COLLISION:
        return 1.0 if overlap(a, b) else 0.0
    shared, size_a, size_b = shared_area(a, b), 4 * a[2] * a[3], 4 * b[2] * b[3]
    if kind == IOU_3D:
        rise = heights_b[0] - heights_a[0]
        shared *= min(heights_a[1], rise + heights_b[1]) - max(0.0, rise)
        size_a, size_b = size_a * heights_a[1], size_b * heights_b[1]
    ratio = shared / (size_a + size_b - shared) if shared > 0 else 0.0
    return 1.0 if ratio > 1 - 1e-10 else ratio if ratio > 0 else 0.0  # NaN gives 0


@scalar
def heights(box: Box) -> Heights:
    return np.float64(box[2]), np.float64(box[5])


@scalar
def contains(shape: Footprint, vertical: Heights, x: float, y: float, z: float) -> bool:
    """Whether a point is strictly inside all six faces."""
    ahead, left = to_local(shape, x, y)
    above = float(np.float64(z) - vertical[0])
    return (abs(ahead) < shape[2]) & (abs(left) < shape[3]) & (above > 0) & (above < vertical[1])


@scalar
def wrap_angle(angle: float) -> float:
    """The same direction in [-pi, pi)."""
    return angle - np.floor(angle / (2 * math.pi) + 0.5) * (2 * math.pi)

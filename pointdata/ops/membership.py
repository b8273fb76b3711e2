"""Which points lie in which boxes.

Boxes are taken 64 at a time. The x and the y axis are each cut into strips, and a strip holds
one bit for each box that reaches into it. The AND of a point's two strips leaves the few boxes
that are worth the exact test, and for most points none.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pointdata.ops.geometry import contains, footprint_table, heights, reach, stored_footprint
from pointdata.ops.jit import kernel, scalar
from pointdata.ops.layout import Columns, position

GROUP = 64
_STRIPS = 512
_LIMIT = 1e30  # keeps the strips' arithmetic within float32


@scalar
def _strip(value: np.float32, origin: np.float32, per_metre: np.float32) -> np.uint32:
    """Never decreases as `value` grows, so rounding cannot put a point outside its box's strips."""
    position = (value - origin) * per_metre
    position = position if position > np.float32(0) else np.float32(0)  # NaN too
    position = position if position < np.float32(_STRIPS - 1) else np.float32(_STRIPS - 1)
    return np.uint32(np.int32(position))


@scalar
def _strips(shapes: np.ndarray, axis: int) -> tuple[np.ndarray, np.float32, np.float32]:
    low, high = _LIMIT, -_LIMIT
    for k in range(shapes.shape[1]):
        extent = reach(stored_footprint(shapes, k))[axis]
        if abs(shapes[axis, k]) + abs(extent) < _LIMIT:
            low, high = min(low, shapes[axis, k] - extent), max(high, shapes[axis, k] + extent)
    # The margin keeps the two outermost strips, which take all far points, empty.
    span = max(high - low, 16.0)
    origin, per_metre = np.float32(low - 0.01 * span), np.float32(_STRIPS / (1.02 * span))
    strips = np.zeros(_STRIPS, np.uint64)
    for k in range(shapes.shape[1]):
        extent = reach(stored_footprint(shapes, k))[axis]
        if not math.isnan(shapes[axis, k] + extent):
            first = _strip(np.float32(shapes[axis, k] - extent), origin, per_metre)
            last = _strip(np.float32(shapes[axis, k] + extent), origin, per_metre)
            for strip in range(first, last + 1):
                strips[strip] |= np.uint64(1) << np.uint64(k)
    return strips, origin, per_metre


@scalar
def members(
    values: np.ndarray, columns: Columns, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For up to 64 boxes: the points that are in any, in order, and for each a bit per box."""
    shapes = footprint_table(boxes)
    along_x, origin_x, per_metre_x = _strips(shapes, 0)
    along_y, origin_y, per_metre_y = _strips(shapes, 1)
    count = len(values) // len(columns)
    cells = np.empty(count, np.uint32)
    for i in range(count):
        x, y, _ = position(values, columns, i)
        strip_x = _strip(np.float32(x), origin_x, per_metre_x)
        cells[i] = strip_x << np.uint32(16) | _strip(np.float32(y), origin_y, per_metre_y)
    indices, bits = np.empty(count, np.uint32), np.empty(count, np.uint64)
    near = np.uint64(0)
    for i in range(count):
        candidates = along_x[cells[i] >> np.uint32(16)] & along_y[cells[i] & np.uint32(0xFFFF)]
        if candidates:
            indices[near], bits[near] = i, candidates
            near += np.uint64(1)
    found = np.uint64(0)
    for n in range(near):
        index, candidates, inside = indices[n], bits[n], np.uint64(0)
        x, y, z = position(values, columns, index)
        while candidates:
            k = trailing_zeros(candidates)
            is_in = contains(stored_footprint(shapes, k), heights(boxes[k]), x, y, z)
            inside |= np.uint64(is_in) << k
            candidates &= candidates - np.uint64(1)
        indices[found], bits[found] = index, inside
        found += np.uint64(inside != 0)
    return indices[:found], bits[:found]


@kernel
def membership_matrix(
    values: np.ndarray, columns: Columns, boxes: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[point, box]`, which starts as all false."""
    for first in range(0, len(boxes), GROUP):
        indices, bits = members(values, columns, boxes[first : first + GROUP])
        for n in range(len(indices)):
            remaining = bits[n]
            while remaining:
                out[indices[n], first + np.int64(trailing_zeros(remaining))] = True
                remaining &= remaining - np.uint64(1)


@scalar
def count_members(values: np.ndarray, columns: Columns, boxes: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(boxes), np.int64)
    for first in range(0, len(boxes), GROUP):
        for remaining in members(values, columns, boxes[first : first + GROUP])[1]:
            while remaining:
                counts[first + np.int64(trailing_zeros(remaining))] += 1
                remaining &= remaining - np.uint64(1)
    return counts


@kernel
def count_points_in(values: np.ndarray, columns: Columns, boxes: np.ndarray) -> np.ndarray:
    return count_members(values, columns, boxes)


@kernel
def cut_objects(
    values: np.ndarray, columns: Columns, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each box's points relative to its bottom centre, box after box, and how many each has."""
    counts = np.zeros(len(boxes), np.int64)
    groups = [members(values, columns, boxes[i : i + GROUP]) for i in range(0, len(boxes), GROUP)]
    total = 0
    for k in range(len(boxes)):
        for bits in groups[k // GROUP][1]:
            counts[k] += np.int64((bits >> np.uint64(k % GROUP)) & np.uint64(1))
        total += counts[k]
    cut = np.empty((total, len(columns)), np.float32)
    row = 0
    for k in range(len(boxes)):
        indices, bits = groups[k // GROUP]
        for n in range(len(indices)):
            if (bits[n] >> np.uint64(k % GROUP)) & np.uint64(1):
                for column in range(len(columns)):
                    cut[row, column] = values[indices[n] * len(columns) + column]
                for axis in range(3):
                    cut[row, axis] -= boxes[k, axis]
                row += 1
    return cut, counts

"""Turning and shifting each object of a scene by itself."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pointdata.ops.box_sets import stack
from pointdata.ops.geometry import footprint_table, overlap, store_footprint, stored_footprint
from pointdata.ops.jit import kernel, scalar
from pointdata.ops.layout import Columns
from pointdata.ops.membership import GROUP, members
from pointdata.ops.random import random_normal, random_uniform

# The deviations of the shift along x, y and z; the least and the greatest angle.
Spread = tuple[float, float, float, float, float]


@scalar
def attempt(seed: int, number: int, spread: Spread) -> tuple[float, float, float, float]:
    """The shift and the angle of one try. Box i's tries are numbered from i * tries."""
    n = 7 * number
    return (
        spread[0] * random_normal(seed, n),
        spread[1] * random_normal(seed, n + 2),
        spread[2] * random_normal(seed, n + 4),
        spread[3] + (spread[4] - spread[3]) * random_uniform(seed, n + 6),
    )


@scalar
def _free_moves(
    boxes: np.ndarray, obstacles: np.ndarray, spread: Spread, tries: int, seed: int
) -> np.ndarray:
    """For each box in turn, its first try that hits no other box where that now stands."""
    shapes = footprint_table(stack(boxes, obstacles))
    moves = np.zeros((len(boxes), 4))
    for i in range(len(boxes)):
        x, y, half_length, half_width, _, _ = stored_footprint(shapes, i)
        for number in range(i * tries, (i + 1) * tries):
            dx, dy, dz, angle = attempt(seed, number, spread)
            yaw = boxes[i, 6] + angle
            shape = (x + dx, y + dy, half_length, half_width, math.cos(yaw), math.sin(yaw))
            for j in range(shapes.shape[1]):
                if j != i and overlap(shape, stored_footprint(shapes, j)):
                    break
            else:
                store_footprint(shapes, i, shape)
                moves[i, 0], moves[i, 1], moves[i, 2], moves[i, 3] = dx, dy, dz, angle
                break
    return moves


@kernel
def jitter_objects(
    values: np.ndarray,
    columns: Columns,
    boxes: np.ndarray,
    obstacles: np.ndarray,
    spread: Spread,
    tries: int,
    seed: int,
) -> np.ndarray:
    """Move boxes and their points in place, and give each box's (dx, dy, dz, angle).

    A point in two boxes follows the first.
    """
    moves = _free_moves(boxes, obstacles, spread, tries, seed)
    turns = np.empty((len(boxes), 2))
    for k in range(len(boxes)):
        turns[k, 0], turns[k, 1] = math.cos(moves[k, 3]), math.sin(moves[k, 3])
    points = values.reshape(-1, len(columns))
    moved = np.zeros(len(points), np.bool_)
    for first in range(0, len(boxes), GROUP):
        indices, bits = members(values, columns, boxes[first : first + GROUP])
        for n in range(len(indices)):
            i, k = indices[n], first + int(np.int64(trailing_zeros(bits[n])))
            if not moved[i]:
                moved[i] = True
                x, y = (
                    np.float64(points[i, 0]) - boxes[k, 0],
                    np.float64(points[i, 1]) - boxes[k, 1],
                )
                points[i, 0] = x * turns[k, 0] - y * turns[k, 1] + boxes[k, 0] + moves[k, 0]
                points[i, 1] = x * turns[k, 1] + y * turns[k, 0] + boxes[k, 1] + moves[k, 1]
                points[i, 2] += moves[k, 2]
    for k in range(len(boxes)):
        for axis in range(3):
            boxes[k, axis] += moves[k, axis]
        boxes[k, 6] += moves[k, 3]
        if boxes.shape[1] >= 9:
            x, y = boxes[k, 7], boxes[k, 8]
            boxes[k, 7] = x * turns[k, 0] - y * turns[k, 1]
            boxes[k, 8] = x * turns[k, 1] + y * turns[k, 0]
    return moves

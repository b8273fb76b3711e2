"""Passes that check, drop or reorder the rows of an (N, C) float32 cloud."""

import numpy as np

from pointdata.ops.jit import kernel, short_kernel
from pointdata.ops.layout import Columns, as_rows, copy_kept, flat, position
from pointdata.ops.random import random_below

# glibc hands freed blocks back to the system, so that each new cloud is paid for in page
# faults, until it has seen a larger block freed (mallopt(3), M_MMAP_THRESHOLD). Show it one.
np.empty(31 << 20, np.uint8)


def finite_rows(points: np.ndarray) -> np.ndarray:
    """The cloud without the rows that hold a NaN or an infinity; itself if it has none."""
    if _all_finite(points.reshape(-1)):
        return points
    return points[np.isfinite(points).all(axis=1)]


def crop(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The points strictly within float32 bounds: x, y, z minima, then maxima."""
    out = np.empty_like(points)
    return out[: _crop(*flat(points), bounds, as_rows(points), as_rows(out))]


def shuffle(points: np.ndarray, seed: int) -> np.ndarray:
    """The points in a uniformly random order, which depends only on `seed` and their number."""
    out = np.empty_like(points)
    _shuffle(as_rows(points), seed, as_rows(out))
    return out


def shuffle_order(count: int, seed: int) -> np.ndarray:
    """The order that `shuffle` gives to `count` points."""
    order = np.empty(count, np.int64)
    _shuffle(np.arange(count, dtype=np.int64), seed, order)
    return order


@short_kernel
def _all_finite(values: np.ndarray) -> bool:
    finite = True
    for i in range(len(values)):
        finite &= values[i] - values[i] == 0
    return finite


@kernel
def _crop(
    values: np.ndarray, columns: Columns, bounds: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> int:
    x0, y0, z0, x1, y1, z1 = bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]
    keep = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        x, y, z = position(values, columns, i)
        keep[i] = (x > x0) & (x < x1) & (y > y0) & (y < y1) & (z > z0) & (z < z1)
    return copy_kept(rows, keep, out)


@kernel
def _shuffle(rows: np.ndarray, seed: int, out: np.ndarray) -> None:
    """Fisher and Yates's shuffle, inside out. Drawing first lets the draws be vectorised."""
    places = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        places[i] = random_below(seed, i, i + 1)
    for i in range(len(rows)):
        out[i] = out[places[i]]
        out[places[i]] = rows[i]

"""Passes that check, drop or reorder the rows of an (N, C) float32 cloud."""

from functools import cache

import numpy as np

from pointdata.ops.jit import kernel, short_kernel
from pointdata.ops.random import random_below

# glibc hands freed blocks back to the system, so that each new cloud is paid for in page
# faults, until it has seen a larger block freed (mallopt(3), M_MMAP_THRESHOLD). Show it one.
np.empty(31 << 20, np.uint8)


@cache
def _row_type(width: int) -> np.dtype:
    return np.dtype([(name, np.float32) for name in ["x", "y", "z", *map(str, range(3, width))]])


def as_rows(points: np.ndarray) -> np.ndarray:
    """A cloud as one record a point, which a kernel copies in one move instead of C."""
    return np.frombuffer(points, _row_type(points.shape[1]))


def finite_rows(points: np.ndarray) -> np.ndarray:
    """The cloud without the rows that hold a NaN or an infinity; itself if it has none."""
    if _all_finite(points.reshape(-1)):
        return points
    return points[np.isfinite(points).all(axis=1)]


def crop(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The points strictly within float32 bounds: x, y, z minima, then maxima."""
    out = np.empty_like(points)
    return out[: _crop(as_rows(points), bounds, as_rows(out))]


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
def _crop(rows: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> np.uint64:
    x0, y0, z0, x1, y1, z1 = bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]
    kept = np.uint64(0)
    for i in range(len(rows)):
        x, y, z = rows[i].x, rows[i].y, rows[i].z
        out[kept] = rows[i]  # overwritten unless kept, which needs no branch
        kept += np.uint64((x > x0) & (x < x1) & (y > y0) & (y < y1) & (z > z0) & (z < z1))
    return kept


@kernel
def _shuffle(rows: np.ndarray, seed: int, out: np.ndarray) -> None:
    """Fisher and Yates's shuffle, inside out. Drawing first lets the draws be vectorised."""
    places = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        places[i] = random_below(seed, i, i + 1)
    for i in range(len(rows)):
        out[i] = out[places[i]]
        out[places[i]] = rows[i]

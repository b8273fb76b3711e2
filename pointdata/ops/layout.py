"""Two views of an (N, C) cloud in which kernels know C when they are compiled."""

import math
from functools import cache

import numpy as np

from pointdata.ops.jit import scalar

# A NaN for each column. The length of a tuple is part of its type, and so a constant.
Columns = tuple[float, ...]


def flat(points: np.ndarray) -> tuple[np.ndarray, Columns]:
    """For arithmetic on many points at once."""
    return points.reshape(-1), (math.nan,) * points.shape[1]


@scalar
def position(values: np.ndarray, columns: Columns, i: int) -> tuple[float, float, float]:
    """x, y and z of point i of a `flat` cloud.

    All columns are read for x, in a test that never holds. LLVM vectorises a loop over
    whole rows with plain loads, and one that skips a column with gathers, four times slower.
    """
    start = i * len(columns)
    x = values[start]
    for column in range(2, len(columns)):
        x = np.float32(0) if values[start + column] == np.float32(columns[0]) else x
    return x, values[start + 1], values[start + 2]


@cache
def _row_type(width: int) -> np.dtype:
    return np.dtype([(name, np.float32) for name in ["x", "y", "z", *map(str, range(3, width))]])


def as_rows(points: np.ndarray) -> np.ndarray:
    """For copying points: each is one record, which takes one move instead of C."""
    return np.frombuffer(points, _row_type(points.shape[1]))


@scalar
def copy_kept(rows: np.ndarray, keep: np.ndarray, out: np.ndarray) -> int:
    """Copy the rows to keep to the front of `out`, which has room for all, and count them."""
    count = np.uint64(0)
    for i in range(len(rows)):
        out[count] = rows[i]  # overwritten unless kept, which needs no branch
        count += np.uint64(keep[i])
    return int(np.int64(count))

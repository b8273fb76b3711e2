"""Merging a key frame's scan with earlier sweeps."""

from collections.abc import Sequence

import numpy as np

from pointdata.ops.jit import kernel

LAG_COLUMN = 4
CLOSE = 1.0  # metres along x and y within which a sweep's points are the car itself

Sweep = tuple[np.ndarray, np.ndarray, float]  # its points, its matrix to the key frame, its lag
_IDENTITY = np.eye(4)


def merge_sweeps(
    key: np.ndarray,
    sweeps: Sequence[Sweep],
    columns: Sequence[int],
    remove_close: bool,
    padding: int,
) -> np.ndarray:
    """The key frame's points, then each sweep's, with the time lag in place of column 4.

    With no sweeps, `padding` copies of the key frame stand in for them.
    """
    sweeps = sweeps or [(key, _IDENTITY, 0.0)] * padding
    out = np.empty(
        (len(key) + sum(len(points) for points, _, _ in sweeps), len(columns)), np.float32
    )
    count = _append(key, _IDENTITY, 0.0, 0.0, tuple(columns), out.reshape(-1))
    for points, matrix, lag in sweeps:
        count += _append(
            points, matrix, lag, CLOSE * remove_close, tuple(columns), out[count:].reshape(-1)
        )
    return out[:count]


@kernel
def _append(
    points: np.ndarray,
    matrix: np.ndarray,
    lag: float,
    close: float,
    columns: tuple[int, ...],
    out: np.ndarray,
) -> int:
    xx, xy, xz, dx = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[0, 3]
    yx, yy, yz, dy = matrix[1, 0], matrix[1, 1], matrix[1, 2], matrix[1, 3]
    zx, zy, zz, dz = matrix[2, 0], matrix[2, 1], matrix[2, 2], matrix[2, 3]
    start, width = np.uint64(0), np.uint64(len(columns))
    for i in range(len(points)):
        x, y, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        out[start] = xx * x + xy * y + xz * z + dx
        out[start + np.uint64(1)] = yx * x + yy * y + yz * z + dy
        out[start + np.uint64(2)] = zx * x + zy * y + zz * z + dz
        for place in range(3, len(columns)):
            column = np.uint64(columns[place])
            out[start + np.uint64(place)] = (
                np.float32(lag) if column == LAG_COLUMN else points[i, column]
            )
        start += width * np.uint64((abs(x) >= close) | (abs(y) >= close))  # or it is overwritten
    return int(np.int64(start // width))

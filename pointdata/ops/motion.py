"""Mirroring, turning, scaling and shifting whole scenes, in place."""

import math
from collections.abc import Sequence

import numpy as np

from pointdata.ops.geometry import wrap_angle
from pointdata.ops.jit import kernel, scalar, short_kernel
from pointdata.ops.layout import Columns, flat

# In the order applied: the factor on y (1, or -1 to mirror); the angle about z, its cosine and
# its sine; the scale; the shift along x, y and z. A plain tuple is the cheapest to pass.
Motion = tuple[float, float, float, float, float, float, float, float]

FLIPS: dict[str, Motion] = {
    "horizontal": (-1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0),
    "vertical": (-1.0, math.pi, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0),
}


def similarity(
    angle: float = 0.0, scale: float = 1.0, shift: Sequence[float] = (0, 0, 0)
) -> Motion:
    """Turn counter-clockwise about z, then scale about the origin, then shift."""
    x, y, z = map(float, shift)
    return 1.0, float(angle), math.cos(angle), math.sin(angle), float(scale), x, y, z


def combined(motions: Sequence[Motion]) -> Motion:
    """One motion that does what these do in turn."""
    mirror, angle, scale, shift = 1.0, 0.0, 1.0, np.array([0.0, 0, 0, 1])
    for motion in motions:
        mirror, angle, scale = mirror * motion[0], motion[0] * angle + motion[1], scale * motion[4]
        shift = motion_matrix(motion) @ shift
    return mirror, *similarity(angle, scale, shift[:3].tolist())[1:]


def rotation_matrix(angle: float) -> np.ndarray:
    """The turn about z as mmdet3d records it: a row vector times this matrix."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array((cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0), np.float32).reshape(3, 3)


def motion_matrix(motion: Motion) -> np.ndarray:
    """The 4 x 4 matrix that moves column vectors."""
    xx, xy, yx, yy = _ground_map.py_func(motion)  # type: ignore[attr-defined]
    scale, dx, dy, dz = motion[4:]
    return np.array([[xx, xy, 0, dx], [yx, yy, 0, dy], [0, 0, scale, dz], [0, 0, 0, 1]])


@scalar
def _ground_map(motion: Motion) -> tuple[float, float, float, float]:
    """The 2 x 2 matrix that acts on x and y, row by row."""
    mirror, _, cos, sin, scale = motion[:5]
    return scale * cos, -scale * sin * mirror, scale * sin, scale * cos * mirror


def move_points(points: np.ndarray, motion: Motion) -> None:
    _move_points(*flat(points), motion)


@kernel
def _move_points(values: np.ndarray, columns: Columns, motion: Motion) -> None:
    a, b, c, d = _ground_map(motion)
    xx, xy, yx, yy = np.float32(a), np.float32(b), np.float32(c), np.float32(d)
    scale, one = np.float32(motion[4]), np.float32(abs(motion[0]))
    dx, dy, dz = np.float32(motion[5]), np.float32(motion[6]), np.float32(motion[7])
    for i in range(len(values) // len(columns)):
        start = i * len(columns)
        x, y, z = values[start], values[start + 1], values[start + 2]
        values[start] = xx * x + xy * y + dx
        values[start + 1] = yx * x + yy * y + dy
        values[start + 2] = scale * z + dz
        for column in range(3, len(columns)):
            values[start + column] *= one  # whole rows are vectorised: see layout.position


@short_kernel
def move_boxes(boxes: np.ndarray, motion: Motion) -> None:
    """Columns 7 and 8, where both exist, are a velocity: it is turned and scaled."""
    mirror, angle, _, _, scale, dx, dy, dz = motion
    xx, xy, yx, yy = _ground_map(motion)
    for i in range(len(boxes)):
        x, y = boxes[i, 0], boxes[i, 1]
        boxes[i, 0], boxes[i, 1] = xx * x + xy * y + dx, yx * x + yy * y + dy
        boxes[i, 2] = scale * boxes[i, 2] + dz
        for size in range(3, 6):
            boxes[i, size] *= scale
        boxes[i, 6] = mirror * boxes[i, 6] + angle
        if boxes.shape[1] >= 9:
            x, y = boxes[i, 7], boxes[i, 8]
            boxes[i, 7], boxes[i, 8] = xx * x + xy * y, yx * x + yy * y


@short_kernel
def move_plane(plane: np.ndarray, motion: Motion) -> None:
    """`plane` is (a, b, c, d) with a x + b y + c z + d = 0. Its normal keeps its length."""
    scale, dx, dy, dz = motion[4:]
    xx, xy, yx, yy = _ground_map(motion)
    a, b = (xx * plane[0] + xy * plane[1]) / scale, (yx * plane[0] + yy * plane[1]) / scale
    plane[0], plane[1] = a, b
    plane[3] = scale * plane[3] - a * dx - b * dy - plane[2] * dz


@short_kernel
def wrap_yaws(boxes: np.ndarray) -> None:
    for i in range(len(boxes)):
        boxes[i, 6] = wrap_angle(np.float64(boxes[i, 6]))

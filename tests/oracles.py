"""Answers that share no code with the package."""

import numpy as np
from shapely import affinity, box


def polygon(row):
    x, y, _, length, width, _, yaw = map(float, row[:7])
    upright = box(-length / 2, -width / 2, length / 2, width / 2)
    return affinity.translate(affinity.rotate(upright, yaw, (0, 0), use_radians=True), x, y)


def shared_areas(a, b):
    others = [polygon(row) for row in b]
    areas = [[polygon(row).intersection(other).area for other in others] for row in a]
    return np.reshape(areas, (len(a), len(b)))


def depth_inside(points, boxes):
    """(N, M): how far each point is from the nearest face of each box; negative outside."""
    points, boxes = np.asarray(points, float), np.asarray(boxes, float)
    offset = points[:, None, :3] - boxes[:, :3]
    level = (offset[..., 0] + 1j * offset[..., 1]) * np.exp(-1j * boxes[:, 6])
    local = np.stack([level.real, level.imag, offset[..., 2] - boxes[:, 5] / 2], axis=-1)
    return (boxes[:, 3:6] / 2 - abs(local)).min(axis=-1)


def inside(points, boxes):
    return depth_inside(points, boxes) > 0


def random_boxes(rng, count, spread=10.0, dtype=np.float32):
    low, high = [-spread, -spread, -2, 0.3, 0.3, 0.5, -7], [spread, spread, 0, 6, 3, 3, 7]
    return rng.uniform(low, high, (count, 7)).astype(dtype)


def assert_same(ours, theirs, where="", tolerance=1e-4):
    """Nested containers with the same keys, and numbers that agree to float32 rounding."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), where
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{where}.{key}", tolerance)
    elif isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs), where
        assert len(ours) == len(theirs), where
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{position}]", tolerance)
    elif isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, tolerance / 10, tolerance, err_msg=where)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=where)
    elif isinstance(theirs, float | np.floating):
        assert isinstance(ours, float | np.floating), where
        np.testing.assert_allclose(ours, theirs, tolerance / 10, tolerance, err_msg=where)
    else:
        assert ours == theirs, where

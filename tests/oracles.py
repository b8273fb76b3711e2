"""Answers that share no code with the package."""

import numpy as np


def polygon(row):
    from shapely import affinity, box  # here, as a bare GPU machine lacks it

    x, y, _, length, width, _, yaw = map(float, row[:7])
    upright = box(-length / 2, -width / 2, length / 2, width / 2)
    return affinity.translate(affinity.rotate(upright, yaw, (0, 0), use_radians=True), x, y)


def shared_areas(a, b):
    others = [polygon(row) for row in b]
    areas = [
        [polygon(row).intersection(other, grid_size=1e-11).area for other in others] for row in a
    ]
    return np.reshape(areas, (len(a), len(b)))


def ious(a, b):
    """By shapely: of areas, and of volumes."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    area = shared_areas(a, b)
    tops = np.minimum.outer(a[:, 2] + a[:, 5], b[:, 2] + b[:, 5])
    volume = area * np.maximum(tops - np.maximum.outer(a[:, 2], b[:, 2]), 0)
    results = []
    for common, sizes in ((area, slice(3, 5)), (volume, slice(3, 6))):
        union = np.add.outer(a[:, sizes].prod(axis=1), b[:, sizes].prod(axis=1)) - common
        results.append(np.divide(common, union, out=np.zeros_like(common), where=common > 0))
    return results


def hard_boxes(yaw, offset=0.0):
    """A car, and boxes that are identical, nested, touching, turned, thin or without size."""
    ahead_left_length_width_turn = [
        *([0, 0, 4, 2, turn] for turn in (0, 0, np.pi / 2, np.pi, 1e-7, -1e-4)),
        *([0, 0, 1, 0.5, 0.3], [1, 0, 4, 2, 0], [1, 0.5, 2, 1, 0]),
        *([4, 0, 4, 2, 0], [0, 2, 4, 2, 0], [4, 2, 4, 2, 0], [3, 0, 4, 2, np.pi / 2]),
        *([0, 1.999, 4, 2, 1e-5], [0, 2.001, 4, 2, 1e-5], [0, 0, 9, 1e-3, 0.7], [0, 0, 1e-3, 9, 0]),
        *([0, 0, 0, 0, 0], [0, 0, 4, 0, 0]),
    ]
    ahead, left, length, width, turn = np.transpose(ahead_left_length_width_turn)
    centre = (ahead + 1j * left) * np.exp(1j * yaw) + offset * (1 + 0.5j)
    z, height = np.resize([-1, -1, -0.5, 0.5], len(turn)), np.full(len(turn), 1.5)
    return np.stack([centre.real, centre.imag, z, length, width, height, yaw + turn], axis=1)


def assert_like_shapely(boxes, collisions, bev, volume):
    """Results for all pairs of `boxes`. shapely itself is thrown by shared edges unless the
    boxes are near the origin and snapped to a grid."""
    near = np.asarray(boxes, float) - [*boxes[0, :2], *[0] * (boxes.shape[1] - 2)]
    expected_bev, expected_volume = ious(near, near)
    np.testing.assert_allclose(bev, expected_bev, atol=1e-5)
    np.testing.assert_allclose(volume, expected_volume, atol=1e-5)
    assert collisions[expected_bev > 1e-7].all()
    assert not collisions[expected_bev == 0].any()
    assert (np.diagonal(bev) == (boxes[:, 3] * boxes[:, 4] > 0)).all()
    assert (np.diagonal(volume) == np.diagonal(bev)).all()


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

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pointdata.ops import rows


@given(st.integers(0, 300), st.sampled_from([3, 4, 5]), st.integers(0, 2**63 - 1))
def test_crop_and_shuffle_agree_with_numpy(count, width, seed):
    points = np.random.default_rng(seed).integers(-4, 5, (count, width)).astype(np.float32)
    bounds = np.float32([-3, -2, -4, 3, 4, 2])
    within = ((points[:, :3] > bounds[:3]) & (points[:, :3] < bounds[3:])).all(axis=1)
    np.testing.assert_array_equal(rows.crop(points, bounds), points[within])
    order = rows.shuffle_order(count, seed)
    assert sorted(order) == list(range(count))
    np.testing.assert_array_equal(rows.shuffle(points, seed), points[order])


def test_every_order_is_equally_likely():
    counts = Counter(tuple(rows.shuffle_order(4, seed)) for seed in range(24000))
    assert len(counts) == 24
    assert sum((count - 1000) ** 2 / 1000 for count in counts.values()) < 49.7  # chi², p = 0.001


def test_rows_that_are_not_finite_are_dropped():
    points = np.float32([[1, 2, 3, 4], [np.nan, 0, 0, 0], [0, 0, 0, -np.inf], [3e38, 0, 0, 0]])
    np.testing.assert_array_equal(rows.finite_rows(points), points[[0, 3]])

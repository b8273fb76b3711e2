import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from shapely import MultiPoint, box

from pointdata.ops.corners import box_corners
from pointdata.ops.projection import crop_to_view, project_corners
from tests.oracles import random_boxes

LIDAR2IMG = np.array([[600, -700, 0, 0], [180, 0, -700, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])


@given(st.integers(0, 2**32))
def test_outlines_agree_with_shapely(seed):
    corners = box_corners(random_boxes(np.random.default_rng(seed), 10))
    for own, found in zip(corners, project_corners(corners, LIDAR2IMG, 1200, 360), strict=True):
        ahead = own[own[:, 0] > 0] @ LIDAR2IMG[:3, :3].T
        shown = MultiPoint(ahead[:, :2] / ahead[:, 2:]).convex_hull & box(0, 0, 1200, 360)
        np.testing.assert_allclose(found, shown.bounds if shown.area else [np.nan] * 4, atol=1e-4)


def test_the_crop_agrees_with_numpy():
    points = np.random.default_rng(0).uniform(-120, 120, (20000, 4)).astype(np.float32)
    u, v, depth = (points[:, :3] @ LIDAR2IMG[:3, :3].T).T
    seen = (abs(u / depth - 600) < 600) & (abs(v / depth - 180) < 180) & (abs(depth - 50) < 50)
    np.testing.assert_array_equal(crop_to_view(points, LIDAR2IMG, 1200, 360), points[seen])

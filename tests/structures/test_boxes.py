import numpy as np
import pytest
import torch

from pointdata.structures import LiDARInstance3DBoxes, LiDARPoints
from tests.oracles import inside
from tests.trees import CAR, base_points


def test_tensor_is_the_same_memory_and_can_be_replaced():
    points = LiDARPoints(base_points())
    points.tensor[:, 3] = 7
    assert (points.array[:, 3] == 7).all()
    points.tensor = points.tensor[::2].double()
    assert (points.array.shape, points.array.dtype) == ((13, 4), np.float32)


def test_a_quarter_turn_keeps_the_points_inside():
    boxes, points = LiDARInstance3DBoxes([[*CAR, 5, 0]]), base_points()
    boxes.rotate(np.pi / 2, points)
    np.testing.assert_allclose(
        boxes.array, [[0, 10, -1.5, 4, 1.6, 1.5, np.pi / 2, 0, 5]], atol=1e-5
    )
    assert inside(points, boxes.array).sum() == 20


def test_a_centred_origin_is_moved_to_the_bottom():
    boxes = LiDARInstance3DBoxes([[10, 0, -0.75, 4, 1.6, 1.5, 0]], origin=(0.5, 0.5, 0.5))
    np.testing.assert_allclose(boxes.array[0], CAR)
    assert boxes.gravity_center.tolist() == [[10, 0, -0.75]]
    assert boxes.top_height.tolist() == [0]


def test_corners_are_in_mmdet3d_order():
    boxes = LiDARInstance3DBoxes([CAR])
    signs = np.sign((boxes.corners[0] - boxes.gravity_center).numpy())
    spelt = " ".join("".join("-+"[int(sign > 0)] for sign in row) for row in signs)
    assert spelt == "--- --+ -++ -+- +-- +-+ +++ ++-"


@pytest.mark.parametrize("item", [0, np.int64(0), [0], slice(1), torch.tensor([True, False])])
def test_indexing_gives_boxes(item):
    boxes = LiDARInstance3DBoxes([CAR, 2 * CAR])[item]
    np.testing.assert_array_equal(boxes.array, CAR[None])


def test_points_in_boxes_all():
    found = LiDARInstance3DBoxes([CAR, -CAR]).points_in_boxes_all(torch.from_numpy(base_points()))
    assert found.tolist() == [[1, 0]] * 20 + [[0, 0]] * 5

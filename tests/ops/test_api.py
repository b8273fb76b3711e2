import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointdata.ops import box_collision, iou_3d, iou_bev, points_in_boxes
from tests.oracles import assert_like_shapely, depth_inside, hard_boxes, random_boxes, shared_areas
from tests.trees import CAR

seeds = st.integers(0, 2**32)


@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_collisions_agree_with_shapely(seed, dtype):
    rng = np.random.default_rng(seed)
    a, b = random_boxes(rng, 8, 5, dtype), random_boxes(rng, 11, 5, dtype)
    np.testing.assert_array_equal(box_collision(a, b), shared_areas(a, b) > 0)


def check_all_pairs(boxes):
    assert_like_shapely(boxes, *(op(boxes, boxes) for op in (box_collision, iou_bev, iou_3d)))


@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_ious_agree_with_shapely(seed, dtype):
    boxes = random_boxes(np.random.default_rng(seed), 10, 3, dtype)
    check_all_pairs(boxes)
    assert iou_3d(boxes, boxes).dtype == dtype


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("yaw", [0, 0.4, np.pi / 4, np.pi / 2, -3.1])
def test_hard_boxes_agree_with_shapely(yaw, offset, dtype):
    check_all_pairs(hard_boxes(yaw, offset).astype(dtype))


def test_boxes_that_touch_at_any_angle_do_not_collide():
    for yaw in np.linspace(-4, 4, 200):
        boxes = hard_boxes(yaw, 1000)
        assert not box_collision(boxes[:1], boxes[9:13]).any()


def test_copies_collinear_and_nested_boxes_collide():
    others = np.tile(CAR, (6, 1))
    others[1, 0], others[2, 3:5], others[3, 0], others[4, 0], others[5, 4] = 11, (1, 0.5), 15, 14, 0
    assert box_collision(CAR[None], others).tolist() == [[True, True, True, False, False, False]]
    boxes = random_boxes(np.random.default_rng(0), 1000)
    assert box_collision(boxes, boxes).diagonal().all()


@given(seeds, st.sampled_from([0, 1, 5, 64, 65, 150]), st.sampled_from([0, 1000]))
def test_points_in_boxes_agrees_with_numpy(seed, count, offset):
    rng = np.random.default_rng(seed)
    boxes, points = random_boxes(rng, count), rng.uniform(-12, 12, (400, 4)).astype(np.float32)
    points[:, 2] /= 5
    boxes[:, :2] += offset
    points[:, :2] += offset
    np.testing.assert_array_equal(points_in_boxes(points, boxes), depth_inside(points, boxes) > 0)


def test_a_point_on_a_face_is_outside():
    points = [[12, 0, -1], [10, 0, -1.5], [10, 0, 0], [11.99, 0, -1]]
    assert points_in_boxes(points, CAR[None])[:, 0].tolist() == [False, False, False, True]


def test_tensors_give_tensors():
    boxes = torch.from_numpy(np.tile(CAR, (2, 1))).requires_grad_()
    assert torch.equal(box_collision(boxes, boxes), torch.ones(2, 2, dtype=torch.bool))
    assert points_in_boxes(torch.tensor([[10, 0, -1.0]]), boxes).tolist() == [[True, True]]


def test_empty_inputs_work_and_wrong_shapes_are_refused():
    assert box_collision([], CAR[None]).shape == (0, 1)
    with pytest.raises(ValueError, match=r"\(N, 7 or more\)"):
        box_collision(np.zeros((2, 5)), CAR[None])

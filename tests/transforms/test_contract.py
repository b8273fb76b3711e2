"""What holds for every transform."""

import copy
import pickle

import numpy as np
import pytest

from pointdata import TRANSFORMS, Compose
from pointdata.errors import ConfigError, PipelineError
from pointdata.randomness import generator
from tests.oracles import depth_inside
from tests.trees import kitti, paste_step

RANGE = [0, -10, -3, 30, 10, 1]
MOVES = [
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5, flip_ratio_bev_vertical=0.5),
    dict(type="GlobalRotScaleTrans", rot_range=3, scale_ratio_range=[0.5, 2], translation_std=2),
    dict(type="ObjectNoise", translation_std=[1, 1, 0.5], rot_range=[-1, 1]),
]
OTHERS = [
    dict(type="PointsRangeFilter", point_cloud_range=RANGE),
    dict(type="ObjectRangeFilter", point_cloud_range=RANGE),
    dict(type="ObjectNameFilter", classes=["Car"]),
    dict(type="PointShuffle"),
    dict(type="PointSample", num_points=500, sample_range=20),
]
LOAD = [
    dict(type="LoadPoints"),
    dict(type="LoadAnnotations3D", with_bbox=True, with_label=True, with_bbox_depth=True),
]


def name(step):
    return step["type"]


def check_repeatable_and_aligned(step, sample):
    transform = TRANSFORMS.build(step)
    twin = pickle.loads(pickle.dumps(transform))
    first, second = (t({**copy.deepcopy(sample), "rng": generator(1)}) for t in (transform, twin))
    for key in ("points", "gt_bboxes_3d", "gt_labels_3d"):
        np.testing.assert_array_equal(first[key], second[key])
    for key in ("gt_labels_3d", "gt_bboxes", "gt_bboxes_labels", "centers_2d", "depths"):
        assert len(first[key]) == len(first["gt_bboxes_3d"])
    assert first["points"].array.dtype == first["gt_bboxes_3d"].array.dtype == np.float32


@pytest.mark.parametrize("step", MOVES + OTHERS, ids=name)
def test_a_step_is_repeatable_and_keeps_fields_aligned(scene, step):
    check_repeatable_and_aligned(step, kitti(scene, LOAD)[0])


def test_pasting_is_repeatable_and_keeps_fields_aligned(scene):
    check_repeatable_and_aligned(paste_step(scene, Car=15), kitti(scene, LOAD)[0])


@pytest.mark.parametrize("data", ["scene", "real_kitti"])
@pytest.mark.parametrize("step", MOVES, ids=name)
def test_each_box_keeps_its_points(request, data, step):
    root = request.getfixturevalue(data)
    dataset, transform = kitti(root, [*LOAD, paste_step(root, Car=8)]), TRANSFORMS.build(step)
    for index in range(8):
        sample = {**dataset[index], "rng": generator(index)}
        before = depth_inside(sample["points"], sample["gt_bboxes_3d"])
        after = depth_inside(transform(sample)["points"], sample["gt_bboxes_3d"])
        assert (before > 1e-4).sum() > 100
        assert (after[before > 1e-4] > 0).all()
        if name(step) != "ObjectNoise":  # which may set a box down over the road's points
            assert (after[before < -1e-4] < 0).all()


@pytest.mark.parametrize("step", MOVES + OTHERS[:-1], ids=name)
def test_a_step_takes_an_empty_scene_of_plain_arrays(step):
    sample = dict(points=np.zeros((0, 4)), gt_bboxes_3d=np.zeros((0, 7)), gt_labels_3d=np.zeros(0))
    result = Compose([step])(sample)
    assert (len(result["points"]), len(result["gt_bboxes_3d"])) == (0, 0)


def test_a_failing_step_is_named_with_its_frame(scene):
    def divide(sample):
        return 1 / 0

    with pytest.raises(PipelineError, match="divide on frame 000002: ZeroDivisionError"):
        kitti(scene, [divide])[2]
    with pytest.raises(ConfigError, match=r"PointShuffle on frame 000000: .*LoadPoints"):
        kitti(scene, [dict(type="PointShuffle")])[0]

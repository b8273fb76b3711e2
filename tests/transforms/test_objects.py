import numpy as np
import pytest

from pointdata.errors import ConfigError
from pointdata.transforms import ObjectRangeFilter
from tests.trees import kitti

CLASSES = ["Pedestrian", "Cyclist", "Car"]


def test_the_name_filter_goes_by_name(scene):
    sample = kitti(scene, [dict(type="ObjectNameFilter", classes=["Car"])], classes=CLASSES)[0]
    assert sample["gt_labels_3d"].tolist() == [2] * 5
    assert len(sample["obstacles"]) == 5


def test_the_range_filter_is_strict_ignores_z_and_wraps_yaw():
    boxes = [[5, 0, 99, 1, 1, 1, 4], [10, 0, 0, 1, 1, 1, 0], [5, -11, 0, 1, 1, 1, 0]]
    sample = ObjectRangeFilter([0, -10, -3, 10, 10, 1])(dict(gt_bboxes_3d=boxes))
    np.testing.assert_allclose(sample["gt_bboxes_3d"].array, [[5, 0, 99, 1, 1, 1, 4 - 2 * np.pi]])


def test_boxes_cannot_miss_a_move_of_the_points(scene):
    flip = dict(type="RandomFlip3D", flip_ratio_bev_horizontal=1.0)
    pipeline = [dict(type="LoadPoints"), flip, dict(type="LoadAnnotations3D")]
    sample = kitti(scene, pipeline)[0]
    original = sample["ann_info"]["gt_bboxes_3d"].array
    np.testing.assert_array_equal(sample["gt_bboxes_3d"].array[:, 1], -original[:, 1])
    with pytest.raises(ConfigError, match="moved already"):
        kitti(scene, pipeline, test_mode=True)[0]


def test_class_names_in_another_order_are_refused(scene):
    with pytest.raises(ConfigError, match="DefaultFormatBundle3D: class_names"):
        kitti(
            scene, [dict(type="DefaultFormatBundle3D", class_names=CLASSES[::-1])], classes=CLASSES
        )

import numpy as np

from pointdata.ops.ground import ground_heights
from pointdata.ops.layout import flat
from pointdata.scene import ROAD_Z
from tests.oracles import inside
from tests.trees import kitti, paste_step

LOAD = dict(type="LoadPoints")


def test_the_ground_is_found_under_real_boxes(real_kitti):
    errors = []
    for sample in kitti(real_kitti, [LOAD], "trainval"):
        boxes = sample["gt_bboxes_3d"].array
        errors += list(abs(ground_heights(*flat(sample["points"].array), boxes) - boxes[:, 2]))
    assert np.median(np.nan_to_num(errors, nan=9)) < 0.15


def test_objects_stand_on_a_lower_road_and_clear_of_a_wall(scene):
    y, z = np.meshgrid(np.arange(-15, 15, 0.1), np.arange(-2.7, 0, 0.1))
    wall = np.column_stack([np.full(y.size, 20), y.ravel(), z.ravel(), 0 * y.ravel()])

    def lower_and_wall(sample):
        sample["points"] = np.vstack([sample["points"].array - [0, 0, 1, 0], wall])
        return sample

    def pasted(**options):
        dataset = kitti(scene, [LOAD, lower_and_wall, paste_step(scene, Car=40) | options])
        return np.vstack([sample["gt_bboxes_3d"].array[10:] for sample in dataset])

    assert inside(wall, pasted()).any()
    boxes = pasted(ground_from_scan=True, avoid_structure=True)
    assert len(boxes) > 20
    assert not inside(wall, boxes).any()
    assert (abs(boxes[:, 2] - (ROAD_Z - 1)) < 0.1).mean() > 0.95

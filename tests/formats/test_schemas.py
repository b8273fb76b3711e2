import shutil

import numpy as np
import pytest

from pointdata.converters.database_only import rebuild_database
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import ConfigError
from pointdata.formats.schemas import SCHEMAS
from pointdata.randomness import Draw
from tests.trees import CAR, kitti, paste_step, unpickle


def samples(root):
    dataset = kitti(root, [dict(type="LoadPoints"), paste_step(root, True, Car=15, Cyclist=5)])
    return [dataset[Draw.of(index, (0, 0, index))] for index in range(4)]


@pytest.mark.parametrize("as_if_theirs", [False, True])
@pytest.mark.parametrize("schema", SCHEMAS)
def test_every_schema_gives_the_same_samples(scene, scene_copy, schema, as_if_theirs):
    convert_kitti(scene_copy, schema=schema)
    if as_if_theirs:
        (scene_copy / "kitti_manifest.json").unlink()
        shutil.rmtree(scene_copy / "training/velodyne_reduced")
    for found, expected in zip(samples(scene_copy), samples(scene), strict=True):
        for key in ("points", "gt_bboxes_3d", "gt_labels_3d", "lidar2img"):
            np.testing.assert_allclose(found[key], expected[key], atol=1e-4)


@pytest.mark.parametrize(
    ("schema", "path", "box"),
    [
        ("mmdet3d-0.x", "kitti_gt_database/0_Pedestrian_0.bin", [-1.5997, 0.48, 1.2, 1.89, 0.01]),
        (
            "mmdet3d-1.0rc",
            "kitti_gt_database/0_Pedestrian_0.bin",
            [-1.5997, 1.2, 0.48, 1.89, -1.5808],
        ),
        ("openpcdet", "gt_database/000000_Pedestrian_0.bin", [-0.6547, 1.2, 0.48, 1.89, -1.5808]),
    ],
)
def test_the_real_pedestrian_has_each_schemas_known_box(shared, tmp_path, schema, path, box):
    convert_kitti(shared / "kitti", tmp_path, schema=schema)
    entry = unpickle(tmp_path / "kitti_dbinfos_train.pkl")["Pedestrian"][0]
    assert entry["path"] == path
    np.testing.assert_allclose(entry["box3d_lidar"][2:], box, atol=1e-4)
    annos = unpickle(tmp_path / "kitti_infos_train.pkl")[1]["annos"]
    assert annos["num_points_in_gt"].tolist() == [71, 9, 18, -1, -1, -1, -1]


def test_a_database_that_does_not_show_its_convention_is_refused(base):
    convert_kitti(base, schema="mmdet3d-0.x")  # a car along an axis fits both
    (base / "kitti_manifest.json").unlink()
    step = paste_step(base, Car=2)
    with pytest.raises(ConfigError, match="Give db_sampler box_convention"):
        kitti(base, [step])
    step["db_sampler"]["box_convention"] = "0.x"
    boxes = kitti(base, [step]).pipeline.transforms[0].db_sampler.boxes
    np.testing.assert_allclose(boxes, [CAR], atol=1e-4)


def test_a_stated_convention_against_the_evidence_is_refused(scene):
    step = paste_step(scene, Car=2)
    step["db_sampler"]["box_convention"] = "0.x"
    with pytest.raises(ConfigError, match=r"only under '1\.x'"):
        kitti(scene, [step])


def test_someone_elses_list_infos_get_no_database_by_guess(base):
    convert_kitti(base, schema="mmdet3d-0.x")
    (base / "kitti_manifest.json").unlink()
    with pytest.raises(ConfigError, match="--schema"):
        rebuild_database(base)

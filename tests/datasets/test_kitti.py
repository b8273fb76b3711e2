import shutil

import numpy as np
import pytest
import torch

from pointdata import build_dataset
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import ConfigError, DataError, PipelineError
from pointdata.formats.pickles import format_pickle
from pointdata.randomness import Draw
from tests.trees import CAR_LABEL, kitti, paste_step, unpickle, write_frame, write_splits

LOAD = dict(type="LoadPoints")
TURN = [LOAD, dict(type="GlobalRotScaleTrans")]


def test_the_real_pedestrian_has_its_known_box(real_kitti):
    annotations = kitti(real_kitti).get_ann_info(0)
    expected = [[8.7314, -1.8559, -1.5997, 1.2, 0.48, 1.89, -1.5808]]
    np.testing.assert_allclose(annotations["gt_bboxes_3d"].tensor, expected, atol=1e-4)
    assert annotations["gt_names"].tolist() == ["Pedestrian"]
    assert annotations["num_lidar_pts"].tolist() == [377]


def test_the_pipeline_can_be_run_by_hand(scene):
    dataset = kitti(scene, [LOAD], "val")
    sample = dataset.get_data_info(1)
    dataset.pre_pipeline(sample)
    assert (sample["sample_idx"], sample["frame_id"]) == (9, "000009")
    assert len(dataset.pipeline(sample)["points"]) > 1000


def test_labels_go_through_the_files_own_categories(scene_copy):
    infos = unpickle(scene_copy / "kitti_infos_train.pkl")
    infos["metainfo"]["categories"] = {"Car": 0, "Cyclist": 1, "Pedestrian": 2}
    (scene_copy / "kitti_infos_train.pkl").write_bytes(format_pickle(infos))
    assert len(kitti(scene_copy, classes=["Car"])[0]["gt_bboxes_3d"]) == 3


def test_a_sample_cannot_change_the_dataset(scene):
    dataset = kitti(scene, TURN)
    before = dataset.get_ann_info(0)["gt_bboxes_3d"].array.copy()
    dataset[0]["ann_info"]["gt_bboxes_3d"].tensor.zero_()
    np.testing.assert_array_equal(dataset.get_ann_info(0)["gt_bboxes_3d"].array, before)


def test_a_plain_index_draws_afresh_from_torch(scene):
    dataset = kitti(scene, TURN)
    runs = []
    for _ in range(2):
        torch.manual_seed(3)
        runs.append([dataset[0]["pcd_rotation_angle"] for _ in range(3)])
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 3


def test_empty_frames_are_replaced_only_in_training(base):
    write_frame(base, "000001", CAR_LABEL.replace("Car", "Van"))
    write_splits(base, train=["000000", "000001"])
    convert_kitti(base)
    for settings, frame in [({}, 0), (dict(filter_empty_gt=False), 1), (dict(test_mode=True), 1)]:
        assert kitti(base, classes=["Car"], **settings)[1]["sample_idx"] == frame


def test_when_no_frame_keeps_a_box_the_cause_is_named(scene):
    with pytest.warns(UserWarning, match="has no Vehicle"):
        dataset = kitti(scene, classes=["Vehicle"])
    with pytest.raises(PipelineError, match=r"has the classes \['Car'"):
        dataset[0]
    far = dict(type="ObjectRangeFilter", point_cloud_range=[50, -40, -3, 60, 40, 1])
    with pytest.raises(PipelineError, match="ObjectRangeFilter removed every box"):
        kitti(scene, [LOAD, far, dict(type="Collect3D", keys=["points"])])[0]


def test_moved_folders_are_found(base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    convert_kitti("base", "out")
    (tmp_path / "moved").mkdir()
    for name in ("base", "out"):
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    out, full = tmp_path / "moved/out", dict(data_prefix=dict(pts="training/velodyne"))
    assert len(kitti("out", [LOAD, paste_step(out, Car=2)], **full)[0]["points"]) == 25
    shutil.move("base", "elsewhere")
    with pytest.raises(DataError, match="source_root"):
        kitti(out, [LOAD], **full)
    assert len(kitti(out, [LOAD], source_root="elsewhere", **full)[0]["points"]) == 25


def test_test_frames_come_from_the_testing_folder(scene):
    assert "/testing/" in kitti(scene, [LOAD], "test", test_mode=True)[0]["lidar_path"]
    with pytest.raises(ConfigError, match="are in testing"):
        kitti(scene, split="test", data_prefix=dict(pts="training/velodyne_reduced"))


def test_wrappers(scene):
    train, val = kitti(scene, TURN), kitti(scene, TURN, "val")
    both = build_dataset(dict(type="RepeatDataset", times=2, dataset=train + val))
    assert [sample["sample_idx"] for sample in both] == [*range(11)] * 2
    assert both.get_data_info(-1)["sample_idx"] == 10
    angles = [both[Draw.of(9, (0, 0, place))]["pcd_rotation_angle"] for place in (0, 0, 1)]
    assert angles[0] == angles[1] != angles[2]
    with pytest.raises(ConfigError, match="a label would mean two things"):
        train + kitti(scene, classes=["Car"])


def test_test_frames_are_recognised_without_a_manifest(scene_copy):
    (scene_copy / "kitti_manifest.json").unlink()
    test_test_frames_come_from_the_testing_folder(scene_copy)

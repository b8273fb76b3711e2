import shutil

import numpy as np
import pytest

from pointdata import build_dataloader, build_dataset, load_config, unwrap
from pointdata.cli.main import main
from pointdata.converters.nuscenes import convert_nuscenes
from pointdata.errors import ConfigError, DataError
from pointdata.formats.infos import read_infos
from pointdata.stores import open_store
from pointdata.structures.frame import Sweeps
from pointdata.transforms import LoadPointsFromMultiSweeps
from tests.loader.helpers import digests
from tests.nuscenes_scene import WALL_Y

CONFIG = "configs/nuscenes/centerpoint.py"
SWEEPS = [dict(type="LoadPoints"), dict(type="LoadPointsFromMultiSweeps", use_dim=5)]


def frames(root, pipeline=SWEEPS, split="train", **settings):
    config = dict(type="NuScenesDataset", data_root=root, ann_file=f"nuscenes_infos_{split}.pkl")
    return build_dataset(config | dict(pipeline=pipeline) | settings)


def check_the_wall_lines_up(dataset):
    points, (to_ego, to_map) = dataset[1]["points"].array, read_infos(dataset.ann_file)[1].poses
    on_map = np.column_stack([points[:, :3], np.ones(len(points))]) @ (to_map @ to_ego).T
    is_wall = (on_map[:, 2] > 0.3) & (on_map[:, 1] > WALL_Y - 0.3)
    assert len(np.unique(points[is_wall, 4])) == 11
    assert np.quantile(abs(on_map[is_wall, 1] - WALL_Y), 0.98) < 0.03


def test_a_wall_lines_up_across_sweeps(nuscenes):
    check_the_wall_lines_up(frames(nuscenes))


def test_one_sweep_by_hand(tmp_path):
    np.float32([[5, 0, 0, 7, 31], [0.5, 0.5, 0, 7, 31]]).tofile(tmp_path / "a.bin")
    matrix = np.array([[[0, -1, 0, 2], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]]])
    step = LoadPointsFromMultiSweeps(2, remove_close=True, pad_empty_sweeps=True)
    key = [[0.1, 0, 0, 9, 3], [3, 0, 0, 9, 3]]
    merged = step(
        dict(points=key, sweeps=Sweeps([str(tmp_path / "a.bin")], matrix, np.array([0.25])))
    )
    np.testing.assert_allclose(
        merged["points"].array, [[0.1, 0, 0, 0], [3, 0, 0, 0], [2, 5, 0, 0.25]]
    )
    assert len(step(dict(points=key, sweeps=Sweeps([], matrix[:0], np.zeros(0))))["points"]) == 4


def test_centerpoint_batches_from_a_folder_and_a_pack(nuscenes, tmp_path):
    loader = build_dataloader(load_config(CONFIG, nuscenes).train_dataloader)
    batches = list(loader)
    for batch in map(unwrap, batches):
        assert all(
            boxes.shape[1] == 9 and boxes.isfinite().all() for boxes in batch["gt_bboxes_3d"]
        )
    assert main(["pack", str(nuscenes), str(tmp_path / "pack")]) == 0
    assert len(open_store(tmp_path / "pack").files()) == 3 * 21
    assert digests(
        build_dataloader(load_config(CONFIG, tmp_path / "pack").train_dataloader)
    ) == digests(batches)


def test_an_unknown_velocity_is_zero_and_radar_objects_are_optional(nuscenes):
    truth = frames(nuscenes, use_valid_flag=True).get_ann_info(0)
    assert not truth["gt_bboxes_3d"].array[-1, 7:].any()
    assert truth["gt_bboxes_3d"].array[0, 7:].all()
    plain = frames(nuscenes, with_velocity=False).get_ann_info(0)
    assert plain["gt_bboxes_3d"].shape == ((truth["num_lidar_pts"] > 0).sum(), 7)


def test_the_commands_work_on_it(nuscenes, tmp_path):
    assert main(["check", str(nuscenes)]) == 0
    given = [CONFIG, "--data-root", str(nuscenes)]
    assert main(["profile", *given, "--seconds=0.01", "--workers=0"]) == 0
    assert main(["stats", *given, "--out-dir", str(tmp_path)]) == 0
    assert main(["browse", *given, "--out-dir", str(tmp_path), "--count=1"]) == 0
    assert (tmp_path / "scene-0061-0_bev.png").exists()


def test_a_partial_download(nuscenes, tmp_path):
    raw = shutil.copytree(nuscenes.with_name("raw"), tmp_path / "raw")
    (raw / "v1.0-mini").rename(raw / "v1.0-trainval")
    for scan in raw.glob("samples/LIDAR_TOP/15000001*"):
        scan.unlink()
    report = convert_nuscenes(raw)
    assert report.notes == [
        "Skipped v1.0-test: it is not there.",
        "Skipped 1 scenes without scans, such as scene-0061.",
    ]
    max(raw.glob("sweeps/LIDAR_TOP/*")).unlink()
    with pytest.raises(DataError, match=r"sweeps/LIDAR_TOP/.*missing"):
        convert_nuscenes(raw)


def test_the_test_set_can_be_converted_later(nuscenes, tmp_path):
    raw = shutil.copytree(nuscenes.with_name("raw"), tmp_path / "raw")
    (raw / "v1.0-mini").rename(raw / "v1.0-trainval")
    convert_nuscenes(raw)
    before = set(raw.rglob("*"))
    shutil.copytree(raw / "v1.0-trainval", raw / "v1.0-test")
    (raw / "ImageSets/test.txt").write_text("scene-0061\nscene-061")
    notes = convert_nuscenes(raw, version="v1.0-test").notes
    assert "Skipped 1 scenes that the tables lack, such as scene-061." in notes
    assert before < set(raw.rglob("*"))
    assert len(frames(raw, split="test", test_mode=True)) == 3
    assert main(["check", str(raw)]) == 0


def test_sweeps_get_the_same_columns_as_the_key_frame(nuscenes):
    with pytest.raises(ConfigError, match="as they are"):
        frames(nuscenes, [dict(type="LoadPoints", norm_intensity=True), SWEEPS[1]])[0]


def test_real_infos_and_old_boxes_in_a_new_file(shared):
    (frame,) = read_infos(next((shared / "other/nuscenes_demo").glob("*.pkl")))
    np.testing.assert_allclose(
        frame.objects.boxes[0, 2:6], [0.7696 - 0.821, 0.669, 0.621, 1.642], atol=1e-4
    )
    with pytest.warns(UserWarning, match="width first"):
        old = read_infos(shared / "other/mmdet3d_nuscenes/nus_info.pkl")
    assert old[0].point_width == 5  # it says 4
    np.testing.assert_allclose(
        old[0].objects.boxes[0, 3:7], [4.257, 1.726, 1.489, 0.351], atol=1e-3
    )

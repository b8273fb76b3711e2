import json
import shutil

import numpy as np
import pytest

from pointdata.converters.custom import convert_custom
from pointdata.converters.database_only import rebuild_database
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import ConfigError, DataError
from tests.oracles import inside
from tests.trees import (
    CALIBRATION,
    CAR,
    CAR_LABEL,
    base_points,
    calibration_text,
    kitti,
    snapshot,
    unpickle,
    write_base_tree,
    write_frame,
    write_splits,
)

LOAD = [dict(type="LoadPoints")]
DONT_CARE = "DontCare -1 -1 -10 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10"


def test_the_base_frame_with_no_test_set(base):
    write_splits(base, test=["000000"])
    report = convert_kitti(base)
    assert sum("Skipped the test split" in note for note in report.notes) == 1
    (entry,) = unpickle(base / "kitti_dbinfos_train.pkl")["Car"]
    np.testing.assert_allclose(entry["box3d_lidar"], CAR, atol=1e-4)
    stored = np.fromfile(base / entry["path"], np.float32).reshape(-1, 4)
    np.testing.assert_allclose(stored[:, :3] + CAR[:3], base_points()[:20, :3], atol=1e-6)
    assert (base / "training/velodyne_reduced/000000.bin").read_bytes() == base_points()[
        :20
    ].tobytes()


def test_real_frames_give_the_known_figures(real_kitti):
    items = unpickle(real_kitti / "kitti_infos_train.pkl")["data_list"]
    counts = [instance["num_lidar_pts"] for instance in items[8]["instances"]]
    assert counts[:7] == [1325, 1900, 881, 659, 55, 162, -1]
    sizes = [
        (real_kitti / f"training/velodyne_reduced/00000{i}.bin").stat().st_size for i in (0, 1, 8)
    ]
    assert sizes == [16 * 20285, 16 * 18630, 16 * 17238]


def test_the_manifest_lists_what_was_written(base, tmp_path):
    before = snapshot(base)
    convert_kitti(base, tmp_path / "out", extra_tag="mine")
    assert snapshot(base) == before
    manifest = json.loads((tmp_path / "out/mine_manifest.json").read_text())
    assert (manifest["format_version"], manifest["source_root"]) == (2, "../base")
    assert {*manifest["files"], "mine_manifest.json", "mine_config.py"} == snapshot(
        tmp_path / "out"
    ).keys()


def test_any_worker_count_gives_the_same_bytes(scene, tmp_path):
    outputs = [convert_kitti(scene, tmp_path / str(n), workers=n).out_dir for n in (1, 8)]
    assert snapshot(outputs[0]) == snapshot(outputs[1])


def test_rebuilding_the_database_gives_the_same_bytes(scene, scene_copy):
    shutil.rmtree(scene_copy / "kitti_gt_database")
    rebuild_database(scene_copy)
    assert snapshot(scene_copy) == snapshot(scene)


def test_a_rerun_removes_our_outdated_files_only(base):
    convert_kitti(base)
    (base / "kitti_gt_database/notes.txt").write_text("mine")
    write_frame(base, "000000", CAR_LABEL.replace("Car", "Van"))
    convert_kitti(base)
    assert snapshot(base / "kitti_gt_database").keys() == {"0_Van_0.bin", "notes.txt"}


def test_every_fault_is_listed_and_nothing_changes(tmp_path):
    root = write_base_tree(tmp_path, ["000000", "000001", "000002", "000003"])
    convert_kitti(root)
    (root / "training/label_2/000000.txt").write_text(f"{CAR_LABEL}\nCar 1\nCar 2")
    (root / "training/calib/000001.txt").unlink()
    (root / "training/image_2/000001.png").write_text("no picture")
    (root / "training/velodyne/000003.bin").write_bytes(bytes(220))
    write_splits(root, val=["000009"])
    before = snapshot(root)
    with pytest.raises(DataError, match="6 faults") as caught:
        convert_kitti(root)
    for part in (
        "000000.txt, line 3",
        "calib/000001.txt",
        "000001.png",
        "fit: 5, 11",
        "val.txt, line 1",
    ):
        assert part in str(caught.value)
    assert snapshot(root) == before
    with pytest.raises(DataError):
        convert_kitti(root, tmp_path / "new/out")
    assert not (tmp_path / "new").exists()


def test_planes_are_needed_only_when_asked_for(base):
    convert_kitti(base)
    with pytest.raises(DataError, match=r"planes/000000\.txt: the file is missing"):
        convert_kitti(base, with_plane=True)


def test_without_split_lists(tmp_path):
    root = write_base_tree(tmp_path / "raw", [f"{i:06d}" for i in range(10)])
    with pytest.raises(ConfigError, match="has a split already"):
        convert_kitti(root, val_fraction=0.3)
    shutil.rmtree(root / "ImageSets")
    with pytest.raises(DataError, match=r"(?s)standard split.*--val-fraction.*too high"):
        convert_kitti(root)
    runs = [convert_kitti(root, tmp_path / out, val_fraction=0.3).splits for out in "ab"]
    first, second = ({key: {f.name for f in frames} for key, frames in run.items()} for run in runs)
    assert first == second
    assert (len(first["val"]), len(first["train"] | first["val"])) == (3, 10)


@pytest.mark.parametrize(
    ("size", "kept", "said"), [(None, 25, "not cropped"), ((1200, 360), 20, "given")]
)
def test_without_images(base, size, kept, said):
    shutil.rmtree(base / "training/image_2")
    assert said in " ".join(convert_kitti(base, image_size=size).notes)
    sample = kitti(base, LOAD)[0]
    assert len(sample["points"]) == kept
    assert inside(sample["points"], sample["gt_bboxes_3d"]).sum() == 20


def test_frame_names_are_kept(tmp_path):
    names = ["yard_a-017", "1700000000.250000", "42"]
    convert_kitti(write_base_tree(tmp_path, names))
    assert [sample["frame_id"] for sample in kitti(tmp_path, LOAD)] == names
    assert [e["image_idx"] for e in unpickle(tmp_path / "kitti_dbinfos_train.pkl")["Car"]] == names


def test_empty_labels_dont_care_first_and_unknown_classes(base):
    labels = {"000001": "", "000002": "\n", "000003": f"{DONT_CARE}\n../Lift{CAR_LABEL[3:]}"}
    for name, label in labels.items():
        write_frame(base, name, label)
    write_splits(base, train=labels, val=labels)
    convert_kitti(base)
    infos = unpickle(base / "kitti_infos_val.pkl")
    found = [
        (i["bbox_label"], i["num_lidar_pts"], i["index"])
        for i in infos["data_list"][2]["instances"]
    ]
    assert found == [(-1, -1, -1), (8, 20, 0)]
    assert infos["metainfo"]["categories"]["../Lift"] == 8
    assert list(snapshot(base / "kitti_gt_database")) == ["3_..%2FLift_0.bin"]
    dataset = kitti(base, split="val", classes=["../Lift"])
    assert [dataset.get_ann_info(i)["gt_bboxes_3d"].shape for i in range(3)] == [
        (0, 7),
        (0, 7),
        (1, 7),
    ]


def test_points_that_are_not_finite_reach_nothing(base):
    bad = [[np.nan] * 3 + [0], [np.inf, 0, 0, 0], [10, 0, -1, np.nan]]
    write_frame(base, "000000", points=np.vstack([base_points(), bad]))
    assert "Dropped 3 points" in " ".join(convert_kitti(base).notes)
    assert (base / "kitti_gt_database/0_Car_0.bin").stat().st_size == 20 * 16
    with pytest.warns(UserWarning, match="dropped 3 points"):
        sample = kitti(base, LOAD, data_prefix=dict(pts="training/velodyne"))[0]
    np.testing.assert_array_equal(sample["points"].array, base_points())


def test_a_calibration_that_sees_nothing_stops_the_run(base):
    rows = {**CALIBRATION, "Tr_velo_to_cam": CALIBRATION["Tr_imu_to_velo"]}
    (base / "training/calib/000000.txt").write_text(calibration_text(rows))
    with pytest.raises(DataError, match=r"calib/000000\.txt: .*kept 0 of 25 points"):
        convert_kitti(base)


@pytest.mark.parametrize("crop", [True, False])
@pytest.mark.parametrize("link", ["folder", "file"])
def test_raw_scans_are_not_overwritten_through_a_link(base, link, crop):
    scan, reduced = base / "training/velodyne/000000.bin", base / "training/velodyne_reduced"
    if link == "folder":
        reduced.symlink_to("velodyne")
    else:
        reduced.mkdir()
        scan.symlink_to(scan.rename(reduced / scan.name))
    with pytest.raises(ConfigError, match=r"velodyne/000000\.bin is an input"):
        convert_kitti(base, crop=crop)
    assert scan.read_bytes() == base_points().tobytes()


def test_raw_scans_in_no_split_are_not_overwritten_through_a_link(base):
    scans = shutil.copytree(base / "training/velodyne", base / "testing/velodyne")
    (base / "training/velodyne_reduced").symlink_to(scans)
    with pytest.raises(ConfigError, match="testing/velodyne is an input"):
        convert_kitti(base)
    assert (scans / "000000.bin").read_bytes() == base_points().tobytes()


def test_earlier_outputs_that_are_now_inputs_are_not_removed(base):
    before = snapshot(convert_kitti(base).out_dir)
    with pytest.raises(ConfigError, match="is an input"):
        convert_custom(base, points_dir="velodyne_reduced", extra_tag="kitti")
    assert snapshot(base) == before


@pytest.mark.parametrize("name", ["kitti_infos_val.pkl/a", "kitti_gt_database"])
def test_what_stands_in_an_outputs_place_is_named(base, name):
    (base / name).parent.mkdir(exist_ok=True)
    (base / name).touch()
    before = snapshot(base)
    with pytest.raises(ConfigError, match=f"{name.partition('/')[0]} is a f.*Move it"):
        convert_kitti(base)
    assert snapshot(base) == before


def test_one_tag_cannot_change_anothers_scans(base):
    (base / "download_manifest.json").write_bytes(b'{"format_version": 3, "by": "\xe9"}')
    convert_kitti(base)
    convert_kitti(base, extra_tag="same")
    (base / "ImageSets/train.txt").unlink()
    notes = " ".join(convert_kitti(base).notes)
    assert "train.txt is missing" in notes
    assert "no longer belong: kitti_dbinfos_train.pkl" in notes
    shutil.rmtree(base / "training/image_2")
    with pytest.raises(ConfigError, match="would change"):
        convert_kitti(base, extra_tag="uncropped")

import pickle
from contextlib import suppress

import numpy as np
import pytest

from pointdata.cli.main import main
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import DataError
from pointdata.formats.manifest_csv import format_listing, read_listing
from tests.trees import CAR_LABEL, kitti, snapshot, unpickle, write_base_tree, write_splits


@pytest.mark.parametrize(
    "name", ["../../../up", "a/b", "<script>x</script>", "=1+1", "[/bold]", "$x^$"]
)
def test_a_class_name_stays_text(tmp_path, name, capsys):
    raw = write_base_tree(tmp_path / "raw", label=CAR_LABEL.replace("Car", name))
    out = tmp_path / "a/b/out"
    assert main(["create-data", "kitti", f"--root-path={raw}", f"--out-dir={out}"]) == 0
    assert name in capsys.readouterr().out
    assert len(list((out / "kitti_gt_database").iterdir())) == 1
    assert len(snapshot(tmp_path / "a")) == len(snapshot(out))
    assert kitti(out, classes=[name]).get_ann_info(0)["gt_names"].tolist() == [name]

    config = str(out / "kitti_config.py")
    assert main(["stats", config, f"--out-dir={tmp_path}/stats"]) == 0
    assert main(["browse", config, f"--out-dir={tmp_path}/pages"]) == 0
    assert "<script>x" not in next(tmp_path.glob("pages/*.html")).read_text()

    (tmp_path / "a.csv").write_text(text := format_listing({"path": ["a"], "label": [name]}))
    assert ",=" not in text
    assert read_listing(tmp_path / "a.csv").columns["label"] == [name]


@pytest.mark.parametrize(
    "name", ["<img src=x onerror=f()>", "=1+1", "[bold]", "$x^$", "a..b", "%s{0}"]
)
def test_a_frame_name_stays_text(tmp_path, name):
    raw = write_base_tree(tmp_path / "raw", names=[name])
    out = tmp_path / "a/b/out"
    assert main(["create-data", "kitti", f"--root-path={raw}", f"--out-dir={out}"]) == 0
    assert len(snapshot(tmp_path / "a")) == len(snapshot(out))
    assert main(["pack", str(out), f"{tmp_path}/pack"]) == 0
    assert kitti(tmp_path / "pack", [dict(type="LoadPoints")])[0]["frame_id"] == name
    config = str(out / "kitti_config.py")
    assert main(["browse", config, f"--out-dir={tmp_path}/pages"]) == 0
    assert "<img src=x" not in next(tmp_path.glob("pages/*.html")).read_text()


@pytest.mark.parametrize("name", ["../../velodyne/000000", "../velodyne/000000", "/etc/hostname"])
def test_a_listed_name_leads_to_no_other_folder(tmp_path, name):
    raw = write_base_tree(tmp_path / "raw")
    write_splits(raw, train=[name], val=[])
    before = snapshot(tmp_path)
    with suppress(DataError):
        convert_kitti(raw, tmp_path / "out")
    assert {n: data for n, data in snapshot(tmp_path).items() if n[:4] != "out/"} == before
    assert all(".." not in str(path) for path in (tmp_path / "out").rglob("*"))


@pytest.mark.parametrize("name", ["../../up", "/up"])
def test_results_of_a_frame_with_a_path_for_a_name_stay_in_their_folder(scene_copy, tmp_path, name):
    infos = unpickle(scene_copy / "kitti_infos_val.pkl")
    infos["data_list"][0]["lidar_points"]["lidar_path"] = f"{name}.bin"
    (scene_copy / "kitti_infos_val.pkl").write_bytes(pickle.dumps(infos))
    dataset = kitti(scene_copy, split="val", test_mode=True)
    nothing = dict(boxes_3d=np.zeros((0, 7)), scores_3d=np.zeros(0), labels_3d=np.zeros(0))
    dataset.format_results([nothing] * len(dataset), submission_prefix=tmp_path / "a/b/c")
    assert [path.parent for path in tmp_path.rglob("up.txt")] == [tmp_path / "a/b/c"]

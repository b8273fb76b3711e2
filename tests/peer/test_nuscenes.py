"""nuScenes beside its devkit and the real mmdet3d's converter."""

import os
import warnings
from pathlib import Path

import numpy as np
import pytest

from pointdata import build_dataloader, load_config
from tests.datasets.test_nuscenes import check_the_wall_lines_up, frames
from tests.oracles import assert_same
from tests.peer.conftest import CONVERT
from tests.trees import REPOSITORY, run_python, unpickle

DEVKIT = """
import pickle, numpy as np
from nuscenes import NuScenes
from nuscenes.utils.data_classes import LidarPointCloud
from tools.dataset_converters.nuscenes_converter import create_nuscenes_infos
from pointdata.converters.nuscenes import convert_nuscenes
from pointdata.datasets import NuScenesDataset
create_nuscenes_infos("data/nuscenes", "old", "v1.0-mini")
tables = NuScenes("v1.0-mini", "data/nuscenes", verbose=False)
merge = LidarPointCloud.from_file_multisweep
cloud, lags = merge(tables, tables.sample[1], "LIDAR_TOP", "LIDAR_TOP", 11, 0)
convert_nuscenes("data/nuscenes", "by_devkit", version="v1.0-mini")
val = NuScenesDataset("by_devkit", "nuscenes_infos_val.pkl", use_valid_flag=True)
truth = [(r["gt_bboxes_3d"], r["gt_labels_3d"]) for r in map(val.get_ann_info, range(len(val)))]
results = [dict(boxes_3d=b, labels_3d=n, scores_3d=n * 0 + 0.5) for b, n in truth]
merged = np.vstack([cloud.points, lags]).T
pickle.dump((merged, val.evaluate(results), str(mim)), open("devkit.pkl", "wb"))
"""


@pytest.fixture(scope="module")
def theirs(nuscenes, peer_python, tmp_path_factory):
    """A root that mmdet3d has converted, into both of its schemas."""
    folder = tmp_path_factory.mktemp("peer")
    (root := folder / "data/nuscenes").mkdir(parents=True)
    for name in ("v1.0-mini", "samples", "sweeps", "maps"):
        (root / name).symlink_to(nuscenes.with_name("raw") / name)
    options = [
        "--root-path=./data/nuscenes",
        "--out-dir=./data/nuscenes",
        "--extra-tag=nuscenes",
        "--version=v1.0-mini",
    ]
    environment = {**os.environ, "PYTHONPATH": f"{REPOSITORY}"}
    run_python(
        "-c",
        CONVERT + DEVKIT,
        "nuscenes",
        *options,
        python=peer_python,
        cwd=folder,
        env=environment,
    )
    return root


@pytest.mark.parametrize("split", ["train", "val"])
def test_infos_match_key_by_key(nuscenes, theirs, split):
    name = f"nuscenes_infos_{split}.pkl"
    expected = unpickle(theirs / name)
    for sweep in (
        sweep for item in expected["data_list"] for sweep in item.get("lidar_sweeps", ())
    ):
        sweep["lidar_points"]["lidar_path"] = sweep["lidar_points"]["lidar_path"].partition(
            "nuscenes/"
        )[2]
    for ours in (nuscenes, theirs.parents[1] / "by_devkit"):
        found = unpickle(ours / name)
        # Of the categories outside the classes, mmdet3d lists only its last frame's.
        listed, own = expected["metainfo"]["categories"], found["metainfo"]["categories"]
        found["metainfo"]["categories"] = {n: i for n, i in own.items() if i >= 0 or n in listed}
        assert_same(found, expected)


def test_the_databases_have_the_same_objects(nuscenes, theirs):
    ours, expected = (unpickle(root / "nuscenes_dbinfos_train.pkl") for root in (nuscenes, theirs))
    for name in ours.keys() - {"barrier"}:  # which mmdet3d fills with animals
        for own, other in zip(ours[name], expected[name], strict=True):
            assert own.keys() == other.keys()
            np.testing.assert_allclose(own["box3d_lidar"], other["box3d_lidar"], atol=1e-5)
            if own["image_idx"].endswith("-0"):  # with no sweep to misplace
                assert own["num_points_in_gt"] == other["num_points_in_gt"]


def test_sweeps_agree_with_the_devkit_from_any_infos(nuscenes, theirs):
    expected = unpickle(theirs.parents[1] / "devkit.pkl")[0]
    datasets = frames(nuscenes), frames(theirs), frames(theirs, ann_file="old_infos_train.pkl")
    for dataset in datasets:
        np.testing.assert_allclose(dataset[1]["points"].array, expected, atol=1e-3)
        np.testing.assert_allclose(
            dataset[1]["gt_bboxes_3d"].array, datasets[0][1]["gt_bboxes_3d"].array, atol=1e-5
        )
        check_the_wall_lines_up(dataset)


def test_the_devkit_scores_our_results(theirs):
    figures = unpickle(theirs.parents[1] / "devkit.pkl")[1]
    assert figures["pts_bbox_NuScenes/mAP"] > 0.999
    for error in ("trans", "scale", "orient", "vel"):
        assert figures[f"pts_bbox_NuScenes/car_{error}_err"] < 0.005


def test_the_stock_configs_give_batches(theirs):
    mim = Path(unpickle(theirs.parents[1] / "devkit.pkl")[2])
    paths = [
        path
        for path in mim.glob("configs/*/*nus-3d*.py")
        if "MultiSweeps" in load_config(path).text
    ]
    assert len(paths) >= 26
    for path in paths:
        config = load_config(path, theirs)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for split in ("train", "val"):
                assert next(iter(build_dataloader(config[f"{split}_dataloader"], num_workers=0)))

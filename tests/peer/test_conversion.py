"""Our converter's outputs beside those of the real mmdet3d."""

import numpy as np
import pytest

from tests.oracles import assert_same
from tests.trees import kitti, run_python, snapshot, unpickle


@pytest.mark.parametrize("split", ["train", "val", "trainval", "test"])
def test_infos_match_key_by_key(real_kitti, peer_kitti, split):
    ours, theirs = (
        unpickle(root / f"kitti_infos_{split}.pkl") for root in (real_kitti, peer_kitti)
    )
    theirs["metainfo"]["categories"].setdefault("DontCare", -1)  # which its metric needs
    assert_same(ours, theirs, tolerance=1e-3)


@pytest.mark.parametrize("part", ["training", "testing"])
def test_reduced_scans_match_byte_for_byte(real_kitti, peer_kitti, part):
    folder = f"{part}/velodyne_reduced"
    assert snapshot(real_kitti / folder) == snapshot(peer_kitti / folder)


def test_databases_match(real_kitti, peer_kitti):
    ours, theirs = (unpickle(root / "kitti_dbinfos_train.pkl") for root in (real_kitti, peer_kitti))
    assert_same(ours, theirs, tolerance=1e-5)
    for entry in (entry for entries in ours.values() for entry in entries):
        pair = (np.fromfile(root / entry["path"], np.float32) for root in (real_kitti, peer_kitti))
        np.testing.assert_allclose(*pair, atol=1e-5)


def test_our_pickles_open_under_old_numpy(real_kitti, peer_python):
    code = "import pickle, sys; [pickle.load(open(p, 'rb')) for p in sys.argv[1:]]; print('read')"
    done = run_python("-c", code, *real_kitti.glob("*.pkl"), python=peer_python)
    assert done.stdout.strip() == "read"


def test_we_load_what_mmdet3d_wrote(real_kitti, peer_kitti):
    ours, theirs = (kitti(root, [dict(type="LoadPoints")]) for root in (real_kitti, peer_kitti))
    for a, b in zip(ours, theirs, strict=True):
        for key in ("points", "gt_bboxes_3d", "gt_labels_3d", "plane"):
            np.testing.assert_allclose(a[key], b[key], atol=1e-5)

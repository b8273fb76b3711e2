"""What each release wrote still opens. An archive holds two frames of `write_base_tree`:
converted, in both packs, and two rows from `HDF5Writer`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pointdata.checks import check_dataset
from pointdata.converters.kitti import convert_kitti
from pointdata.converters.packing import pack_dataset
from pointdata.datasets import HDF5Dataset
from tests.trees import CAR, base_points, kitti, paste_step, snapshot, write_base_tree


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "stored")
    return tmp_path / "stored"


@pytest.mark.parametrize("store", ["folder", "lmdb", "hdf5"])
def test_datasets_open_whole(stored, store):
    assert {f.kind for f in check_dataset(stored / store).faults} <= {"split"}  # val is train
    dataset = kitti(stored / store, [dict(type="LoadPoints"), paste_step(stored / store, Car=2)])
    assert len(dataset) == 2
    for sample in (dataset[0], dataset[1]):
        np.testing.assert_array_equal(sample["points"].array, base_points()[:20])
        np.testing.assert_allclose(sample["gt_bboxes_3d"].array, [CAR], atol=1e-4)


def test_shards_open(stored):
    dataset = HDF5Dataset(stored / "shards")
    assert (len(dataset), tuple(dataset.classes)) == (2, ("chair", "table"))


def test_they_can_be_written_over(stored, tmp_path):
    fresh = convert_kitti(write_base_tree(tmp_path / "fresh", ("000000", "000001"))).out_dir
    assert snapshot(convert_kitti(stored / "folder").out_dir) == snapshot(fresh)
    assert pack_dataset(fresh, stored / "lmdb", overwrite=True) == pack_dataset(
        fresh, tmp_path / "a"
    )

"""Runs that meet each other, or whose disk fails."""

import errno
import os
import resource
import shutil

import pytest

from pointdata.converters.kitti import convert_kitti
from pointdata.converters.packing import pack_dataset
from pointdata.errors import ConfigError, DataError, PointdataError
from tests.faults.changes import change_a_scan
from tests.trees import snapshot


@pytest.fixture(params=["convert", "lmdb", "hdf5"])
def rerun(request, scene_copy, tmp_path):
    """A job that has run once, whose input has since changed. Its outputs must not."""

    def job(**options):
        if request.param == "convert":
            return convert_kitti(scene_copy, tmp_path / "out", **options)
        return pack_dataset(
            scene_copy, tmp_path / "out/a", request.param, overwrite=True, **options
        )

    job()
    before = snapshot(tmp_path / "out")
    for folder in ("velodyne", "velodyne_reduced"):
        os.utime(scene_copy / f"training/{folder}/000000.bin")
    yield job
    assert snapshot(tmp_path / "out") == before


def test_a_second_run_is_turned_away(rerun):
    def meanwhile(*_):
        with pytest.raises(ConfigError, match="Another run"):
            rerun()

    rerun(progress=meanwhile)


def test_a_disk_that_takes_no_more(rerun):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
    try:
        with pytest.raises(PointdataError, match=r"Writing to .* failed"):
            rerun()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_read_only_folder(rerun, monkeypatch):
    def refuse(*_, **__):  # permissions would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr("pathlib.Path.touch", refuse)
    with pytest.raises(ConfigError, match=r"Cannot write to .*Read-only"):
        rerun()


def test_a_scan_that_vanishes(scene_copy):
    scan = scene_copy / "testing/velodyne/000001.bin"
    before = snapshot(scene_copy)
    with pytest.raises(DataError, match=r"000001\.bin: the file is missing"):
        convert_kitti(scene_copy, workers=1, progress=lambda *_: scan.unlink(missing_ok=True))
    del before["testing/velodyne/000001.bin"]
    assert snapshot(scene_copy) == before


def test_a_read_only_subfolder(scene_copy, monkeypatch):
    change_a_scan(scene_copy)
    before = snapshot(scene_copy)
    monkeypatch.setattr(os, "access", lambda path, _: "velodyne_reduced" not in str(path))
    with pytest.raises(PointdataError, match=r"Permission denied.*velodyne_reduced"):
        convert_kitti(scene_copy)
    assert snapshot(scene_copy) == before


def test_a_source_that_changes_is_not_packed(scene_copy, tmp_path):
    scan = scene_copy / "training/velodyne_reduced/000000.bin"
    with pytest.raises(DataError, match="changed while"):
        pack_dataset(scene_copy, tmp_path / "pack", progress=lambda *_: os.utime(scan))
    assert not (tmp_path / "pack").exists()


def test_a_linked_disk_that_is_full_or_gone(scene_copy, tmp_path, other_disk):
    (out := tmp_path / "out").mkdir()
    (out / "training").symlink_to(other_disk)
    before = snapshot(convert_kitti(scene_copy, out).out_dir), snapshot(other_disk)

    def fill_it(*_):
        if list(other_disk.glob("*/.pointdata*/*.bin")):  # before the earlier outputs are touched
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(PointdataError, match="No space"):
        convert_kitti(scene_copy, out, crop=False, progress=fill_it)
    assert (snapshot(out), snapshot(other_disk)) == before
    shutil.rmtree(other_disk)
    with pytest.raises(PointdataError, match=r"No such file.*training"):
        convert_kitti(scene_copy, out)
    assert (out / "training").is_symlink()

"""Runs that are killed, that meet each other, or whose disk fails."""

import errno
import os
import random
import resource
import shutil
import signal
import sys
from itertools import count

import pytest

from pointdata.converters.kitti import convert_kitti
from pointdata.converters.nuscenes import convert_nuscenes
from pointdata.converters.packing import pack_dataset
from pointdata.converters.raw_tree import RawTree
from pointdata.errors import ConfigError, DataError, PointdataError
from pointdata.stores.hdf5_backend import HDF5Backend
from tests.trees import kitti, snapshot

FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "shutil.move"}


def in_child(job, kill_at=None):
    """Run `job` in a fork that gets SIGKILL at its so-manyth file operation. Gives their count."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        events = count()

        def watch(event, _):
            if event in FILE_EVENTS and next(events) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            job()
            os.write(writer, b"%d" % next(events))
        finally:
            os._exit(0)
    os.close(writer)
    status = os.waitpid(pid, 0)[1]
    with open(reader, "rb") as file:
        assert os.WIFSIGNALED(status) == (kill_at is not None)
        return int(file.read() or 0)


def visible(folder):
    return {name: data for name, data in snapshot(folder).items() if name[0] != "."}


def change_a_label(root):
    label = root / "training/label_2/000000.txt"
    label.write_text("".join(label.read_text().splitlines(True)[1:]))


def kill_often(job, out, kills, check_meanwhile):
    """Each time from the same start. The rerun must give the bytes of an undisturbed run."""
    start = shutil.copytree(out, out.with_name("start"))

    def reset():
        shutil.rmtree(out)
        shutil.copytree(start, out)

    job()
    states = visible(start), snapshot(out)
    assert states[0] != states[1]
    reset()
    for moment in random.Random(0).sample(range(in_child(job) - 8), kills):
        reset()
        in_child(job, moment)
        check_meanwhile(states)
        job()
        assert snapshot(out) == states[1], moment


@pytest.mark.parametrize(
    ("schema", "kills"), [("mmdet3d-1.x", 50), ("mmdet3d-0.x", 5), ("openpcdet", 5)]
)
def test_a_conversion_killed_at_any_moment(scene_copy, tmp_path, schema, kills):
    out = convert_kitti(scene_copy, tmp_path / "out", schema=schema).out_dir
    (out / "training/velodyne_reduced/mine.txt").write_text("the user's")
    change_a_label(scene_copy)

    def is_whole_or_refused(states):
        if visible(out) not in states:
            with pytest.raises(DataError, match="cut off"):
                kitti(out)

    kill_often(
        lambda: convert_kitti(scene_copy, out, schema=schema), out, kills, is_whole_or_refused
    )
    assert (out / "training/velodyne_reduced/mine.txt").exists()


def test_nuscenes_killed(nuscenes, tmp_path):
    def job():
        convert_nuscenes(nuscenes.with_name("raw"), tmp_path / "out", version="v1.0-mini")

    (tmp_path / "out").mkdir()
    kill_often(job, tmp_path / "out", 8, lambda states: None)


@pytest.mark.parametrize("backend", ["lmdb", "hdf5"])
def test_packing_killed_at_any_moment(scene, tmp_path, backend, monkeypatch):
    monkeypatch.setattr(HDF5Backend, "SHARD_BYTES", 1 << 17)
    out = tmp_path / "packs"
    pack_dataset(scene, out / "pack", backend, compressed=True)

    def is_whole(states):
        assert visible(out) in (*states, {})  # between two renames, the old pack is hidden

    kill_often(
        lambda: pack_dataset(scene, out / "pack", backend, overwrite=True), out, 15, is_whole
    )


@pytest.fixture
def reads(monkeypatch):
    """The frames that are converted."""
    seen, read = [], RawTree.read
    monkeypatch.setattr(RawTree, "read", lambda *a, **k: seen.append(a[1]) or read(*a, **k))
    return seen


def stop_at(frames, error):
    def progress(done, _):
        if done == frames:
            raise error

    return progress


def test_work_is_kept_unless_an_input_has_changed(scene_copy, tmp_path, reads):
    def frames_read(out, **options):
        reads.clear()
        convert_kitti(scene_copy, tmp_path / out, trust_labels=True, crop=True, **options)
        return len(reads)

    every = frames_read("whole")
    for out in ("kept", "outdated"):
        with pytest.raises(KeyboardInterrupt):
            frames_read(out, progress=stop_at(10, KeyboardInterrupt))
    assert frames_read("kept") == every - 10
    assert snapshot(tmp_path / "kept") == snapshot(tmp_path / "whole")
    assert frames_read("kept") == 0
    change_a_label(scene_copy)
    assert frames_read("outdated") == frames_read("kept") == every
    scan = scene_copy / "training/velodyne/000001.bin"
    before = scan.stat()
    scan.write_bytes(scan.read_bytes()[-16:] + scan.read_bytes()[:-16])
    os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert frames_read("kept") == every
    next((tmp_path / "kept/kitti_gt_database").iterdir()).unlink()
    assert frames_read("kept") == frames_read("kept", schema="openpcdet") == every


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
    os.utime(scene_copy / "training/velodyne/000000.bin")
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
    change_a_label(scene_copy)
    before = snapshot(scene_copy)
    with pytest.raises(DataError, match=r"000001\.bin: the file is missing"):
        convert_kitti(scene_copy, workers=1, progress=lambda *_: scan.unlink(missing_ok=True))
    del before["testing/velodyne/000001.bin"]
    assert snapshot(scene_copy) == before


def test_frames_that_were_only_checked_are_not_taken_for_done(scene_copy, tmp_path):
    listed = (split := scene_copy / "ImageSets/train.txt").read_text()
    split.write_text(listed + "999999\n")
    with pytest.raises(KeyboardInterrupt):
        convert_kitti(scene_copy, tmp_path / "a", progress=stop_at(3, KeyboardInterrupt))
    split.write_text(listed)
    a, b = (snapshot(convert_kitti(scene_copy, tmp_path / out).out_dir) for out in "ab")
    assert a == b


def test_a_renamed_folder_is_noticed(scene_copy):
    convert_kitti(scene_copy)
    (scene_copy / "training/image_2").rename(scene_copy / "training/images")
    convert_kitti(scene_copy)
    assert kitti(scene_copy).locations.images.endswith("training/images")


def test_a_read_only_subfolder(scene_copy, monkeypatch):
    change_a_label(scene_copy)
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

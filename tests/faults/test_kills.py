"""Runs that are killed."""

import os
import random
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count

import pytest

from pointdata import load_config
from pointdata.converters.kitti import convert_kitti
from pointdata.converters.nuscenes import convert_nuscenes
from pointdata.converters.packing import pack_dataset
from pointdata.errors import DataError
from pointdata.stores.commit import LOCK, settle
from pointdata.stores.locks import locked
from tests.faults.changes import change_a_label, change_a_scan, stop_at
from tests.trees import kitti, paste_step, snapshot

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
    events, rng = in_child(job) - 4, random.Random(0)
    late = rng.sample(range(events - 50, events), kills // 2)  # while outputs are moved into place
    for number, moment in enumerate([*late, *rng.sample(range(events - 50), kills - len(late))]):
        reset()
        in_child(job, moment)
        if number % 4:  # the others meet the rerun first
            check_meanwhile(states)
        job()
        assert snapshot(out) == states[1], moment


@pytest.mark.parametrize(
    ("schema", "kills"), [("mmdet3d-1.x", 50), ("mmdet3d-0.x", 6), ("openpcdet", 6)]
)
def test_a_conversion_killed_at_any_moment(scene_copy, tmp_path, schema, kills):
    out = convert_kitti(scene_copy, tmp_path / "out", schema=schema).out_dir
    (out / "training/velodyne_reduced/mine.txt").write_text("the user's")
    change_a_label(scene_copy)
    change_a_scan(scene_copy)

    def is_whole_and_usable(states):
        found, indexes = visible(out), ("kitti_infos_train.pkl", "kitti_dbinfos_train.pkl")
        if all(name in found for name in indexes):  # as any other program would read them
            needed = [name for name in found if name in indexes or name.endswith(".bin")]
            assert any(all(own.get(name) == found[name] for name in needed) for own in states)
        assert len(kitti(out, [dict(type="LoadPoints"), paste_step(out, Car=9)])[0]["points"])
        assert visible(out) in states

    kill_often(
        lambda: convert_kitti(scene_copy, out, schema=schema), out, kills, is_whole_and_usable
    )
    assert (out / "training/velodyne_reduced/mine.txt").exists()


def test_nuscenes_killed(nuscenes, tmp_path):
    def job():
        convert_nuscenes(nuscenes.with_name("raw"), tmp_path / "out", version="v1.0-mini")

    def is_whole_or_absent(states):
        settle(tmp_path / "out")
        assert visible(tmp_path / "out") in states

    (tmp_path / "out").mkdir()
    kill_often(job, tmp_path / "out", 8, is_whole_or_absent)


@pytest.mark.parametrize("backend", ["lmdb", "hdf5"])
def test_packing_killed_at_any_moment(scene, tmp_path, backend, small_shards):
    out = tmp_path / "packs"
    pack_dataset(scene, out / "pack", backend, compressed=True)

    def is_whole_and_usable(states):
        assert len(kitti(out / "pack", [dict(type="LoadPoints")])[0]["points"])
        assert visible(out) in states

    kill_often(
        lambda: pack_dataset(scene, out / "pack", backend, overwrite=True),
        out,
        16,
        is_whole_and_usable,
    )


def test_a_pack_that_is_hidden_between_its_two_renames_comes_back(scene, tmp_path):
    pack_dataset(scene, tmp_path / "pack")
    (tmp_path / "pack").rename(tmp_path / ".pointdata-packing-old-pack")
    assert load_config(tmp_path / "pack/kitti_config.py").class_names
    (tmp_path / "pack").rename(tmp_path / ".pointdata-packing-old-pack")
    assert len(kitti(tmp_path / "pack")) == len(kitti(scene))


@pytest.mark.parametrize("linked", ["training", "training/velodyne_reduced"])
def test_killed_with_scans_on_another_disk(scene_copy, tmp_path, other_disk, linked):
    out = tmp_path / "out"
    (out / linked).parent.mkdir(parents=True)
    (out / linked).symlink_to(other_disk)

    jobs = [partial(convert_kitti, scene_copy, crop=crop) for crop in (False, True)]
    expected = [snapshot(job(tmp_path / f"{n}").out_dir / linked) for n, job in enumerate(jobs)]
    for n in (0, 1):  # the first has no subfolder to merge into
        events = in_child(partial(jobs[n], out))
        assert snapshot(other_disk) == expected[n]
    for turn, moment in enumerate(range(events - 30, events - 130, -9)):
        in_child(partial(jobs[turn % 2], out), moment)
        kitti(out)
        assert {n: data for n, data in visible(other_disk).items() if "/." not in n} in expected
        jobs[turn % 2](out)
        assert snapshot(other_disk) == expected[turn % 2]
        assert not list(other_disk.rglob(".*"))


@pytest.fixture
def committed(scene_copy, monkeypatch):
    """A conversion that was cut off while it moved its outputs into place."""
    change_a_label(scene_copy)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(shutil, "move", stop_at(None, KeyboardInterrupt))
        convert_kitti(scene_copy)
    assert not (scene_copy / "kitti_infos_train.pkl").exists()
    return scene_copy


def test_a_reader_waits_while_outputs_are_moved(committed):
    with ThreadPoolExecutor(1) as pool:
        with locked(committed / LOCK, committed):
            dataset = pool.submit(kitti, committed)
            assert not wait([dataset], 0.3).done
        assert len(dataset.result(60)) == 8


def test_a_commit_from_an_archive_directs_no_writes(committed, tmp_path):
    copy = shutil.copytree(committed, tmp_path / "copy")
    before = snapshot(copy)
    with pytest.raises(DataError, match="create-data"):
        kitti(copy)
    assert snapshot(copy) == before
    assert snapshot(convert_kitti(copy).out_dir) == snapshot(convert_kitti(committed).out_dir)

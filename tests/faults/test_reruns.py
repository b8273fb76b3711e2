"""Finished work is kept, and every change is noticed."""

import os
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointdata.converters import packing
from pointdata.converters.database_only import rebuild_database
from pointdata.converters.kitti import convert_kitti
from pointdata.converters.packing import pack_dataset
from pointdata.converters.raw_tree import RawTree
from pointdata.errors import DataError
from pointdata.randomness import Draw
from pointdata.stores import open_store
from tests.faults.changes import change_a_label, change_a_scan, stop_at
from tests.trees import CAR_LABEL, kitti, paste_step, snapshot, write_base_tree, write_splits


def test_only_what_has_changed_is_converted(scene_copy, tmp_path, monkeypatch):
    seen, read = [], RawTree.read
    monkeypatch.setattr(RawTree, "read", lambda *a, **k: seen.append(a[1]) or read(*a, **k))

    def frames_read(out="kept", **options):
        seen.clear()
        convert_kitti(scene_copy, tmp_path / out, trust_labels=True, crop=True, **options)
        return len(seen)

    every = frames_read("whole")
    for out in ("kept", "outdated"):
        with pytest.raises(KeyboardInterrupt):
            frames_read(out, progress=stop_at(10, KeyboardInterrupt))
    assert frames_read() == every - 10
    assert snapshot(tmp_path / "kept") == snapshot(tmp_path / "whole")
    assert frames_read() == 0
    change_a_label(scene_copy)
    assert (frames_read(), frames_read("outdated")) == (1, every - 9)
    before = (scan := scene_copy / "training/velodyne/000001.bin").stat()
    change_a_scan(scene_copy)
    os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert frames_read() == frames_read("outdated") == 1
    next((tmp_path / "kept/kitti_gt_database").iterdir()).unlink()
    assert frames_read() == 1
    frames_read("fresh")
    assert snapshot(tmp_path / "kept") == snapshot(tmp_path / "fresh")
    assert snapshot(tmp_path / "outdated") == snapshot(tmp_path / "fresh")
    assert frames_read(schema="openpcdet") == every


NAMES = [f"00000{number}" for number in range(4)]
STEPS = st.tuples(
    st.sampled_from(["label", "split", "option", "output", "journal", "database"]),
    st.integers(0, 3),
    st.booleans(),
)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=1, max_size=5))
def test_any_history_gives_the_bytes_of_a_first_run(tmp_path_factory, steps):
    """Each step is a change, and then a run that may be interrupted."""
    work = tmp_path_factory.mktemp("history")
    raw, out, options = write_base_tree(work / "raw", NAMES), work / "out", {}
    convert_kitti(raw, out)
    for kind, number, is_interrupted in steps:
        if kind == "label":
            label = raw / f"training/label_2/{NAMES[number]}.txt"
            label.write_text(
                CAR_LABEL.replace("Car", "Van" if "Car" in label.read_text() else "Car")
            )
        elif kind == "split":
            write_splits(raw, train=NAMES[number:], val=NAMES[:1])
        elif kind == "option":
            options = [{}, dict(crop=False), dict(schema="openpcdet"), dict(with_patches=True)][
                number
            ]
        elif kind == "output":
            scan = out / f"training/velodyne_reduced/{NAMES[0]}.bin"
            scan.write_bytes(scan.read_bytes()[::-1][: None if number else 16])
        elif kind == "journal":
            data = (journal := out / ".pointdata-kitti-journal").read_bytes()
            journal.write_bytes(data[: 1000 * number] + b"?" + data[1000 * number + 1 :])
        else:
            convert_kitti(raw, out, **options)
            rebuild_database(raw, out, schema="mmdet3d-0.x")
        with suppress(KeyboardInterrupt):
            stop = stop_at(2, KeyboardInterrupt) if is_interrupted else None
            convert_kitti(raw, out, progress=stop, **options)
    convert_kitti(raw, out, **options)
    assert snapshot(out) == snapshot(convert_kitti(raw, work / "new", **options).out_dir)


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


@pytest.mark.parametrize("backend", ["lmdb", "hdf5"])
def test_packing_goes_on_and_repeats_nothing(
    scene_copy, tmp_path, backend, small_shards, monkeypatch
):
    seen, read = [], packing.read_bytes
    monkeypatch.setattr(packing, "read_bytes", lambda path: seen.append(path) or read(path))

    def records_read(out="kept", **options):
        seen.clear()
        pack_dataset(scene_copy, tmp_path / out, backend, overwrite=True, **options)
        return len(seen)

    every = records_read("whole")
    with pytest.raises(KeyboardInterrupt):
        records_read(progress=stop_at(6, KeyboardInterrupt))
    assert 0 < records_read() <= every - 6
    assert snapshot(tmp_path / "kept") == snapshot(tmp_path / "whole")
    assert records_read() == 0
    for changed in (
        scene_copy / "training/velodyne_reduced/000002.bin",
        next((scene_copy / "kitti_gt_database").iterdir()),
        scene_copy / "kitti_infos_val.pkl",
        tmp_path / "kept/pack_index.npy",
    ):
        os.utime(changed)
        assert records_read() == every, changed
    assert records_read(compressed=True) == every


def test_a_file_added_to_a_class_is_packed(tmp_path):
    for name in ("a/1.bin", "b/c/2.bin"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        (tmp_path / "in" / name).write_bytes(bytes(16))
        pack_dataset(tmp_path / "in", tmp_path / "out", overwrite=True)
        assert name in open_store(tmp_path / "out").files()


def test_a_trainer_never_gets_a_later_conversions_files(scene_copy):
    convert_kitti(scene_copy)
    steps = [dict(type="LoadPoints"), paste_step(scene_copy, Car=9)]
    dataset = kitti(scene_copy, steps)
    for_a_new_worker, before = pickle.dumps(dataset), digest(dataset[Draw.of(0, (0, 0, 0))])
    change_a_label(scene_copy)
    change_a_scan(scene_copy)
    convert_kitti(scene_copy)
    assert digest(dataset[Draw.of(0, (0, 0, 0))]) == before
    with pytest.raises(DataError, match=r"000001\.bin has been converted again"):
        dataset[1]
    with pytest.raises(DataError, match=r"gt_points\.bin has been converted again"):
        pickle.loads(for_a_new_worker)
    assert len(kitti(scene_copy, steps)[1]["points"])


def digest(sample):
    return sample["points"].array.tobytes(), sample["gt_bboxes_3d"].array.tobytes()


def test_a_trainer_never_scores_or_paints_with_a_later_conversions_files(scene_copy):
    convert_kitti(scene_copy, with_patches=True)
    steps = [
        dict(type="LoadPoints"),
        dict(type="LoadImageFromFile"),
        paste_step(scene_copy, Car=99),
    ]
    train = kitti(scene_copy, [*steps[:2], steps[2] | dict(sample_2d=True)])
    val = kitti(scene_copy, split="val", test_mode=True)
    nothing = [dict(boxes_3d=np.zeros((0, 7)), scores_3d=np.zeros(0), labels_3d=np.zeros(0))] * 3
    for label in scene_copy.glob("training/label_2/00000[0-7].txt"):
        label.write_text("".join(label.read_text().splitlines(True)[::-1]))
    convert_kitti(scene_copy, with_patches=True)
    with pytest.raises(DataError, match=r"\.png has been converted again"):
        [train[Draw.of(index, (0, 0, 0))] for index in range(8)]
    (scene_copy / "kitti_infos_val.pkl").chmod(0o640)
    assert len(val.format_results(nothing)[0]) == 3
    write_splits(scene_copy, val=(scene_copy / "ImageSets/val.txt").read_text().split()[::-1])
    convert_kitti(scene_copy, with_patches=True)
    with pytest.raises(DataError, match=r"infos_val\.pkl has been converted again"):
        val.evaluate(nothing)


def test_a_frame_that_a_conversion_removed_is_not_skipped_as_damaged(scene_copy):
    dataset = kitti(scene_copy, [dict(type="LoadPoints")], skip_damaged=True)
    write_splits(scene_copy, train=["000001"])
    convert_kitti(scene_copy)
    with pytest.raises(DataError, match="converted again"):
        dataset[0]

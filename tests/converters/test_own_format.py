from functools import cache, partial

import numpy as np
import pytest

from pointdata import build_dataset
from pointdata.checks import check_dataset
from pointdata.cli.main import main
from pointdata.converters.own_format import convert_frames
from pointdata.converters.packing import pack_dataset
from pointdata.datasets import DetectionDataset
from pointdata.errors import ConfigError, DataError
from pointdata.registry import CONVERTERS
from pointdata.structures import Frame, Objects
from tests.trees import CAR, base_points, run_python, snapshot, unpickle

SPLITS = dict(train=["a", "b"], val=["c"], test=["a"])


def read(split, name, extra=()):
    """The car of frame b stands ten metres to the left."""
    shift = np.eye(9)[1] * 10 * (name == "b")
    return base_points() + shift[:4], [np.r_[CAR, extra] + shift[: 7 + len(extra)]], ["Tug"]


def custom(root, split="train", pipeline=(), **settings):
    config = dict(type="CustomDataset", ann_file=root / f"custom_infos_{split}.pkl", **settings)
    return build_dataset(config | dict(pipeline=[dict(type="LoadPoints"), *pipeline]))


def perfect(boxes):
    return [dict(boxes_3d=np.array([boxes]), scores_3d=np.ones(1), labels_3d=np.zeros(1))]


@pytest.mark.parametrize("velocity", [(), (3, 4)])
def test_the_result_is_pasted_from_packed_and_scored(tmp_path, velocity):
    out = convert_frames(SPLITS, partial(read, extra=velocity), tmp_path / "out").out_dir
    assert check_dataset(out).items == []
    with pytest.raises(ConfigError, match="only the outputs"):
        check_dataset(out, classes=["Tug"])
    pack_dataset(out, tmp_path / "pack")
    for root in (out, tmp_path / "pack"):
        sampler = dict(info_path=root / "custom_dbinfos_train.pkl", sample_groups=dict(Tug=3))
        sampler["rate"] = 9
        dataset = custom(root, pipeline=[dict(type="ObjectSample", db_sampler=sampler)])
        sample = next(s for _ in range(99) if (s := dataset[0])["pasted_count"])
        expected = [read("train", name, velocity)[1][0] for name in "ab"]
        np.testing.assert_allclose(sample["gt_bboxes_3d"].array, expected, atol=1e-6)
        assert len(sample["points"]) == 25 + 20
        assert custom(root, "val").evaluate(perfect(CAR))["KITTI/Tug_3D_AP40_all"] == 100
        with pytest.raises(ConfigError, match="has no labels"):
            custom(root, "test", test_mode=True).evaluate(perfect(CAR))


def test_only_frames_whose_inputs_changed_are_read_again(tmp_path):
    seen, settings = [], {"a": 1, "b": 1, "c": 1}
    (tmp_path / "c.raw").touch()

    def names_read(out="out"):
        seen.clear()
        convert_frames(
            SPLITS,
            lambda split, name: seen.append(name) or read(split, name),
            tmp_path / out,
            depends_on=lambda split, name: [tmp_path / f"{name}.raw", settings[name]],
        )
        return sorted(seen)

    assert (names_read(), names_read()) == (["a", "a", "b", "c"], [])
    settings["b"] = 2
    (tmp_path / "c.raw").write_text("new")
    assert names_read() == ["b", "c"]
    names_read("fresh")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "fresh")


class Reader:
    def __init__(self, extra):
        self.extra = extra

    def __call__(self, split, name):
        return read(split, name, self.extra)


def test_any_change_to_the_reader_or_a_setting_is_noticed(tmp_path):
    table, file = np.zeros(2000), tmp_path / "raw"
    file.touch()

    def has_run(reader=read):
        settings = [table, {"files": [str(file)]}]
        report = convert_frames(SPLITS, reader, tmp_path / "out", depends_on=lambda *_: settings)
        return bool(report.splits)

    partials = partial(read, extra=(1, 1)), partial(read, extra=(1, 2))
    for reader in (cache(read), lambda *a: read(*a), *partials, Reader(()), Reader((1, 2)), read):
        assert (has_run(reader), has_run(reader)) == (True, False)
    table[1000] = 1
    assert has_run()
    file.write_text("new")
    assert (has_run(), has_run()) == (True, False)


def test_a_reader_that_is_in_no_file_always_runs(tmp_path):
    program = """from pointdata.converters.own_format import convert_frames
read = lambda *_: ([[0, 0, 0]], [[0, 0, -1, 2, 2, 2, 0]], [{!r}])
print(convert_frames(dict(train=["a"]), read, "out", depends_on=lambda *_: []).notes)"""
    for name in ("Old", "New"):
        assert "Every frame" in run_python("-c", program.format(name), cwd=tmp_path).stdout
    assert custom(tmp_path / "out").classes == ("New",)


def test_inputs_are_files_and_are_not_overwritten(tmp_path):
    (scan := tmp_path / "custom_scans/training/a.bin").parent.mkdir(parents=True)
    scan.write_text("raw")
    for path, message in ((scan, "is an input"), (scan.parent, "Give its files")):
        with pytest.raises(ConfigError, match=message):
            convert_frames(SPLITS, read, tmp_path, depends_on=lambda *_, path=path: [path])
    assert scan.read_text() == "raw"


def test_map_coordinates_keep_their_precision(tmp_path):
    far = np.array([5e5, 5e6, 0, 0, 0, 0, 0])
    frame = base_points() + far[:4], [CAR + far], ["Tug"]
    convert_frames(dict(train=["a"]), lambda *_: frame, tmp_path)
    infos, sample = unpickle(tmp_path / "custom_infos_train.pkl"), custom(tmp_path)[0]
    origin = np.array(infos["data_list"][0]["lidar_points"]["origin"])
    assert abs(sample["points"].array[:, :3] + origin - frame[0][:, :3]).max() < 1e-5
    assert abs(sample["gt_bboxes_3d"].array[0, :3] + origin - frame[1][0][:3]).max() < 1e-5


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (lambda: (np.zeros(9), [], []), r"frame b of train: .*shape \(9,\)"),
        (lambda: (base_points(), [CAR], []), "0 boxes have the shape"),
        (lambda: (base_points(), [-CAR], ["Tug"]), "negative size"),
        (lambda: (base_points(), [CAR * 1000], ["Tug"]), "measures 4000"),
        (lambda: (base_points(), [CAR], [None]), "a name for each box"),
        (lambda: (base_points(), [CAR] * 10_001, ["Tug"] * 10_001), "over the limit"),
        (lambda: (base_points(), None, None), "no labels"),
        (lambda: (base_points()[:, :3], [], []), "points have 4 columns in a and 3 columns in b"),
        (lambda: read("train", "b", (0, 0)), "boxes have 7 columns in c and 9 columns in b"),
        (lambda: np.load("lost.npy"), r"lost\.npy: the file is missing"),
    ],
)
def test_a_bad_frame_is_named_and_nothing_is_written(tmp_path, frame, message):
    with pytest.raises(DataError, match=message):
        convert_frames(SPLITS, lambda s, n: frame() if n == "b" else read(s, n), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "splits", [dict(train=["../a"]), dict(train=["a"], val=["a"]), dict(training=["a"]), {}]
)
def test_bad_splits_are_refused(tmp_path, splits):
    with pytest.raises(ConfigError):
        convert_frames(splits, read, tmp_path / "out")


def test_a_plugin_gets_the_default_paths(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    CONVERTERS.register_module(
        "tugs", module=lambda root_path, out_dir: convert_frames(SPLITS, read, out_dir)
    )
    assert main(["create-data", "tugs"]) == 0
    assert len(custom(tmp_path / "data/tugs")) == 2
    assert CONVERTERS.get("kitti").__name__ == "convert_kitti"
    assert main(["create-data", "kitti", "--max-sweeps=3"]) == 1
    assert "--max-sweeps cannot be used with kitti" in capsys.readouterr().err


def test_a_dataset_that_loads_its_own_frames_is_scored(tmp_path):
    class Listed(DetectionDataset):
        def load_frames(self):
            return [Frame("a", "a.bin", 4, Objects(["Tug"], CAR[None]))]

        def default_prefix(self, frames):
            return {"pts": "."}

    (tmp_path / "boxes.json").touch()
    scores = Listed(ann_file=tmp_path / "boxes.json").evaluate(perfect(CAR))
    assert scores["KITTI/Tug_3D_AP40_all"] == 100

import json
import os
from collections import Counter

import h5py
import numpy as np
import pytest
import torch
from torch.utils.data import BatchSampler, DistributedSampler, WeightedRandomSampler

from pointdata import build_dataloader
from pointdata.cli.main import main
from pointdata.converters.packing import pack_dataset
from pointdata.datasets import FolderDataset, HDF5Dataset, ManifestDataset
from pointdata.errors import ConfigError, DataError
from pointdata.stores import HDF5Writer
from pointdata.transforms import load_points

COUNTS = {"=chair": 20, "table": 10}
CSV = "path,label,weight\ntable/0.npy,table,1.5\n=chair/1.npy,=chair,2\n"


@pytest.fixture
def shapes(tmp_path):
    """Cloud i of a class has i in its first column."""
    rng = np.random.default_rng(0)
    for name, count in COUNTS.items():
        (tmp_path / "shapes" / name).mkdir(parents=True)
        for i in range(count):
            np.save(
                tmp_path / f"shapes/{name}/{i}.npy",
                np.column_stack([[i] * 8, rng.normal(5, 2, (8, 2))]),
            )
    (tmp_path / "shapes/table/.DS_Store").write_text("x")
    return tmp_path / "shapes"


@pytest.fixture
def numbered(tmp_path):
    """200 rows in 4 shards. Row i is filled with i."""
    with HDF5Writer(tmp_path / "h5", ["even", "odd"], shard_bytes=50 * (96 + 8 + 400)) as writer:
        for i in range(200):
            writer.append(data=np.full((8, 3), i, np.float32), label=i % 2)
    return HDF5Dataset(tmp_path / "h5")


def values(loader):
    return [int(value) for batch in loader for value in batch["points"][:, 0, 0]]


@pytest.mark.parametrize("backend", [None, "lmdb", "hdf5"])
def test_folders_of_classes(shapes, tmp_path, backend):
    if backend:
        pack_dataset(shapes, shapes := tmp_path / "pack", backend)
    batch = next(iter(build_dataloader(FolderDataset(shapes), batch_size=30, num_workers=2)))
    assert (batch["points"].shape, Counter(batch["label"].tolist())) == ((30, 8, 3), {0: 20, 1: 10})
    own = FolderDataset(
        shapes, loader=np.load, is_valid_file=lambda p: "/3." in p, target_transform=str
    )
    assert [(sample["label"], sample["points"][0, 0]) for sample in own] == [("0", 3), ("1", 3)]
    assert FolderDataset(shapes, class_pattern=r"(\d)").classes == tuple("0123456789")


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeffMy shapes\r\n\r\n"
        + CSV.replace(",", ";")
        .replace("\n", "\r\n;;\r\n")
        .replace("/", "\\")
        .replace("path", "Path"),
    ],
)
def test_a_manifest_as_spreadsheets_save_it(shapes, text):
    (shapes / "list.csv").write_bytes(text.encode())
    batch = next(
        iter(build_dataloader(ManifestDataset(shapes / "list.csv", test_mode=True), batch_size=2))
    )
    assert (batch["label"].tolist(), batch["weight"].tolist(), values([batch])) == (
        [1, 0],
        [1.5, 2],
        [0, 1],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV.partition("\n")[2], "no row has the headings"),
        (CSV.replace("1.5", "1,5"), "line 2: 4 cells"),
        (CSV.replace(",", ";").replace("1.5", "1,5"), "line 2: weight is '1,5'"),
        (CSV.replace("0.npy", "99.npy"), "line 2: there is no file"),
    ],
)
def test_a_doubtful_manifest_is_refused(shapes, text, cause):
    (shapes / "list.csv").write_text(text)
    with pytest.raises(DataError, match=cause):
        ManifestDataset(shapes / "list.csv")


def test_split_and_stats_and_normalising(shapes, tmp_path):
    assert main(["split", str(shapes), "--counts", "18", "6", "6"]) == 0
    assert (
        main(
            ["split", str(shapes), "--fractions", ".6", ".2", ".2", "--out", str(shapes / "b.csv")]
        )
        == 0
    )
    assert (shapes / "split.csv").read_text() == (shapes / "b.csv").read_text()
    assert ",=chair" not in (shapes / "b.csv").read_text()  # a spreadsheet would run it
    pack_dataset(shapes / "split.csv", tmp_path / "pack", "hdf5")
    parts = [
        ManifestDataset("split.csv", tmp_path / "pack", split=s) for s in ("train", "val", "test")
    ]
    assert [np.bincount(part.targets).tolist() for part in parts] == [[12, 6], [4, 2], [4, 2]]
    assert len({path for part in parts for path, _ in part.samples}) == 30
    with pytest.raises(ConfigError, match="split is None"):
        ManifestDataset(shapes / "split.csv")

    steps = [dict(type="NormalizePoints", stats=str(tmp_path / "point_stats.json"))]
    dataset = dict(
        type="ManifestDataset", ann_file=str(shapes / "split.csv"), split="train", pipeline=steps
    )
    (tmp_path / "c.py").write_text(f"train_dataloader = dict(batch_size=18, dataset={dataset})")
    assert main(["stats", str(tmp_path / "c.py"), "--out-dir", str(tmp_path)]) == 0
    expected = np.vstack([sample["points"] for sample in parts[0]])
    np.testing.assert_allclose(
        json.loads((tmp_path / "point_stats.json").read_text())["std"], expected.std(axis=0), 1e-5
    )
    points = next(iter(build_dataloader(dataset, batch_size=18)))["points"].reshape(-1, 3).numpy()
    np.testing.assert_allclose(
        [points.mean(axis=0), points.std(axis=0)], [[0] * 3, [1] * 3], atol=1e-5
    )


@pytest.mark.parametrize(
    "workers", [{}, dict(num_workers=4, multiprocessing_context="fork")], ids=str
)
def test_every_hdf5_row_holds_its_own_value(numbered, workers):
    assert (numbered[7]["label"], numbered.classes, len(numbered.paths)) == (1, ("even", "odd"), 4)
    assert values(build_dataloader(numbered, batch_size=7, shuffle=False, **workers)) == list(
        range(200)
    )


def test_files_like_modelnet40s(tmp_path):
    data = np.random.default_rng(0).random((6, 16, 3), np.float32)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", data=data, compression="gzip")
        file["label"], file["normal"] = np.uint8([[0], [1], [2]] * 2), -data
    (tmp_path / "files.txt").write_text("data/modelnet40/a.h5\r\n")
    (tmp_path / "shape_names.txt").write_text("bed\ncar\ncup\n")
    dataset = HDF5Dataset(tmp_path / "files.txt", extra_keys=["normal"], test_mode=True)
    whole = next(iter(build_dataloader(dataset, batch_size=6)))
    torch.testing.assert_close(whole, torch.utils.data.default_collate(list(dataset)))
    np.testing.assert_array_equal(whole["points"], data)
    assert (whole["label"].tolist(), dataset.classes[2]) == ([0, 1, 2] * 2, "cup")


def test_reading_in_a_window(numbered):
    ranks = [
        build_dataloader(numbered, batch_size=5, shuffle_window=10, rank=r, world_size=2)
        for r in (0, 1)
    ]
    first, second = map(values, ranks)
    assert sorted(first + second) == list(range(200))
    assert len({value // 50 for value in first}) == 2
    assert 0 < max(abs(value % 50 - place) for place, value in enumerate(first[:40])) < 10
    batches = iter(ranks[0])
    seen, state = values([next(batches)]), ranks[0].state_dict()
    rest = values(batches)
    ranks[0].load_state_dict(state)
    assert values(ranks[0]) == rest
    assert seen + rest != first


@pytest.mark.parametrize("as_batches", [False, True])
def test_torchs_samplers_are_repeatable(numbered, as_batches):
    def loader(**more):
        sampler = WeightedRandomSampler(
            [1, 0] * 100, 60, generator=torch.Generator().manual_seed(1)
        )
        order = (
            dict(batch_sampler=BatchSampler(sampler, 6, False))
            if as_batches
            else dict(sampler=sampler, batch_size=6)
        )
        return build_dataloader(numbered, **order, **more)

    one, other = loader(), loader(num_workers=2)
    first, second = values(one), values(one)
    other.set_epoch(1)
    assert values(other) == second != first
    assert (len(one), len(first), {value % 2 for value in first}) == (10, 60, {0})
    halves = [values(loader(rank=rank, world_size=2)) for rank in (0, 1)]
    assert sorted(halves[0] + halves[1]) == sorted(first)


def test_a_distributed_sampler_is_not_divided_again(numbered):
    sampler = DistributedSampler(numbered, 2, 1, shuffle=False)
    assert values(build_dataloader(numbered, sampler=sampler, rank=1, world_size=2)) == list(
        range(1, 200, 2)
    )


def test_the_cache_parses_once_and_is_never_stale(shapes, tmp_path, monkeypatch):
    def dataset(top):
        crop = dict(type="PointsRangeFilter", point_cloud_range=[-1, -99, -99, 99, top, 99])
        return FolderDataset(
            shapes, pipeline=[crop, dict(type="GlobalRotScaleTrans")], cache_dir=tmp_path / "cache"
        )

    parsed, parse = [], load_points.parse_scan
    monkeypatch.setattr(load_points, "parse_scan", lambda *given: parsed.append(1) or parse(*given))
    first, second = dataset(99)[0]["points"], dataset(99)[0]["points"]
    assert (len(parsed), torch.equal(first, second)) == (1, False)
    assert len(dataset(5)[0]["points"]) < len(first)
    path = shapes / "=chair/0.npy"
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    np.save(path, np.zeros((8, 3)))
    os.utime(path, ns=times)
    assert not dataset(99)[0]["points"].any()

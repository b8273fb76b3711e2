import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace

import numpy as np
import pytest

from pointdata import build_dataloader, load_config
from pointdata.checks import check_dataset
from pointdata.cli.main import main
from pointdata.converters import packing
from pointdata.converters.kitti import convert_kitti
from pointdata.converters.packing import pack_dataset
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import identity
from pointdata.registry import STORES
from pointdata.stores import Backend, lmdb_backend, open_store
from tests.loader.helpers import digests, loader_config
from tests.trees import kitti, paste_step, snapshot, unpickle

BACKENDS = ["lmdb", "hdf5"]


@pytest.fixture(scope="module", params=BACKENDS)
def pack(request, scene, tmp_path_factory):
    made = tmp_path_factory.mktemp("pack") / "made"
    assert main(["pack", str(scene), str(made), "--backend", request.param]) == 0
    return made.rename(made.with_name("moved"))


@pytest.mark.parametrize(
    "workers", [{}, *(dict(multiprocessing_context=c) for c in ("fork", "spawn"))], ids=str
)
def test_a_pack_gives_the_folders_batches(scene, pack, workers):
    loader = build_dataloader(loader_config(pack), num_workers=2, **workers)
    loader.dataset[0]
    assert digests(loader) == digests(build_dataloader(loader_config(scene)))


def test_a_pack_is_a_few_files_of_the_sources_size(scene, pack):
    files = snapshot(pack)
    needed = [
        data for name, data in snapshot(scene).items() if "reduced" in name or "/" not in name
    ]
    assert len(files) < 15
    assert sum(map(len, files.values())) < 1.1 * sum(map(len, needed))
    assert len(next(iter(build_dataloader(load_config(pack).test_dataloader)))["points"]) == 1


def test_damage_is_named(pack, tmp_path):
    assert check_dataset(pack).items == []
    copy = shutil.copytree(pack, tmp_path / "copy")
    largest = max(copy.iterdir(), key=lambda path: path.stat().st_size)
    with open(largest, "r+b") as file:
        file.seek(100_000)
        file.write(b"flaw")
    assert [fault.file for fault in check_dataset(copy).faults] == [str(largest)]
    largest.unlink()
    with pytest.raises(DataError, match=f"{largest.name}: .*missing"):
        kitti(copy)
    with pytest.raises(ConfigError, match="backend is 'folder'"):
        kitti(pack, backend="folder")


@pytest.mark.parametrize("schema", ["mmdet3d-0.x", "openpcdet"])
def test_other_peoples_conversions_with_images_and_compression(scene_copy, tmp_path, schema):
    convert_kitti(scene_copy, schema=schema, with_patches=True)
    (scene_copy / "kitti_manifest.json").unlink()
    pack_dataset(scene_copy, tmp_path / "pack", with_images=True, compressed=True)
    samples = []
    for root in (scene_copy, tmp_path / "pack"):
        steps = [
            dict(type="LoadPoints"),
            dict(type="LoadImageFromFile"),
            paste_step(root, Car=12) | dict(sample_2d=True),
        ]
        samples.append(next(iter(build_dataloader(kitti(root, steps), collate_fn=list)))[0])
    for key in ("points", "gt_bboxes_3d", "img"):
        np.testing.assert_array_equal(samples[0][key], samples[1][key])


@pytest.mark.parametrize("backend", BACKENDS)
def test_files_of_any_size_come_back_byte_for_byte(tmp_path, backend):
    (tmp_path / "in/a").mkdir(parents=True)
    rng = np.random.default_rng(0)
    for number, size in enumerate([0, 160, 7, *[1_920_000] * 50]):
        (tmp_path / f"in/a/{number}.bin").write_bytes(rng.bytes(size))
    pack_dataset(tmp_path / "in", tmp_path / "out", backend)
    store = open_store(tmp_path / "out")
    assert {n: store.read(f"{store.root}/{n}").tobytes() for n in store.files()} == snapshot(
        tmp_path / "in"
    )


def test_nothing_is_overwritten_unasked_or_left_half_done(scene, tmp_path, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    out = tmp_path / "pack"
    pack_dataset(scene, out)
    before = snapshot(out)
    with pytest.raises(ConfigError, match="--overwrite"):
        pack_dataset(scene, out)
    with pytest.raises(ConfigError, match="never overwritten"):
        pack_dataset(scene, tmp_path, overwrite=True)
    with pytest.raises(KeyboardInterrupt):
        pack_dataset(scene, out, "hdf5", overwrite=True, progress=interrupt)
    assert snapshot(out) == before
    kitti(out, [dict(type="LoadPoints")])[0]
    pack_dataset(scene, out, overwrite=True, compressed=True)
    assert len(kitti(out, [dict(type="LoadPoints")])[0]["points"]) > 1000
    monkeypatch.setattr(packing.shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    with pytest.raises(ConfigError, match="1 MB free"):
        pack_dataset(scene, tmp_path / "other")


def test_files_that_appear_meanwhile_are_not_replaced(scene, tmp_path, monkeypatch):
    (out := tmp_path / "pack").mkdir()
    with pytest.raises(ConfigError, match="never overwritten"):
        pack_dataset(scene, out, progress=lambda *_: (out / "notes").touch())
    (out / "notes").unlink()
    monkeypatch.chdir(out)
    with pytest.raises(ConfigError, match="run this from another"):
        pack_dataset(scene, ".")


def test_a_packs_config_may_be_edited_and_is_then_kept(scene, tmp_path):
    pack_dataset(scene, tmp_path / "pack")
    (config := tmp_path / "pack/kitti_config.py").write_text("mine = 1")
    assert len(kitti(tmp_path / "pack")) == 8
    with pytest.raises(ConfigError, match="has been edited"):
        pack_dataset(scene, tmp_path / "pack", overwrite=True)
    config.rename(tmp_path / "mine.py")
    pack_dataset(scene, tmp_path / "pack", overwrite=True)
    assert config.read_bytes() == (scene / config.name).read_bytes()


def test_a_plugin_can_add_a_store(scene, tmp_path):
    @STORES.register_module("loose")
    class Loose(Backend):
        @classmethod
        def write(cls, folder, records, classes):
            for number, record in enumerate(records):
                (folder / str(number)).write_bytes(record)

        def read(self, number):
            return np.fromfile(self.folder / str(number), np.uint8)

    pack_dataset(scene, tmp_path / "pack", "loose")
    assert digests(build_dataloader(loader_config(tmp_path / "pack"))) == digests(
        build_dataloader(loader_config(scene))
    )
    assert {"lmdb", "hdf5"} < STORES.module_dict.keys()


def test_many_lmdb_files_keep_few_open(scene, tmp_path, small_shards, monkeypatch):
    monkeypatch.setattr(lmdb_backend, "_MAX_OPEN", 2)
    monkeypatch.setattr(lmdb_backend, "_open", {})
    assert sum(n.endswith(".lmdb") for n in pack_dataset(scene, tmp_path / "pack").files) > 6
    loader = build_dataloader(loader_config(tmp_path / "pack"), num_workers=2)
    assert digests(loader) == digests(build_dataloader(loader_config(scene)))
    assert len(lmdb_backend._open) <= 2 + 2


def test_frames_that_only_trainval_has_are_packed(scene_copy, tmp_path):
    infos = unpickle(path := scene_copy / "kitti_infos_train.pkl")
    path.write_bytes(pickle.dumps(infos | {"data_list": infos["data_list"][:2]}))
    pack_dataset(scene_copy, tmp_path / "pack")
    dataset = kitti(tmp_path / "pack", [dict(type="LoadPoints")], split="trainval")
    assert all(len(dataset[index]["points"]) for index in range(11))


def test_a_replaced_lmdb_pack_is_not_closed_under_its_reader(scene, tmp_path):
    pack_dataset(scene, tmp_path / "pack")
    path = str(tmp_path / "pack/records.lmdb")
    with ThreadPoolExecutor(1) as pool:
        with lmdb_backend._environment(path, identity(path)) as old:
            pack_dataset(scene, tmp_path / "pack", overwrite=True, compressed=True)
            new = pool.submit(open_store, tmp_path / "pack")
            assert not wait([new], 0.2).done
            assert old.stat()["entries"]
        assert new.result(60).description.compressed

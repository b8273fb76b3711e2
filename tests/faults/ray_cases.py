"""A real cluster of two nodes, on loopback."""

import os
import signal
import time

import pytest

from pointdata.cli.main import main
from pointdata.converters.engine import Engine
from pointdata.converters.kitti import convert_kitti
from pointdata.converters.nuscenes import convert_nuscenes
from pointdata.converters.packing import pack_dataset
from pointdata.errors import DataError
from tests.ray_cluster import loopback_cluster
from tests.trees import snapshot


@pytest.fixture(scope="module")
def on_ray():
    with loopback_cluster() as address:
        yield dict(engine="ray", address=address)


def test_the_command_gives_the_local_bytes(scene, tmp_path, on_ray, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["create-data", "kitti", f"--root-path={scene}", "--with-patches"]
    assert main([*command, "--out-dir=local"]) == 0
    assert main([*command, "--out-dir=ray", "--engine=ray", "--address", on_ray["address"]]) == 0
    assert snapshot(tmp_path / "ray") == snapshot(tmp_path / "local")


def test_nuscenes_and_packs(nuscenes, tmp_path, on_ray, small_shards):
    for name, options in (("local", {}), ("ray", on_ray)):
        out = tmp_path / name
        convert_nuscenes(nuscenes.with_name("raw"), out / "a", version="v1.0-mini", **options)
        for backend in ("hdf5", "lmdb"):
            assert len(pack_dataset(nuscenes, out / backend, backend, **options).files) > 12
    assert snapshot(tmp_path / "ray") == snapshot(tmp_path / "local")


def test_workers_that_are_killed(scene, tmp_path, on_ray, monkeypatch):
    """On two frames, a worker dies once it has written their files."""
    plain_map, graves = Engine.map, tmp_path / "graves"
    graves.mkdir()

    def deadly_map(engine, work, batches):
        def deadly(batch):
            result, grave = work(batch), graves / batch[0].name
            if batch[0].name in ("000003", "000005") and not grave.exists():
                grave.touch()
                os.kill(os.getpid(), signal.SIGKILL)
                time.sleep(9)
            return result

        return plain_map(engine, deadly, batches)

    convert_kitti(scene, tmp_path / "local")
    monkeypatch.setattr(Engine, "map", deadly_map)
    convert_kitti(scene, tmp_path / "ray", **on_ray)
    assert len(list(graves.iterdir())) == 2
    assert snapshot(tmp_path / "ray") == snapshot(tmp_path / "local")


def test_faults_come_back_with_their_files(scene_copy, on_ray):
    (scene_copy / "training/label_2/000002.txt").write_text("Car 1 2\n")
    with pytest.raises(DataError, match=r"000002\.txt, line 1"):
        convert_kitti(scene_copy, **on_ray)

"""The fixtures import what they need, since tests/cuda runs where little else is installed."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

with suppress(ImportError):
    from hypothesis import settings

    settings.register_profile(
        "seeded", derandomize=True, deadline=None, max_examples=60, database=None
    )
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("POINTDATA_SAMPLES", Path(__file__).parents[2] / "shared/data"))
    if not (folder / "kitti").is_dir():
        pytest.skip("needs the real sample data: see CONTRIBUTING.md")
    return folder


@pytest.fixture(scope="session")
def peer_python():
    if not os.environ.get("POINTDATA_PEER_PYTHON"):
        pytest.skip("needs mmdet3d: set POINTDATA_PEER_PYTHON to a Python that has it")
    return os.environ["POINTDATA_PEER_PYTHON"]


@pytest.fixture(scope="session")
def real_kitti(shared, tmp_path_factory):
    """The real frames, converted into a folder apart from their read-only root."""
    from pointdata.converters.kitti import convert_kitti

    return convert_kitti(shared / "kitti", tmp_path_factory.mktemp("real")).out_dir


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """The generated scene, converted in place. Tests must not change it."""
    from pointdata.converters.kitti import convert_kitti
    from pointdata.scene import write_kitti_scene

    root = tmp_path_factory.mktemp("scene")
    write_kitti_scene(root, train=8, val=3, test=2)
    convert_kitti(root)
    return root


@pytest.fixture
def scene_copy(scene, tmp_path):
    return Path(shutil.copytree(scene, tmp_path / "scene"))


@pytest.fixture
def small_shards(monkeypatch):
    for backend in ("hdf5_backend.HDF5Backend", "lmdb_backend.LMDBBackend"):
        monkeypatch.setattr(f"pointdata.stores.{backend}.shard_bytes", lambda total: total // 8)


@pytest.fixture
def base(tmp_path):
    """A raw tree with one frame that holds one car."""
    from tests.trees import write_base_tree

    return write_base_tree(tmp_path / "base")


@pytest.fixture(scope="session")
def nuscenes(tmp_path_factory):
    """The generated scene as nuScenes, converted into a folder beside its root, which is `raw`."""
    from pointdata.converters.nuscenes import convert_nuscenes
    from tests.nuscenes_scene import write_nuscenes

    raw = write_nuscenes(tmp_path_factory.mktemp("nuscenes") / "raw")
    return convert_nuscenes(raw, raw.with_name("out"), version="v1.0-mini").out_dir

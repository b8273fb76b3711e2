import shutil

import pytest

from tests.trees import run_python

CONVERT = """
import importlib.util, pathlib, runpy, sys, time
mim = pathlib.Path(importlib.util.find_spec("mmdet3d").origin).parent / ".mim"
sys.path.insert(0, str(mim))
time.sleep = lambda seconds: None
runpy.run_path(str(mim / "tools/create_data.py"), run_name="__main__")
"""


@pytest.fixture(scope="session")
def peer_kitti(shared, peer_python, tmp_path_factory):
    """The real frames, converted by the real mmdet3d."""
    folder = tmp_path_factory.mktemp("peer")
    root = folder / "data/kitti"
    shutil.copytree(shared / "kitti", root, copy_function=shutil.copyfile)
    for path in (root, *root.iterdir()):
        path.chmod(0o755)
    run_python("-c", CONVERT, "kitti", "--with-plane", python=peer_python, cwd=folder)
    return root

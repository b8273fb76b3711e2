import os
import shutil

from tests.trees import REPOSITORY, run_python


def test_kernels_run_and_say_so_where_nothing_can_be_cached(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "pointdata", tmp_path / "pointdata", ignore=ignored)
    blocked = tmp_path / "pointdata/ops/__pycache__"
    blocked.touch()  # a file where the folder would be stops even root
    environment = {**os.environ, "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    code = "from pointdata.ops import *; print(box_collision([[1] * 7], [[1] * 7]))"
    done = run_python("-c", code, cwd=tmp_path, env=environment)
    assert done.stdout.strip() == "[[ True]]"
    assert "compiling kernels" in done.stderr

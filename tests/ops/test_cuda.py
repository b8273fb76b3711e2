"""What can be checked of the CUDA back end without a GPU."""

import os
from importlib.util import find_spec

import pytest
import torch

from pointdata import build_dataloader
from pointdata.errors import ConfigError
from tests.trees import REPOSITORY, kitti, paste_step, run_python

needs_numba_cuda = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the extra `cuda`")

COMPILE = """
from types import SimpleNamespace
from numba import cuda, float32, float64, int64, uint8
from numba.cuda import dispatcher
from pointdata.ops import cuda_kernels as kernels

# Functions that a kernel calls are compiled for the current device, and here there is none.
dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
single, double, flags = float32[:, ::1], float64[:, ::1], uint8[:, ::1]
for kernel, types in [
    (kernels.box_pairs, (single, single, flags, int64, int64)),
    (kernels.box_pairs, (single, single, single, int64, int64)),
    (kernels.box_pairs, (single, double, double, int64, int64)),
    (kernels.points_in_boxes, (single, single, flags, int64)),
    (kernels.points_in_boxes, (double, double, flags, int64)),
]:
    ptx, _ = cuda.compile_ptx(kernel.py_func, types, cc=(9, 0))
    print(".target sm_90" in ptx and ".entry" in ptx)
"""
BARE_PYTEST = """
import os, sys, pytest
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
sys.modules.update(dict.fromkeys(["mmengine", "shapely", "hypothesis", "PIL", "rich", "yaml"]))
sys.exit(pytest.main(["-q", "tests/cuda", "-k", "odd"]))
"""
SIMULATOR = dict(cwd=REPOSITORY, env={**os.environ, "NUMBA_ENABLE_CUDASIM": "1"})


@needs_numba_cuda
def test_the_cuda_tests_pass_in_the_simulator():
    assert " passed" in run_python("-m", "pytest", "-q", "tests/cuda", **SIMULATOR).stdout


@needs_numba_cuda
def test_they_need_no_more_than_a_bare_gpu_machine_has():
    assert "4 passed" in run_python("-c", BARE_PYTEST, **SIMULATOR).stdout


@needs_numba_cuda
def test_every_kernel_compiles_for_a_real_gpu():
    assert run_python("-c", COMPILE).stdout.split() == ["True"] * 5


def test_importing_and_loading_touch_no_cuda(scene):
    code = f"""
import sys, torch
from pointdata import build_dataloader, load_config
config = load_config("configs/kitti/five_step.py", {str(scene)!r})
next(iter(build_dataloader(config.train_dataloader)))
print(torch.cuda.is_initialized(), "pointdata.ops.cuda" in sys.modules)
"""
    assert run_python("-c", code).stdout.split() == ["False", "False"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_cuda_without_it_is_an_error(scene):
    step = paste_step(scene, Car=1)
    step["db_sampler"]["device"] = "cuda"
    with pytest.raises(ConfigError, match=r"CUDA|GPU"):
        kitti(scene, [step])
    with pytest.raises(ConfigError, match=r"CUDA|GPU"):
        build_dataloader(kitti(scene), device="cuda")

"""These tests run on a GPU, or in numba's simulator, as tests/ops/test_cuda.py runs them."""

import os
from importlib.util import find_spec

import pytest
import torch

from pointdata.ops import api

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"


@pytest.fixture
def device(monkeypatch):
    """Where to put tensors for the public ops to reach the CUDA kernels."""
    if not find_spec("numba_cuda") or not (SIMULATED or torch.cuda.is_available()):
        pytest.skip("needs numba-cuda and a GPU; tests/ops/test_cuda.py runs it in the simulator")
    if SIMULATED:
        monkeypatch.setattr(api, "_on_gpu", lambda a, b: isinstance(a, torch.Tensor))
    return "cpu" if SIMULATED else "cuda"


@pytest.fixture
def gpu():
    if SIMULATED or not torch.cuda.is_available():
        pytest.skip("needs a real GPU")
    return "cuda"

"""Choosing a device. Nothing here touches CUDA until it is asked for."""

import re
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from pointdata.errors import ConfigError


def is_cpu(device: Any) -> bool:
    if not re.fullmatch(r"None|(cpu|cuda)(:\d+)?", str(device)):
        raise ConfigError(f"device is 'cpu', 'cuda' or such as 'cuda:1', not {device!r}.")
    return not str(device).startswith("cuda")


def cuda_device(device: Any) -> Any:
    """A `torch.device` with its index settled, since each thread has its own current device."""
    import torch

    if not torch.cuda.is_available():
        cause = "finds no GPU" if torch.version.cuda else "is built without CUDA"
        raise ConfigError(
            f"device is {str(device)!r}, but torch {torch.__version__} {cause}. Use 'cpu'."
        )
    index = torch.device(device).index
    if index is not None and index >= torch.cuda.device_count():
        raise ConfigError(
            f"device is {str(device)!r}, but there are {torch.cuda.device_count()} GPUs."
        )
    return torch.device("cuda", torch.cuda.current_device() if index is None else index)


def cuda_back_end() -> ModuleType:
    if find_spec("numba_cuda") is None:
        raise ConfigError(
            'CUDA kernels need numba-cuda. In the clone of pointdata: pip install ".[cuda]", or '
            '".[cuda12]" if torch is built for CUDA 12.'
        )
    return import_module("pointdata.ops.cuda")

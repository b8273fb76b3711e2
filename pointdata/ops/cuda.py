"""Launching the CUDA kernels on torch's tensors, in torch's current stream.

In numba's simulator (NUMBA_ENABLE_CUDASIM=1), CPU tensors stand in for the GPU's.
"""

import threading
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numba import config, cuda

from pointdata.ops import cuda_kernels
from pointdata.ops.devices import cuda_device
from pointdata.ops.geometry import COLLISION

SIMULATED = bool(config.ENABLE_CUDASIM)

# Threads in a block, and in a launch that fills any GPU. The simulator starts a real one for each.
_BLOCK, _THREADS = (8, 32) if SIMULATED else (256, 1 << 20)
_LEAST_BLOCKS = 128  # numba warns of fewer, and idle blocks cost next to nothing
_launch_lock = threading.Lock()  # numba sets up its devices unlocked; its simulator runs one kernel


def kernel_device(device: Any) -> torch.device:
    return torch.device("cpu") if SIMULATED else cuda_device(device)


def box_pairs(kind: int, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Inputs, here and below, are contiguous, float32 or float64, and on one device."""
    dtype = torch.uint8 if kind == COLLISION else torch.promote_types(a.dtype, b.dtype)
    return _launch(cuda_kernels.box_pairs, a, b, dtype, kind)


def points_in_boxes(points: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    return _launch(cuda_kernels.points_in_boxes, points, boxes, torch.uint8)


def candidate_hits(boxes: np.ndarray, count: int, device: torch.device) -> np.ndarray:
    """`pasting.candidate_hits` in one launch, on a side stream that waits for no training step."""
    with ExitStack() as stack:
        if not SIMULATED:
            stack.enter_context(torch.cuda.device(device))  # or leaving the stream selects GPU 0
            stack.enter_context(torch.cuda.stream(_side_stream(device, threading.get_ident())))
        every = torch.from_numpy(boxes).to(device)
        return box_pairs(COLLISION, every[:count], every).cpu().numpy()


@lru_cache(maxsize=256)
def _side_stream(device: torch.device, thread: int) -> torch.cuda.Stream:
    """One for each thread, and kept, since torch's allocator has a pool for each stream."""
    return torch.cuda.Stream(device)


@lru_cache(maxsize=256)
def _numba_stream(device: int, handle: int) -> Any:
    return cuda.external_stream(handle) if handle else 0


def _launch(
    kernel: Any, rows: torch.Tensor, columns: torch.Tensor, dtype: torch.dtype, *more: int
) -> torch.Tensor:
    """Booleans are written as uint8, which every supported torch can hand to numba."""
    out = torch.empty((len(rows), len(columns)), dtype=dtype, device=rows.device)
    if out.numel():
        lanes = min(len(rows), -(-_THREADS // len(columns)))
        blocks = -(-lanes * len(columns) // _BLOCK)
        tensors = rows, columns, out
        if SIMULATED:
            with _launch_lock:
                kernel[blocks, _BLOCK](*(tensor.numpy() for tensor in tensors), lanes, *more)
        else:
            index = rows.device.index
            with _launch_lock, torch.cuda.device(index), cuda.gpus[index]:
                stream = _numba_stream(index, torch.cuda.current_stream(index).cuda_stream)
                arrays = (cuda.as_cuda_array(tensor, sync=False) for tensor in tensors)
                kernel[max(blocks, _LEAST_BLOCKS), _BLOCK, stream](*arrays, lanes, *more)
    return out.view(torch.bool) if dtype == torch.uint8 else out

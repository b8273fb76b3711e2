"""A batch as one buffer. Between processes, each separate tensor costs a file descriptor,
a mapping and a handshake."""

import io
import pickle
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from pointdata.structures.array_wrapper import as_tensor

_ALIGNMENT = 64
_INLINE_BYTES = 4096  # smaller arrays travel in the pickle itself
_SHARED_MEMORY = Path("/dev/shm")


class Packed(NamedTuple):
    structure: bytes
    spans: list[tuple[int, int]]
    buffer: torch.Tensor | bytes


def aligned_spans(sizes: Iterable[int]) -> tuple[list[tuple[int, int]], int]:
    """Where blocks of these sizes start and stop in one buffer, and its size."""
    spans, start = [], 0
    for size in sizes:
        spans.append((start, start + size))
        start += -(-size // _ALIGNMENT) * _ALIGNMENT
    return spans, start


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is torch.Tensor:
            try:
                return as_tensor, (value.numpy(),)
            except (RuntimeError, TypeError):  # NumPy lacks its type, or it has a gradient
                pass
        return NotImplemented


class Packer:
    """Packs into a ring of shared buffers, since fresh shared memory is slow to touch.

    A buffer is used again after `in_flight` further batches. By then it must be unpacked.
    """

    def __init__(self, in_flight: int, workers: int) -> None:
        self._ring = [torch.empty(0, dtype=torch.uint8)] * (in_flight + 1)
        self._turn = 0
        self._workers = workers

    def pack(self, batch: Any) -> Packed:
        arrays: list[memoryview] = []

        def set_aside(array: pickle.PickleBuffer) -> bool:
            is_small = array.raw().nbytes < _INLINE_BYTES
            if not is_small:
                arrays.append(array.raw())
            return is_small

        structure = io.BytesIO()
        _Pickler(structure, protocol=5, buffer_callback=set_aside).dump(batch)
        spans, size = aligned_spans(map(len, arrays))
        shared = self._shared(size) if size else None
        target = np.empty(size, np.uint8) if shared is None else shared.numpy()
        for (start, stop), array in zip(spans, arrays, strict=True):
            target[start:stop] = np.frombuffer(array, np.uint8)
        return Packed(structure.getvalue(), spans, target.tobytes() if shared is None else shared)

    def _shared(self, size: int) -> torch.Tensor | None:
        """None where shared memory is short, as in Docker: the batch then goes through a pipe."""
        self._turn = (self._turn + 1) % len(self._ring)
        if len(self._ring[self._turn]) < size:
            room = size + size // 4
            needed = 2 * room * self._workers  # the others may be asking at this very moment
            if _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free < needed:
                return None
            self._ring[self._turn] = torch.empty(room, dtype=torch.uint8).share_memory_()
        return self._ring[self._turn]


def unpack(packed: Packed) -> Any:
    """The batch in memory of its own, so that keeping it holds no file descriptor."""
    structure, spans, buffer = packed
    source = np.frombuffer(buffer, np.uint8) if isinstance(buffer, bytes) else buffer.numpy()
    return pickle.loads(structure, buffers=[source[start:stop].copy() for start, stop in spans])

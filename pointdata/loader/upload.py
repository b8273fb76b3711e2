"""Copying batches to a GPU while the training step runs."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

import numpy as np
import torch

from pointdata.loader.packing import aligned_spans
from pointdata.parallel import ordered_map
from pointdata.structures import DataContainer
from pointdata.structures.array_wrapper import ArrayWrapper


def map_tensors(batch: Any, change: Callable[[torch.Tensor], Any], is_moved: bool = True) -> Any:
    """The batch with each tensor changed. Boxes and points count as tensors, even if `cpu_only`."""
    if isinstance(batch, ArrayWrapper):
        return change(batch.tensor)
    if isinstance(batch, torch.Tensor):
        return change(batch) if is_moved and batch.device.type == "cpu" else batch
    if isinstance(batch, DataContainer):
        return batch.holding(map_tensors(batch.data, change, not batch.cpu_only))
    if isinstance(batch, dict) and is_moved:
        return {key: map_tensors(value, change) for key, value in batch.items()}
    if type(batch) in (list, tuple):
        return type(batch)(map_tensors(value, change, is_moved) for value in batch)
    return batch


def as_one_buffer(batch: Any, pin: bool) -> tuple[torch.Tensor, Callable[[torch.Tensor], Any]]:
    """A batch's tensors as bytes, and a function that makes the batch from a copy of them."""
    parts: list[np.ndarray] = []
    map_tensors(
        batch, lambda t: parts.append(t.detach().contiguous().view(-1).view(torch.uint8).numpy())
    )
    spans, size = aligned_spans(map(len, parts))
    buffer = torch.empty(size, dtype=torch.uint8, pin_memory=pin)
    for (start, stop), part in zip(spans, parts, strict=True):
        buffer.numpy()[start:stop] = part

    def rebuild(copy: torch.Tensor) -> Any:
        pieces = (copy[start:stop] for start, stop in spans)
        return map_tensors(batch, lambda tensor: next(pieces).view(tensor.dtype).view(tensor.shape))

    return buffer, rebuild


class Uploader:
    """A thread sends each batch, one ahead, as one pinned buffer on a side stream."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device)

    def _send(self, batch: Any) -> tuple[Any, torch.Tensor, torch.cuda.Event]:
        torch.cuda.set_device(self._device)  # or pinning would open a context on GPU 0
        pinned, rebuild = as_one_buffer(batch, pin=True)
        with torch.cuda.stream(self._stream):
            copy = pinned.to(self._device, non_blocking=True)
        return rebuild(copy), copy, self._stream.record_event()

    def deliver(self, batches: Iterable[Any]) -> Generator[Any, None, None]:
        with closing(ordered_map(self._send, batches, workers=1, ahead=1)) as sent:
            for batch, copy, arrived in sent:
                stream = torch.cuda.current_stream(self._device)
                stream.wait_event(arrived)
                copy.record_stream(stream)  # its memory is not used again while the step needs it
                yield batch

"""Copying batches to a GPU while the training step runs."""

import copy
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

import numpy as np
import torch
from mmengine.structures import BaseDataElement

from pointdata.loader.packing import aligned_spans
from pointdata.parallel import ordered_map
from pointdata.structures import DataContainer, LiDARInstance3DBoxes
from pointdata.structures.box_properties import PlacedBoxes


def map_tensors(batch: Any, change: Callable[[torch.Tensor], Any], is_moved: bool = True) -> Any:
    """The batch with each tensor changed. Boxes count as tensors, even if `cpu_only`."""
    if isinstance(batch, torch.Tensor):
        return change(batch) if is_moved and batch.device.type == "cpu" else batch
    if isinstance(batch, LiDARInstance3DBoxes):
        return PlacedBoxes(change(batch.tensor), type(batch))
    if isinstance(batch, DataContainer):
        return batch.holding(map_tensors(batch.data, change, not batch.cpu_only))
    if isinstance(batch, list | tuple):
        values = [map_tensors(value, change, is_moved) for value in batch]
        return getattr(batch, "_make", type(batch))(values)  # a named tuple has `_make`
    if isinstance(batch, dict) and is_moved:
        changed: Any = copy.copy(batch)
        changed.update({key: map_tensors(value, change) for key, value in batch.items()})
    elif isinstance(batch, BaseDataElement):
        changed = batch.new()
        for key in sorted(set(batch.keys()) - {"eval_ann_info"}):  # which is for the metric
            setattr(changed, key, map_tensors(batch.get(key), change))
    elif isinstance(getattr(batch, "tensor", None), torch.Tensor):  # mmdet3d's boxes
        changed = copy.copy(batch)
        changed.tensor = change(batch.tensor)
    else:
        return batch
    return changed


def as_one_buffer(batch: Any, pin: bool) -> tuple[torch.Tensor, Callable[[torch.Tensor], Any]]:
    """A batch's tensors as bytes, and a function that makes the batch from a copy of them."""
    parts: list[np.ndarray] = []

    def note(tensor: torch.Tensor) -> torch.Tensor:
        values = tensor.detach().contiguous().as_strided((tensor.numel(),), (1,))
        parts.append(values.view(torch.uint8).numpy())
        return tensor

    map_tensors(batch, note)
    spans, size = aligned_spans(map(len, parts))
    buffer = torch.empty(size, dtype=torch.uint8, pin_memory=pin)
    for (start, stop), part in zip(spans, parts, strict=True):
        buffer.numpy()[start:stop] = part

    def rebuild(moved: torch.Tensor) -> Any:
        pieces = (moved[start:stop] for start, stop in spans)
        return map_tensors(batch, lambda tensor: next(pieces).view(tensor.dtype).view(tensor.shape))

    return buffer, rebuild


def pinned(batch: Any, device: torch.device) -> Any:
    torch.cuda.set_device(device)  # of this thread, or pinning would open a context on GPU 0
    buffer, rebuild = as_one_buffer(batch, pin=True)
    return rebuild(buffer)


class Uploader:
    """A thread sends each batch, one ahead, as one pinned buffer on a side stream."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device)

    def _send(self, batch: Any) -> tuple[Any, torch.Tensor, torch.cuda.Event]:
        torch.cuda.set_device(self._device)  # or pinning would open a context on GPU 0
        buffer, rebuild = as_one_buffer(batch, pin=True)
        with torch.cuda.stream(self._stream):
            moved = buffer.to(self._device, non_blocking=True)
        return rebuild(moved), moved, self._stream.record_event()

    def deliver(self, batches: Iterable[Any]) -> Generator[Any, None, None]:
        with closing(ordered_map(self._send, batches, workers=1, ahead=1)) as sent:
            for batch, moved, arrived in sent:
                stream = torch.cuda.current_stream(self._device)
                stream.wait_event(arrived)
                moved.record_stream(stream)  # its memory is not used again while the step needs it
                yield batch

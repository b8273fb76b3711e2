"""Samples to a batch, and a batch to plain tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmengine.structures import BaseDataElement
from torch.utils.data import default_collate

from pointdata.arguments import whole_number
from pointdata.structures import DataContainer
from pointdata.structures.array_wrapper import ArrayWrapper
from pointdata.structures.box_properties import PlacedBoxes


def collate(batch: Sequence[Any], samples_per_gpu: int | None = None) -> Any:
    """mmcv's `collate`. Containers are cut into chunks of `samples_per_gpu`, by default one.

    Dicts are collated by key and lists by position. Anything else goes to torch's own collate.
    """
    if not len(batch):
        raise ValueError("A batch needs at least one sample.")
    size = len(batch) if samples_per_gpu is None else samples_per_gpu
    return _collate(batch, whole_number("samples_per_gpu", size, 1))


def _collate(batch: Sequence[Any], size: int, name: str = "sample") -> Any:
    first = batch[0]
    if isinstance(first, DataContainer):
        items = [container.data for container in batch]
        chunks: list[Any] = [items[start : start + size] for start in range(0, len(items), size)]
        if first.stack and not first.cpu_only:
            chunks = [pad_and_stack(chunk, first.pad_dims, first.padding_value) for chunk in chunks]
        return first.holding(chunks)
    if isinstance(first, Mapping):
        if any(sample.keys() != first.keys() for sample in batch):
            raise ValueError("The samples of a batch have different keys.")
        if "data_samples" in first:  # from Pack3DDetInputs, whose models batch for themselves
            inputs = {key: [sample["inputs"][key] for sample in batch] for key in first["inputs"]}
            return {"inputs": inputs, "data_samples": [sample["data_samples"] for sample in batch]}
        return {key: _collate([sample[key] for sample in batch], size, key) for key in first}
    if isinstance(first, list | tuple):
        if any(len(sample) != len(first) for sample in batch):
            raise ValueError(
                f"{name!r}: lists of different lengths cannot be collated by position. "
                "Wrap each in DataContainer(..., cpu_only=True)."
            )
        return [_collate(column, size, name) for column in zip(*batch, strict=True)]
    try:
        return default_collate(list(batch))
    except (TypeError, RuntimeError) as error:
        raise TypeError(
            f"{name!r} cannot be batched ({error}). End the pipeline with Collect3D, or give "
            "clouds one size by PointSample. Wrap values of your own in "
            "DataContainer(..., cpu_only=True)."
        ) from None


def pad_and_stack(
    tensors: Sequence[torch.Tensor], pad_dims: int | None, value: float
) -> torch.Tensor:
    """Stack, after padding the last `pad_dims` axes at their ends."""
    shapes = [tuple(tensor.shape) for tensor in tensors]
    fixed = len(shapes[0]) - (pad_dims or 0)
    if fixed < 0 or any(len(s) != len(shapes[0]) or s[:fixed] != shapes[0][:fixed] for s in shapes):
        raise ValueError(
            f"Tensors of the shapes {shapes} cannot be stacked with pad_dims={pad_dims}."
        )
    if len(set(shapes)) == 1:
        return torch.stack(list(tensors))
    stacked = tensors[0].new_full((len(tensors), *map(max, zip(*shapes, strict=True))), value)
    for row, tensor in zip(stacked, tensors, strict=True):
        row[tuple(map(slice, tensor.shape))] = tensor
    return stacked


def unwrap(batch: Any, device: torch.device | str | None = None) -> Any:
    """A collated batch with plain values in place of its containers, its tensors on `device`.

    Points, boxes and labels become lists with a tensor for each sample, and `img_metas` a list
    of dicts. Chunks are joined.
    """
    if isinstance(batch, DataContainer):
        if not isinstance(batch.data, list):
            raise TypeError("unwrap takes a batch. Make one of a sample with collate([sample]).")
        if batch.stack and not batch.cpu_only:
            rows = [row for chunk in batch.data for row in chunk]
            is_whole = len(batch.data) == 1
            whole = (
                batch.data[0]
                if is_whole
                else pad_and_stack(rows, batch.pad_dims, batch.padding_value)
            )
            return unwrap(whole, device)
        items = [item for chunk in batch.data for item in chunk]
        # Boxes are cpu_only only because mmcv could not move them.
        return [
            unwrap(item, device)
            if isinstance(item, ArrayWrapper | PlacedBoxes) or not batch.cpu_only
            else item
            for item in items
        ]
    if isinstance(batch, ArrayWrapper | PlacedBoxes):
        batch = batch.tensor
    if isinstance(batch, torch.Tensor | BaseDataElement):
        return batch if device is None else batch.to(device)
    if isinstance(batch, Mapping):
        return {key: unwrap(value, device) for key, value in batch.items()}
    if isinstance(batch, list | tuple):
        return [unwrap(value, device) for value in batch]
    return batch

"""Batches of whole tensors, for plain PyTorch models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from pointdata.loader.batching import collate, unwrap
from pointdata.structures import DataContainer
from pointdata.transforms.sample import OBJECT_FIELDS, POINT_FIELDS, VOXEL_FIELDS


def collate_dense(batch: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Join what `Collect3D` gave for B samples.

    points: (N, C), with each one's sample in `batch_indices`, (N,).
    gt_bboxes_3d: (B, M, 7), padded with 0. `gt_mask`, (B, M), is true for real boxes.
    gt_labels_3d: (B, M), padded with -1.
    voxels, num_points: concatenated. `coors` is (V, 4): sample, z, y, x.
    Anything else is as `unwrap(collate(batch))` gives it.
    """
    dense: dict[str, Any] = {}
    for key in batch[0]:
        values = [sample[key] for sample in batch]
        is_joined = key in ("points", *POINT_FIELDS, *VOXEL_FIELDS)
        if not is_joined and key not in ("gt_bboxes_3d", *OBJECT_FIELDS):
            dense[key] = unwrap(collate(values))
            continue
        arrays = [np.asarray(v.data if isinstance(v, DataContainer) else v) for v in values]
        counts = np.array([len(array) for array in arrays])
        rows = np.concatenate(arrays)
        if key == "points":
            dense["batch_indices"] = torch.from_numpy(_owners(counts, np.int64))
        elif key == "coors":
            rows = np.column_stack([_owners(counts, np.int32), rows])
        elif not is_joined:
            mask = np.arange(counts.max()) < counts[:, None]
            padded = np.full((*mask.shape, *rows.shape[1:]), -("labels" in key), rows.dtype)
            padded[mask] = rows
            rows, dense["gt_mask"] = padded, torch.from_numpy(mask)
        dense[key] = torch.from_numpy(rows)
    return dense


def _owners(counts: np.ndarray, dtype: type) -> np.ndarray:
    return np.concatenate([np.full(count, number, dtype) for number, count in enumerate(counts)])

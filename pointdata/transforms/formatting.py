"""The last steps of a pipeline that yields `DataContainer`s."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from pointdata import arguments
from pointdata.errors import ConfigError, suggestion
from pointdata.formats.conventions import OLD, OldLiDARBoxes, from_ours
from pointdata.registry import TRANSFORMS
from pointdata.structures import DataContainer, LiDARInstance3DBoxes
from pointdata.transforms.base import Source, Transform
from pointdata.transforms.sample import (
    OBJECT_FIELDS,
    POINT_FIELDS,
    VOXEL_FIELDS,
    Sample,
    boxes_of,
    final_points,
    labels_by_name,
)

META_KEYS = (
    *("sample_idx", "frame_id", "pts_filename", "lidar_path", "filename", "img_path"),
    *("box_type_3d", "box_mode_3d", "lidar2img", "cam2img", "lidar2cam"),
    *("ori_shape", "img_shape", "pad_shape", "scale_factor", "flip", "img_norm_cfg"),
    *("pcd_horizontal_flip", "pcd_vertical_flip", "pcd_rotation", "pcd_rotation_angle"),
    *("pcd_scale_factor", "pcd_trans", "transformation_3d_flow"),
)
_LABEL_KEYS = frozenset(key for key in OBJECT_FIELDS if "labels" in key)
_TRUTH_KEYS = frozenset({"gt_bboxes_3d", "obstacles", *OBJECT_FIELDS, *POINT_FIELDS})
_BUNDLED_KEYS = frozenset({"points", "img", *VOXEL_FIELDS, *_TRUTH_KEYS})


def delivered_boxes(sample: Sample) -> LiDARInstance3DBoxes:
    """The boxes in the dataset's `box_convention`."""
    if type(sample["gt_bboxes_3d"]) is OldLiDARBoxes:
        return sample["gt_bboxes_3d"]
    boxes = boxes_of(sample)
    is_old = sample.get("box_convention") == OLD
    return OldLiDARBoxes.wrap(from_ours(boxes.array, OLD)) if is_old else boxes


def image_tensor(sample: Sample) -> torch.Tensor:
    """Channels first."""
    return torch.from_numpy(np.ascontiguousarray(np.atleast_3d(sample["img"]).transpose(2, 0, 1)))


def bundled(sample: Sample, key: str) -> Any:
    """A field as `collate` needs it: in a container if its size differs between samples."""
    value = sample[key]
    if key not in _BUNDLED_KEYS or type(value) is DataContainer:
        return value
    if key == "gt_bboxes_3d":
        return DataContainer(delivered_boxes(sample), cpu_only=True)
    if key == "img":
        return DataContainer(image_tensor(sample), stack=True)
    array = final_points(sample).array if key == "points" else np.ascontiguousarray(value)
    return DataContainer(torch.from_numpy(array))


def _as_in_0x(metas: dict[str, Any]) -> None:
    """Models that take `img_metas` expect shapes with their channels, and four scale factors."""
    for key in metas.keys() & {"ori_shape", "img_shape", "pad_shape"}:
        metas[key] = (*metas[key][:2], 3)
    if "scale_factor" in metas:
        metas["scale_factor"] = np.resize(np.float32(metas["scale_factor"]), 4)


@TRANSFORMS.register_module()
class DefaultFormatBundle3D(Transform):
    """Wraps the points and labels, as tensors, and the boxes in `DataContainer`s.

    class_names: checked against the dataset's, since labels are positions in those.
    with_gt, with_label: false leaves all annotations, or just the labels, unwrapped.
    """

    def __init__(
        self,
        class_names: Sequence[str] | None = None,
        with_gt: bool = True,
        with_label: bool = True,
    ) -> None:
        self.class_names = arguments.class_names("class_names", class_names or ())
        self._keys = _BUNDLED_KEYS
        if not with_gt or not with_label:
            self._keys -= _LABEL_KEYS if with_gt else _TRUTH_KEYS

    def check(self, source: Source) -> None:
        labels = labels_by_name(self.class_names, source.classes)
        is_in_order = labels == tuple(range(len(labels)))
        if not is_in_order and "gt_labels_3d" in self._keys:
            raise ConfigError(
                f"class_names is {list(self.class_names)}, but labels are positions in the "
                f"dataset's classes, {list(source.classes)}. Give both the same list."
            )

    def __call__(self, sample: Sample) -> Sample:
        for key in self._keys.intersection(sample):
            sample[key] = bundled(sample, key)
        return sample


@TRANSFORMS.register_module()
class Collect3D(Transform):
    """Gives just `keys`, wrapped if they are not yet, and `img_metas` with the `meta_keys`."""

    def __init__(self, keys: Sequence[str], meta_keys: Sequence[str] = META_KEYS) -> None:
        if isinstance(keys, str) or isinstance(meta_keys, str):
            raise ConfigError("keys and meta_keys must be lists.")
        self.keys = tuple(keys)
        self.meta_keys = tuple(meta_keys)

    def __call__(self, sample: Sample) -> Sample:
        metas = {key: sample[key] for key in self.meta_keys if key in sample}
        if "img" in sample:
            _as_in_0x(metas)
        collected = {"img_metas": DataContainer(metas, cpu_only=True)}
        for key in self.keys:
            if key not in sample:
                raise ConfigError(f"the sample has no {key!r}. {suggestion(key, sample)}")
            collected[key] = bundled(sample, key)
        return collected

"""The last step of a pipeline for mmdet3d 1.x's models."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.structures import InstanceData

from pointdata import arguments
from pointdata.registry import TRANSFORMS
from pointdata.structures.data_sample import Det3DDataSample
from pointdata.transforms import mmdet3d_steps
from pointdata.transforms.base import Transform
from pointdata.transforms.formatting import META_KEYS, delivered_boxes, image_tensor
from pointdata.transforms.sample import POINT_FIELDS, VOXEL_FIELDS, Sample, final_points

# A key of the sample; the group and the name that it gets.
_PLACES = {
    **{key: ("inputs", key) for key in ("points", "img", *VOXEL_FIELDS)},
    "gt_bboxes_3d": ("gt_instances_3d", "bboxes_3d"),
    "gt_labels_3d": ("gt_instances_3d", "labels_3d"),
    **{key: ("gt_instances_3d", key) for key in ("centers_2d", "depths")},
    "gt_bboxes": ("gt_instances", "bboxes"),
    **dict.fromkeys(("gt_bboxes_labels", "gt_labels"), ("gt_instances", "labels")),
    **{key: ("gt_pts_seg", key) for key in POINT_FIELDS},
}


@TRANSFORMS.register_module()
class Pack3DDetInputs(Transform):
    """Gives `dict(inputs=..., data_samples=...)`. Keys that the sample lacks are skipped.

    In a program that has imported mmdet3d, the classes are mmdet3d's own, and `sample_idx` is
    the frame's position in the infos, as its metrics expect.
    """

    def __init__(
        self, keys: Sequence[str], meta_keys: Sequence[str] = (*META_KEYS, "num_pts_feats")
    ) -> None:
        arguments.known_keys("keys", dict.fromkeys(keys), list(_PLACES))
        self.keys = tuple(keys)
        self.meta_keys = tuple(meta_keys)
        self.for_mmdet3d = "mmdet3d" in sys.modules

    def __call__(self, sample: Sample | list[Sample]) -> Any:
        if not isinstance(sample, list):
            return self._pack(sample)
        return self._pack(sample[0]) if len(sample) == 1 else list(map(self._pack, sample))

    def _value(self, sample: Sample, key: str) -> Any:
        if key == "gt_bboxes_3d":
            boxes = delivered_boxes(sample)
            return mmdet3d_steps.their_boxes(boxes) if self.for_mmdet3d else boxes
        if key == "img":
            return image_tensor(sample)
        array = final_points(sample).array if key == "points" else np.ascontiguousarray(sample[key])
        return torch.from_numpy(array)

    def _pack(self, sample: Sample) -> dict[str, Any]:
        groups: dict[str, dict[str, Any]] = {group: {} for group, _ in _PLACES.values()}
        for key in self.keys:
            if key in sample:
                group, name = _PLACES[key]
                groups[group][name] = self._value(sample, key)
        metas = {key: sample[key] for key in ("frame_id", *self.meta_keys) if key in sample}
        truth = sample.get("eval_ann_info")
        if self.for_mmdet3d:
            theirs = mmdet3d_steps.structures()
            data, point_data = theirs.Det3DDataSample(), theirs.PointData
            mmdet3d_steps.translate(metas)
            truth = truth and mmdet3d_steps.translate(dict(truth))
            if "sample_idx" in metas and "position" in sample:
                metas["sample_idx"] = sample["position"]
        else:
            data, point_data = Det3DDataSample(), InstanceData
        for key, value in metas.items():  # set_metainfo would copy each of them deeply
            data.set_field(value, key, field_type="metainfo")
        data.gt_instances_3d = InstanceData(**groups["gt_instances_3d"])
        data.gt_instances = InstanceData(**groups["gt_instances"])
        data.gt_pts_seg = point_data(**groups["gt_pts_seg"])
        data.eval_ann_info = truth
        return {"inputs": groups["inputs"], "data_samples": data}

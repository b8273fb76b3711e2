"""Bringing a frame's labels to the top of the sample."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.registry import TRANSFORMS
from pointdata.structures import LiDARInstance3DBoxes
from pointdata.transforms.base import Transform
from pointdata.transforms.sample import Sample, boxes_of


def lift_boxes(sample: Sample, annotations: Mapping[str, Any]) -> None:
    """Copy the 3D boxes, their labels and the obstacles out of `ann_info`."""
    boxes = annotations["gt_bboxes_3d"]
    is_ours = type(boxes) is LiDARInstance3DBoxes
    sample["gt_bboxes_3d"] = LiDARInstance3DBoxes.wrap(boxes.array.copy()) if is_ours else boxes
    sample["gt_labels_3d"] = annotations["gt_labels_3d"].copy()
    if "obstacles" in annotations:
        sample["obstacles"] = annotations["obstacles"].copy()
    sample.setdefault("bbox3d_fields", []).append("gt_bboxes_3d")


@TRANSFORMS.register_module()
class LoadAnnotations3D(Transform):
    """Copies from `ann_info`. A training sample has its 3D boxes and labels without this step.

    with_bbox, with_label: the 2D boxes `gt_bboxes`, and `gt_bboxes_labels` (also `gt_labels`).
    with_bbox_depth: `centers_2d` and `depths`.
    """

    FIXED: ClassVar = dict.fromkeys(
        ("with_attr_label", "with_mask", "with_seg", "with_mask_3d", "with_seg_3d"), False
    )

    def __init__(
        self,
        with_bbox_3d: bool = True,
        with_label_3d: bool = True,
        with_bbox: bool = False,
        with_label: bool = False,
        with_bbox_depth: bool = False,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        self.dropped = ["gt_bboxes_3d"] * (not with_bbox_3d) + ["gt_labels_3d"] * (
            not with_label_3d
        )
        self.copied = (
            ["gt_bboxes"] * with_bbox
            + ["gt_bboxes_labels", "gt_labels"] * with_label
            + ["centers_2d", "depths"] * with_bbox_depth
        )

    def __call__(self, sample: Sample) -> Sample:
        annotations = sample.get("ann_info") or sample.get("eval_ann_info")
        if annotations is None:
            raise ConfigError("the sample has no `ann_info` to load from.")
        if "gt_bboxes_3d" not in sample:
            if sample.get("motions"):
                raise ConfigError("the points have been moved already. Put this step first.")
            lift_boxes(sample, annotations)
        if self.copied and len(boxes_of(sample)) != len(annotations["gt_labels_3d"]):
            raise ConfigError("objects have been added or removed already. Put this step first.")
        for key in self.copied:
            stored = "gt_labels_3d" if "labels" in key else key
            if stored not in annotations:
                raise ConfigError(f"the infos hold no {key}.")
            sample[key] = annotations[stored].copy()
        for key in self.dropped:
            sample.pop(key, None)
        return sample

"""The annotations of a sample, as mmengine's trainers take them."""

from mmengine.structures import BaseDataElement, InstanceData


class Det3DDataSample(BaseDataElement):
    """Stands in for mmdet3d's class of this name, where mmdet3d is not in use."""

    gt_instances_3d: InstanceData  # bboxes_3d, labels_3d
    gt_instances: InstanceData  # bboxes, labels
    eval_ann_info: dict | None

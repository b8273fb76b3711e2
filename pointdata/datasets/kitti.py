"""KITTI."""

from collections.abc import Mapping
from typing import ClassVar

from pointdata.datasets.detection import DetectionDataset
from pointdata.formats.kitti_labels import CLASSES
from pointdata.registry import DATASETS


@DATASETS.register_module()
class KittiDataset(DetectionDataset):
    """The output of `create_data.py kitti`, ours or mmdet3d's."""

    DEFAULT_CLASSES = CLASSES
    DEFAULT_PREFIX: ClassVar[Mapping[str, str]] = {
        "pts": "training/velodyne_reduced",
        "img": "training/image_2",
    }

"""KITTI."""

from pointdata.datasets.detection import DetectionDataset
from pointdata.formats.kitti_labels import CLASSES
from pointdata.registry import DATASETS
from pointdata.structures import Frame


@DATASETS.register_module()
class KittiDataset(DetectionDataset):
    """The output of `create_data.py kitti`, ours or mmdet3d's."""

    DEFAULT_CLASSES = CLASSES

    def default_prefix(self, frames: list[Frame]) -> dict[str, str]:
        is_test_split = frames and all(frame.objects is None for frame in frames)
        part = "testing" if is_test_split else "training"
        return {"pts": f"{part}/velodyne_reduced", "img": f"{part}/image_2"}

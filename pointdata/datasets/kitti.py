"""KITTI."""

from typing import Any

from pointdata.datasets.detection import DetectionDataset
from pointdata.errors import ConfigError
from pointdata.formats.infos import usual_kitti_folders
from pointdata.formats.kitti_labels import CLASSES
from pointdata.formats.kitti_planes import read_plane
from pointdata.registry import DATASETS
from pointdata.structures import Frame


@DATASETS.register_module()
class KittiDataset(DetectionDataset):
    """The output of `create_data.py kitti`, ours, mmdet3d's or OpenPCDet's.

    split, pts_prefix: the old-style way to give `data_prefix`.
    """

    DEFAULT_CLASSES = CLASSES

    def __init__(
        self, *given: Any, split: str | None = None, pts_prefix: str | None = None, **settings: Any
    ) -> None:
        if split is not None or pts_prefix is not None:
            if settings.get("data_prefix"):
                raise ConfigError("give either data_prefix, or split and pts_prefix.")
            part = split or "training"
            settings["data_prefix"] = {
                "pts": f"{part}/{pts_prefix or 'velodyne'}",
                "img": f"{part}/image_2",
            }
        super().__init__(*given, **settings)

    def add_planes(self, frames: list[Frame]) -> None:
        folders = [root / "training/planes" for root in self.locations.roots]
        for frame in frames:
            files = (folder / f"{frame.name}.txt" for folder in folders)
            if frame.camera_plane is None and frame.objects is not None:
                frame.camera_plane = next(
                    (read_plane(file) for file in files if file.exists()), None
                )

    def default_prefix(self, frames: list[Frame]) -> dict[str, str]:
        folders = usual_kitti_folders(frames)
        return {"pts": folders["scans"], "img": folders["images"]}

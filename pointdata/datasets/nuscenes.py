"""nuScenes."""

from typing import Any

import numpy as np

from pointdata.arguments import whole_number
from pointdata.datasets.detection import DetectionDataset
from pointdata.errors import ConfigError
from pointdata.formats.nuscenes_infos import CLASSES, FOLDERS
from pointdata.registry import DATASETS
from pointdata.structures import Frame


@DATASETS.register_module()
class NuScenesDataset(DetectionDataset):
    """with_velocity: boxes have vx and vy as well, which are 0 where they are unknown.
    use_valid_flag: serve the objects that LiDAR or radar saw, not only those with LiDAR points.
    load_interval: take every so-manyth frame.
    """

    DEFAULT_CLASSES = CLASSES
    METRIC = "NuScenesMetric"

    def __init__(
        self,
        *given: Any,
        with_velocity: bool = True,
        use_valid_flag: bool = False,
        load_interval: int = 1,
        eval_version: str = "detection_cvpr_2019",
        **settings: Any,
    ) -> None:
        self.with_velocity, self.use_valid_flag = with_velocity, use_valid_flag
        self.load_interval = whole_number("load_interval", load_interval, 1)
        super().__init__(*given, **settings)
        if self.metric_settings:
            raise ConfigError("pcd_limit_range is KITTI's. nuScenes has a range for each class.")
        self.metric_settings = {
            "modality": settings.get("modality"),
            "data_root": self.locations.roots[-1],
            "eval_version": eval_version,
        }

    def default_prefix(self, frames: list[Frame]) -> dict[str, str]:
        return {"pts": FOLDERS["scans"], "sweeps": FOLDERS["sweeps"], "img": FOLDERS["images"]}

    def usable(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        width = 9 if self.with_velocity else 7
        columns["boxes"] = np.resize(columns["boxes"][:, :width], (len(columns["boxes"]), width))
        return (
            columns.get("valid_flag" if self.use_valid_flag else "num_lidar_pts", np.zeros(0)) > 0
        )

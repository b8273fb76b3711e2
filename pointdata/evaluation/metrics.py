"""Importing this registers the metrics."""

from pointdata.evaluation.kitti_metric import KittiMetric
from pointdata.evaluation.nuscenes import NuScenesMetric

__all__ = ["KittiMetric", "NuScenesMetric"]

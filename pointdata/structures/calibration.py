"""How a LiDAR and its cameras stand to each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

MAIN_CAMERA = "CAM2"  # KITTI's left colour camera, in whose image the labels were made
_IDENTITY = np.eye(4)


def padded(rows: Any) -> np.ndarray:
    """A 3 x 3, 3 x 4 or 4 x 4 matrix as 4 x 4."""
    given, matrix = np.asarray(rows, np.float64), np.eye(4)
    matrix[: given.shape[0], : given.shape[1]] = given
    return matrix


@dataclass(frozen=True, eq=False)
class Calibration:
    """4 x 4 float64 matrices that act on column vectors.

    The rectified camera frame has x to the right, y down and z forward. `projections` lead from
    it to each camera's pixels.
    """

    projections: dict[str, np.ndarray]
    rectification: np.ndarray
    velo_to_cam: np.ndarray
    imu_to_velo: np.ndarray | None = None

    @cached_property
    def lidar2cam(self) -> np.ndarray:
        """Rounded to float32 precision, as mmdet3d's infos hold it."""
        return (self.rectification @ self.velo_to_cam).astype(np.float32).astype(np.float64)

    @cached_property
    def cam2lidar(self) -> np.ndarray:
        return np.linalg.inv(self.lidar2cam)

    @property
    def has_camera(self) -> bool:
        return MAIN_CAMERA in self.projections

    @property
    def cam2img(self) -> np.ndarray:
        """The identity where there is no camera."""
        return self.projections.get(MAIN_CAMERA, _IDENTITY)

    @cached_property
    def lidar2img(self) -> np.ndarray:
        return self.cam2img @ self.lidar2cam

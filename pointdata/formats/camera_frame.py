"""KITTI's camera convention, to and from ours.

A camera box is x, y, z (bottom centre, with y down), length, height, width, and a rotation
about y. Only the position goes through the calibration: like mmdet3d, the yaw assumes ideal axes.
"""

import math

import numpy as np

from pointdata.ops.corners import box_corners
from pointdata.structures import Calibration
from pointdata.structures.boxes import limit_period

_SWAP_SIZES = [3, 5, 4]
_IDEAL_CAM2LIDAR = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)

# Stands in where KITTI's labels come with no calibration.
IDEAL = Calibration({}, np.eye(4), _IDEAL_CAM2LIDAR.T)


def change_frame(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The same formula leads both ways."""
    changed = np.empty((len(boxes), 7))
    changed[:, :3] = boxes[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    changed[:, 3:6] = boxes[:, _SWAP_SIZES]
    changed[:, 6] = limit_period(-math.pi / 2 - boxes[:, 6])
    return changed


def boxes_to_lidar(camera_boxes: np.ndarray, calibration: Calibration) -> np.ndarray:
    return change_frame(camera_boxes, calibration.cam2lidar).astype(np.float32)


def boxes_to_camera(boxes: np.ndarray, calibration: Calibration) -> np.ndarray:
    return change_frame(boxes, calibration.lidar2cam)


def camera_corners(camera_boxes: np.ndarray) -> np.ndarray:
    """(N, 8, 3) corners in the camera frame."""
    return box_corners(change_frame(camera_boxes, _IDEAL_CAM2LIDAR)) @ _IDEAL_CAM2LIDAR[:3, :3]


def project_centres(camera_boxes: np.ndarray, cam2img: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixel and the depth of the middle of each box. At depth 0 the pixel is (0, 0)."""
    centres = camera_boxes[:, :3].copy()
    centres[:, 1] -= camera_boxes[:, 4] / 2
    projected = centres @ cam2img[:3, :3].T + cam2img[:3, 3]
    depths = projected[:, 2]
    return projected[:, :2] / np.where(depths == 0, np.inf, depths)[:, None], depths


def plane_to_lidar(plane: np.ndarray, calibration: Calibration) -> np.ndarray:
    """(a, b, c, d) in the LiDAR frame, with a normal of length 1 that points up."""
    moved = plane @ calibration.lidar2cam
    return moved / math.copysign(math.hypot(*moved[:3]), moved[2])

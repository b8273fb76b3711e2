"""Where the camera sees a sample's 3D boxes, however the scene has been moved since."""

import numpy as np

from pointdata.errors import ConfigError
from pointdata.ops.corners import box_corners
from pointdata.ops.motion import motion_matrix
from pointdata.ops.projection import project_corners
from pointdata.transforms.sample import OBJECT_FIELDS, Sample

CAMERA_FIELDS = tuple(key for key in OBJECT_FIELDS if key != "gt_labels_3d")


def current_projection(sample: Sample) -> np.ndarray:
    """The 4 x 4 matrix from the sample's points, as they are now, to its image."""
    matrix = np.asarray(sample["lidar2img"], np.float64)
    for motion in sample.get("motions", ()):
        matrix = matrix @ np.linalg.inv(motion_matrix(motion))
    return matrix


def camera_fields(sample: Sample, boxes: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of `CAMERA_FIELDS` for new boxes. One that does not show has a 2D box of zeros."""
    if "lidar2img" not in sample or "ori_shape" not in sample:
        raise ConfigError("2D labels for pasted objects need a calibration and an image size.")
    matrix, corners = current_projection(sample), box_corners(boxes)
    height, width = (sample.get("img_shape") or sample["ori_shape"])[:2]
    outlines = np.nan_to_num(project_corners(corners, matrix, width, height))
    centres = (corners.mean(axis=1) @ matrix[:3, :3].T + matrix[:3, 3]).astype(np.float32)
    return {
        "gt_bboxes": outlines.astype(np.float32),
        "gt_bboxes_labels": labels,
        "gt_labels": labels,
        "centers_2d": centres[:, :2] / centres[:, 2:],
        "depths": centres[:, 2],
    }

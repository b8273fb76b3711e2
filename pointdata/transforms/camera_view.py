"""Where the camera sees a sample's 3D boxes, however the scene has been moved since."""

import numpy as np

from pointdata.errors import ConfigError
from pointdata.ops.corners import box_corners
from pointdata.ops.motion import combined, motion_matrix
from pointdata.ops.projection import project_corners
from pointdata.transforms.sample import OBJECT_FIELDS, Sample

CAMERA_FIELDS = tuple(key for key in OBJECT_FIELDS if key != "gt_labels_3d")


def current_projection(sample: Sample) -> np.ndarray:
    """The 4 x 4 matrix from the sample's points, as they are now, to its image."""
    moved = motion_matrix(combined(sample.get("motions", ())))
    matrix = np.asarray(sample["lidar2img"], np.float64) @ np.linalg.inv(moved)
    matrix[:3] = sample.get("homography_matrix", np.eye(3)) @ matrix[:3]
    return matrix


def move_pixels(sample: Sample, scale: tuple[float, float], shift: tuple[float, float]) -> None:
    """Record that pixel p of the image is now at p * scale + shift, and move the 2D labels."""
    step = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
    sample["homography_matrix"] = step @ sample.get("homography_matrix", np.eye(3))
    if "centers_2d" in sample:
        sample["centers_2d"] = (sample["centers_2d"] * scale + shift).astype(np.float32)
    if "gt_bboxes" in sample:
        corners = np.reshape(sample["gt_bboxes"], (-1, 2, 2)) * scale + shift
        sample["gt_bboxes"] = np.sort(corners, axis=1).reshape(-1, 4).astype(np.float32)


def flip_image(sample: Sample, flip: bool) -> None:
    """Mirror `img` left to right if `flip`, and record whether it now stands mirrored."""
    if flip:
        sample["img"] = mirrored(sample["img"])
        move_pixels(sample, (-1, 1), (sample["img"].shape[1], 0))
    sample["flip"] = "homography_matrix" in sample and bool(sample["homography_matrix"][0, 0] < 0)
    sample["flip_direction"] = "horizontal" if sample["flip"] else None


def mirrored(image: np.ndarray) -> np.ndarray:
    """Whole pixels are copied, which is several times faster than channel by channel."""
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    pixels = rows.view(f"V{rows[0].nbytes // image.shape[1]}")
    return pixels[:, ::-1].copy().view(image.dtype).reshape(image.shape)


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

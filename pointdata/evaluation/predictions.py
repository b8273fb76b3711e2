"""A model's LiDAR boxes as KITTI's results."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pointdata.errors import ConfigError
from pointdata.evaluation.annotations import values_of_boxes
from pointdata.formats import conventions, kitti_labels
from pointdata.formats.camera_frame import boxes_to_camera, camera_corners
from pointdata.structures import Frame
from pointdata.structures.frame import sample_idx

KITTI_RANGE = (0, -40, -3, 70.4, 40, 0.0)
_NEAR = 0.01  # metres in front of the camera at which a box is cut
_FROM, _TO = np.triu_indices(8, 1)  # every pair of corners, the edges among them


class Prediction(NamedTuple):
    """A frame's. `boxes` are in our convention."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(
        cls, result: Mapping[str, Any], convention: str, reverse_yaw: bool = False
    ) -> "Prediction":
        """From `boxes_3d` (or `bboxes_3d`), `scores_3d` and `labels_3d`, on any device."""
        keys = "bboxes_3d" if "bboxes_3d" in result else "boxes_3d", "scores_3d", "labels_3d"
        if any(key not in result for key in keys):
            raise ConfigError(f"A prediction needs {', '.join(keys)}.")
        values = (getattr(result[key], "tensor", result[key]) for key in keys)
        arrays = (v.detach().double().cpu().numpy() if hasattr(v, "detach") else v for v in values)
        boxes, scores, labels = (np.array(array, np.float64) for array in arrays)
        boxes = boxes if boxes.size else np.zeros((0, 7))
        if (
            boxes.ndim != 2
            or boxes.shape[1] < 7
            or not (len(boxes),) == scores.shape == labels.shape
        ):
            raise ConfigError(
                f"A prediction has the shapes {boxes.shape}, {scores.shape} and {labels.shape}."
            )
        if not (np.isfinite(boxes).all() and np.isfinite(scores).all()):
            raise ConfigError("A prediction holds a NaN or an infinity. Has training diverged?")
        boxes = conventions.to_ours(boxes, convention)
        boxes[:, 6] += np.pi * reverse_yaw
        return cls(boxes, scores, labels.astype(np.int64))

    def within(self, limits: Sequence[float] | None) -> np.ndarray:
        if limits is None:
            return np.ones(len(self.boxes), bool)
        return np.all((self.boxes[:, :3] > limits[:3]) & (self.boxes[:, :3] < limits[3:]), axis=1)

    def names(self, classes: Sequence[str]) -> list[str]:
        if ((self.labels < 0) | (self.labels >= len(classes))).any():
            raise ConfigError(f"A prediction has a label outside the classes {list(classes)}.")
        return [classes[label] for label in self.labels]


def as_result(
    prediction: Prediction,
    classes: Sequence[str],
    frame: Frame,
    limits: Sequence[float] | None,
    uses_camera: bool,
) -> tuple[list[str], np.ndarray]:
    """The names and values of the boxes whose bottom centre is within `limits`, and that show."""
    boxes, names = prediction.boxes, prediction.names(classes)
    values, keep = values_of_boxes(boxes, prediction.scores), prediction.within(limits)
    if uses_camera:
        if frame.calibration is None or frame.image_shape is None:
            raise ConfigError(f"Frame {frame.name} has no camera, so use protocol='lidar'.")
        in_camera, size = boxes_to_camera(boxes, frame.calibration), frame.image_shape[::-1]
        low, high = _outlines(in_camera, frame.calibration.cam2img)
        keep &= ((low < size) & (high > 0)).all(axis=1)
        values[:, kitti_labels.CAMERA_BOX] = in_camera
        values[:, kitti_labels.BOX_2D] = np.hstack([low.clip(0, size), high.clip(0, size)])
        values[:, kitti_labels.ALPHA] = in_camera[:, 6] - np.arctan2(-boxes[:, 1], boxes[:, 0])
        values[:, [kitti_labels.TRUNCATED, kitti_labels.OCCLUDED]] = -1
    return [name for name, is_kept in zip(names, keep, strict=True) if is_kept], values[keep]


def _outlines(camera_boxes: np.ndarray, cam2img: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest pixel of what lies in front of the camera."""
    points = camera_corners(camera_boxes) @ cam2img[:3, :3].T + cam2img[:3, 3]
    shows = points[..., 2] > _NEAR
    if not shows.all():
        start, step = points[:, _FROM], points[:, _TO] - points[:, _FROM]
        crosses = shows[:, _FROM] != shows[:, _TO]
        along = (_NEAR - start[..., 2]) / np.where(crosses, step[..., 2], 1)
        points, shows = (
            np.hstack([points, start + step * along[..., None]]),
            np.hstack([shows, crosses]),
        )
    pixels, shows = points[..., :2] / np.maximum(points[..., 2:], _NEAR), shows[..., None]
    return pixels.min(axis=1, where=shows, initial=np.inf), pixels.max(
        axis=1, where=shows, initial=-np.inf
    )


def as_truth(frame: Frame, uses_camera: bool) -> tuple[list[str], np.ndarray]:
    if not frame.objects:
        return [], np.zeros((0, 15))
    values, fields = values_of_boxes(frame.objects.boxes), frame.objects.fields
    if uses_camera:
        values[:, kitti_labels.CAMERA_BOX], values[:, kitti_labels.BOX_2D] = (
            fields["camera_boxes"],
            fields["gt_bboxes"],
        )
        values[:, :3] = np.column_stack([fields[key] for key in ("truncated", "occluded", "alpha")])
    return frame.objects.names, values


def as_record(frame: str, names: Sequence[str], values: np.ndarray) -> dict[str, np.ndarray]:
    """A frame's results as mmdet3d pickles them."""
    boxes = values[:, kitti_labels.CAMERA_BOX]
    return {
        "name": np.array(names, str),
        **{key: np.zeros(len(names)) for key in ("truncated", "occluded")},
        "alpha": values[:, kitti_labels.ALPHA],
        "bbox": values[:, kitti_labels.BOX_2D],
        "location": boxes[:, :3],
        "dimensions": boxes[:, 3:6],
        "rotation_y": boxes[:, 6],
        "score": values[:, kitti_labels.SCORE],
        "sample_idx": np.array([sample_idx(frame)] * len(names)),
    }

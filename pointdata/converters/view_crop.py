"""Whether and how to crop scans to the camera's view, outside which KITTI has no labels."""

from collections.abc import Sequence

import numpy as np

from pointdata.converters.raw_tree import Job, RawTree, spread
from pointdata.errors import ConfigError, DataError
from pointdata.ops.corners import box_corners
from pointdata.ops.projection import FARTHEST, crop_to_view, project_corners
from pointdata.structures import Frame

_FRAMES = 200
_SLACK = np.radians(20)  # for an object whose label gives it a 2D box, and so says that it shows


def should_crop(tree: RawTree, jobs: Sequence[Job]) -> bool:
    """Adds a note where the scans are not cropped as KITTI's are."""
    options = tree.options
    if tree.kind != "kitti":
        return False
    bare = sorted({part.images.name for part in map(tree.part, jobs) if not part.images.files})
    if options.image_size and not bare:
        raise ConfigError("--image-size stands in for missing images, but there are images.")
    if bare and options.crop and not options.image_size:
        raise ConfigError(f"--crop needs the images in {bare[0]}, or --image-size.")
    if options.crop is False:
        return False
    for folder in bare:
        outcome = "cropped to the given --image-size"
        if not options.image_size:
            outcome = (
                "not cropped to the camera's view. If only that view is labelled, give --image-size"
            )
        tree.notes.append(f"There are no images in {folder}, so its scans are {outcome}.")
    for job in () if options.crop else spread([job for job in jobs if job.is_labelled], _FRAMES):
        frame = tree.read(job, with_points=False).frame
        if frame.calibration is not None and not frame.calibration.has_camera:
            tree.notes.append(
                f"The calibration of {job.name} has no P2, so the scans are not cropped."
            )
            return False
        if _has_objects_out_of_view(frame):
            tree.notes.append(
                f"Labelled objects stand outside the camera's view, as in frame {job.name}, so the "
                "scans are not cropped to it. --crop does so all the same."
            )
            return False
    return True


def _has_objects_out_of_view(frame: Frame) -> bool:
    if not frame.objects or frame.calibration is None or frame.image_shape is None:
        return False
    objects, (height, width) = frame.objects.select(frame.objects.solid_rows), frame.image_shape
    corners, calibration = box_corners(objects.boxes), frame.calibration
    is_hidden = np.isnan(project_corners(corners, calibration.lidar2img, width, height)[:, 0])
    if not is_hidden.any() and (objects.fields["depths"] < 1.1 * FARTHEST).all():
        return False
    in_camera = corners @ calibration.lidar2cam[:3, :3].T + calibration.lidar2cam[:3, 3]
    left, right = np.arctan(
        (np.array([0, width]) - calibration.cam2img[0, 2]) / calibration.cam2img[0, 0]
    )
    bearings = np.arctan2(in_camera[..., 0], in_camera[..., 2])
    is_near_view = ((bearings > left - _SLACK) & (bearings < right + _SLACK)).any(axis=1)
    boxes_2d = objects.fields["gt_bboxes"]
    claims_to_show = (
        (boxes_2d[:, 2:] > boxes_2d[:, :2]) & (boxes_2d[:, :2] < (width, height))
    ).all(axis=1)
    is_too_far = objects.fields["depths"] > 1.1 * FARTHEST
    return bool((is_too_far | (is_hidden & ~(is_near_view & claims_to_show))).any())


def cropped(points: np.ndarray, frame: Frame, calibration_path: str) -> np.ndarray:
    if frame.calibration is not None and not frame.calibration.has_camera:
        raise DataError.at(
            calibration_path, "it has no P2 to crop the scan by. Add it, or give --no-crop."
        )
    if frame.image_shape is None or frame.calibration is None:
        return points
    height, width = frame.image_shape
    reduced = crop_to_view(points, frame.calibration.lidar2img, width, height)
    if not len(reduced):
        raise DataError.at(
            calibration_path,
            f"the crop to the camera's view kept 0 of {len(points)} points, so no box holds any. "
            "Check this calibration, above all Tr_velo_to_cam, or give --no-crop.",
        )
    return reduced

"""Changing a sample so that its fields stay in step. docs/transforms.md has the keys."""

from functools import lru_cache
from typing import Any

import numpy as np

from pointdata.errors import ConfigError
from pointdata.ops.box_sets import split_boxes
from pointdata.ops.motion import Motion, move_boxes, move_plane
from pointdata.randomness import fresh_generator
from pointdata.stores import FolderStore
from pointdata.structures import DataContainer, LiDARInstance3DBoxes, LiDARPoints

Sample = dict[str, Any]

# Arrays with a row for each of `gt_bboxes_3d`, and for each of `points`.
OBJECT_FIELDS = (
    "gt_labels_3d",
    "gt_bboxes",
    "gt_bboxes_labels",
    "gt_labels",
    "centers_2d",
    "depths",
)
POINT_FIELDS = ("pts_instance_mask", "pts_semantic_mask")
VOXEL_FIELDS = ("voxels", "coors", "num_points", "voxel_centers")

_ANY_FOLDER = FolderStore("/")
_NO_BOXES = np.zeros((0, 7), np.float32)
_MISSING = {
    "points": "Put LoadPoints before this step.",
    "gt_bboxes_3d": "With test_mode=True, put LoadAnnotations3D before this step.",
}


def rng_of(sample: Sample) -> np.random.Generator:
    if "rng" not in sample:
        sample["rng"] = fresh_generator()
    return sample["rng"]


def store_of(sample: Sample) -> FolderStore:
    return sample.get("store", _ANY_FOLDER)


def points_of(sample: Sample) -> LiDARPoints:
    """The points, for a step that is going to change them."""
    if "coors" in sample:
        raise ConfigError(
            "this step would change the points under their voxels. Put Voxelize after it."
        )
    return final_points(sample)


def final_points(sample: Sample) -> LiDARPoints:
    points = sample.get("points")
    return points if type(points) is LiDARPoints else _adopt(sample, "points", LiDARPoints)


def boxes_of(sample: Sample, key: str = "gt_bboxes_3d") -> LiDARInstance3DBoxes:
    boxes = sample.get(key)
    if type(boxes) is LiDARInstance3DBoxes:
        return boxes
    return _adopt(sample, key, LiDARInstance3DBoxes)


def _adopt(sample: Sample, key: str, kind: type) -> Any:
    """A user's step may leave an array, a tensor, or one of mmdet3d's objects."""
    value = sample.get(key)
    if value is None:
        raise ConfigError(f"the sample has no {key!r}. {_MISSING.get(key, '')}")
    if isinstance(value, DataContainer):
        raise ConfigError("this step must come before DefaultFormatBundle3D and Collect3D.")
    sample[key] = kind(getattr(value, "tensor", value))
    return sample[key]


def labels_of(sample: Sample) -> np.ndarray:
    if "gt_labels_3d" not in sample:
        raise ConfigError("the sample has no 'gt_labels_3d'. LoadAnnotations3D must keep them.")
    return np.ascontiguousarray(sample["gt_labels_3d"], np.int64)


def obstacles_of(sample: Sample) -> np.ndarray:
    """The boxes of labelled objects that are in the scan but not among `gt_bboxes_3d`."""
    return sample.get("obstacles", _NO_BOXES)


@lru_cache(maxsize=256)
def labels_by_name(names: tuple[str, ...], classes: tuple[str, ...]) -> tuple[int, ...]:
    """The position of each name in `classes`, whatever its letter case, or -1."""
    labels = {name.casefold(): label for label, name in enumerate(classes)}
    return tuple(labels.get(name.casefold(), -1) for name in names)


def move_scene(sample: Sample, motion: Motion) -> None:
    """Move the points, the boxes, the obstacles and the road plane."""
    points_of(sample).move(motion)
    for key in {"gt_bboxes_3d", *sample.get("bbox3d_fields", ())}:
        if key in sample:
            boxes_of(sample, key).move(motion)
    if len(obstacles := obstacles_of(sample)):
        move_boxes(obstacles, motion)
    if sample.get("plane") is not None:
        move_plane(sample["plane"], motion)
    sample.setdefault("motions", []).append(motion)


def keep_objects(sample: Sample, keep: np.ndarray) -> None:
    """Drop the objects where `keep` is false. Their points stay, so they become obstacles."""
    boxes = boxes_of(sample)
    kept, sample["obstacles"] = split_boxes(boxes.array, keep, obstacles_of(sample))
    if len(kept) < len(keep):
        sample["gt_bboxes_3d"] = LiDARInstance3DBoxes.wrap(kept)
        for key in (*OBJECT_FIELDS, "is_pasted"):
            if key in sample:
                sample[key] = np.asarray(sample[key])[keep]


def has_point_fields(sample: Sample) -> bool:
    return not sample.keys().isdisjoint(POINT_FIELDS)


def take_points(sample: Sample, rows: np.ndarray) -> None:
    """Keep the points at these positions, in this order."""
    points = points_of(sample)
    points.array = points.array.take(rows, axis=0)
    for key in POINT_FIELDS:
        if key in sample:
            sample[key] = np.asarray(sample[key])[rows]

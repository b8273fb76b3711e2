"""Dropping points and objects."""

from collections.abc import Sequence

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, suggestion
from pointdata.ops.box_sets import centres_within
from pointdata.ops.motion import wrap_yaws
from pointdata.ops.rows import crop
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import Source, Transform
from pointdata.transforms.sample import (
    Sample,
    boxes_of,
    has_point_fields,
    keep_objects,
    labels_by_name,
    labels_of,
    points_of,
    take_points,
)


class _RangeFilter(Transform):
    def __init__(self, point_cloud_range: Sequence[float]) -> None:
        self.pcd_range = np.array(arguments.point_range(point_cloud_range), np.float32)


@TRANSFORMS.register_module()
class PointsRangeFilter(_RangeFilter):
    """Keeps the points strictly within the range: x, y, z minima, then maxima."""

    def __call__(self, sample: Sample) -> Sample:
        points = points_of(sample)
        if has_point_fields(sample):
            take_points(sample, np.flatnonzero(points.in_range_3d(self.pcd_range.tolist())))
        else:
            points.array = crop(points.array, self.pcd_range)
        return sample


@TRANSFORMS.register_module()
class ObjectRangeFilter(_RangeFilter):
    """Keeps the boxes whose centre is strictly within the range in x and y.

    Then it wraps their yaw to [-pi, pi).
    """

    def __call__(self, sample: Sample) -> Sample:
        keep_objects(sample, centres_within(boxes_of(sample).array, self.pcd_range))
        wrap_yaws(boxes_of(sample).array)
        return sample


@TRANSFORMS.register_module()
class ObjectNameFilter(Transform):
    """Keeps the objects of the named classes. Their labels stay the dataset's."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = arguments.class_names("classes", classes)

    def check(self, source: Source) -> None:
        for name, label in zip(
            self.classes, labels_by_name(self.classes, source.classes), strict=True
        ):
            if label < 0:
                raise ConfigError(
                    f"the dataset has no class {name!r}. {suggestion(name, source.classes)}"
                )

    def __call__(self, sample: Sample) -> Sample:
        boxes_of(sample)  # its absence has the better message
        wanted = set(labels_by_name(self.classes, tuple(sample.get("classes", self.classes)))) - {
            -1
        }
        keep = [label in wanted for label in labels_of(sample).tolist()]
        if not all(keep):
            keep_objects(sample, np.array(keep))
        return sample

"""Bringing the points' columns to mean 0 and deviation 1."""

from collections.abc import Sequence

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.formats.files import FilePath
from pointdata.formats.point_statistics import read_statistics
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import Transform
from pointdata.transforms.sample import Sample, points_of


@TRANSFORMS.register_module()
class NormalizePoints(Transform):
    """By the `stats` file of `pointdata stats`, or by a `mean` and a `std` for each column.

    In a detection dataset x, y and z stay as they are, since the boxes would not follow.
    """

    def __init__(
        self,
        stats: FilePath | None = None,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
    ) -> None:
        if stats is not None and mean is None and std is None:
            mean, std = read_statistics(stats)
        elif stats is not None or mean is None or std is None:
            raise ConfigError("give either stats, or mean and std.")
        self.mean = np.array(arguments.numbers("mean", mean, len(mean)), np.float32)
        self.std = np.array(arguments.numbers("std", std, len(mean)), np.float32)
        self.std[self.std == 0] = 1  # a constant column becomes 0

    def __call__(self, sample: Sample) -> Sample:
        points = points_of(sample).array
        if points.shape[1] != len(self.mean):
            raise ConfigError(
                f"the points have {points.shape[1]} columns, and the statistics {len(self.mean)}."
            )
        first = 3 if "box_type_3d" in sample or "gt_bboxes_3d" in sample else 0
        for column in range(first, len(self.mean)):  # NumPy is slow along short rows
            points[:, column] = (points[:, column] - self.mean[column]) / self.std[column]
        sample["is_normalized"] = True
        return sample

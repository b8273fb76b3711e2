"""Shuffling and sampling points."""

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, PipelineError
from pointdata.ops.rows import shuffle, shuffle_order
from pointdata.randomness import kernel_seed
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import RandomTransform
from pointdata.transforms.sample import Sample, has_point_fields, points_of, take_points


@TRANSFORMS.register_module()
class PointShuffle(RandomTransform[int]):
    """Puts the points in a uniformly random order. Records its seed as `shuffle_seed`."""

    def draw(self, sample: Sample, rng: np.random.Generator) -> int:
        return kernel_seed(rng)

    def apply(self, sample: Sample, seed: int) -> None:
        points = points_of(sample)
        if has_point_fields(sample):
            take_points(sample, shuffle_order(len(points), seed))
        else:
            points.array = shuffle(points.array, seed)
        sample["shuffle_seed"] = seed


@TRANSFORMS.register_module(["PointSample", "IndoorPointSample"])
class PointSample(RandomTransform[np.ndarray]):
    """Keeps exactly `num_points`, drawn with replacement if there are too few.

    num_points: or a share f below 1, to keep a share that is uniform from f to 1.
    sample_range: points at least this far from the sensor are kept before any nearer one.
    Records the rows that it kept as `point_choices`.
    """

    def __init__(
        self, num_points: float, sample_range: float | None = None, replace: bool = False
    ) -> None:
        is_share = isinstance(num_points, float) and 0 < num_points < 1
        self.num_points = (
            num_points if is_share else arguments.whole_number("num_points", num_points, 1)
        )
        if replace and sample_range is not None:
            raise ConfigError("sample_range has no effect with replace=True. Leave one out.")
        self.sample_range = sample_range
        self.replace = replace

    def draw(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        points = points_of(sample).array
        wanted = int(self.num_points)
        if self.num_points < 1:
            wanted = int(rng.uniform(self.num_points, 1) * len(points))
        elif not len(points):
            raise PipelineError("there is no point left to sample. Check point_cloud_range.")
        if self.replace or len(points) < wanted:
            return rng.integers(len(points), size=wanted)
        order = shuffle_order(len(points), kernel_seed(rng))
        if self.sample_range is None:
            return order[:wanted]
        x, y, z = points[:, 0], points[:, 1], points[:, 2]
        is_far = (x * x + y * y + z * z >= self.sample_range**2)[order]
        kept = np.concatenate([order[is_far], order[~is_far]])[:wanted]
        return kept[shuffle_order(wanted, kernel_seed(rng))]

    def apply(self, sample: Sample, rows: np.ndarray) -> None:
        take_points(sample, rows)
        sample["point_choices"] = rows

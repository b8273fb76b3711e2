"""Disturbing each object by itself."""

from collections.abc import Sequence

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.ops.jitter import jitter_objects
from pointdata.ops.layout import flat
from pointdata.randomness import kernel_seed
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import RandomTransform
from pointdata.transforms.sample import Sample, boxes_of, obstacles_of, points_of


@TRANSFORMS.register_module()
class ObjectNoise(RandomTransform[int]):
    """Turns and shifts each box with its points, by the first of `num_try` draws that is free.

    A box with no free draw stays. Records each box's (dx, dy, dz, angle) as `object_noise`.
    The image does not change, so neither do the 2D labels.
    """

    def __init__(
        self,
        translation_std: float | Sequence[float] = (0.25, 0.25, 0.25),
        global_rot_range: float | Sequence[float] = (0.0, 0.0),
        rot_range: float | Sequence[float] = (-0.15707963267, 0.15707963267),
        num_try: int = 100,
    ) -> None:
        if arguments.angle_interval("global_rot_range", global_rot_range) != (0, 0):
            raise ConfigError("global_rot_range must be [0, 0]. GlobalRotScaleTrans turns scenes.")
        self.translation_std = arguments.deviations("translation_std", translation_std)
        self.rot_range = arguments.angle_interval("rot_range", rot_range)
        self.num_try = arguments.whole_number("num_try", num_try, 1)

    def draw(self, sample: Sample, rng: np.random.Generator) -> int:
        """A seed. Most boxes take their first try, so the tries are drawn as they are needed."""
        return kernel_seed(rng)

    def apply(self, sample: Sample, seed: int) -> None:
        (x, y, z), (low, high) = self.translation_std, self.rot_range
        points, boxes = points_of(sample).array, boxes_of(sample).array
        sample["object_noise"] = jitter_objects(
            *flat(points), boxes, obstacles_of(sample), (x, y, z, low, high), self.num_try, seed
        )

"""Test-time augmentation."""

import copy
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, ClassVar

from pointdata.errors import ConfigError
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import Source, Transform
from pointdata.transforms.compose import Compose, is_ours
from pointdata.transforms.images import sizes
from pointdata.transforms.sample import Sample, rng_of

_SHARED = ("rng", "points_loader", "store")


@TRANSFORMS.register_module()
class MultiScaleFlipAug3D(Transform):
    """Runs `transforms` on a copy for each image scale, point scale and, with `flip`, each flip.

    It gives a list of samples or, if they end in `Collect3D`, a dict of lists.
    """

    FIXED: ClassVar = {"flip_direction": "horizontal"}

    def __init__(
        self,
        transforms: Iterable[Any],
        img_scale: Any = None,
        pts_scale_ratio: float | Sequence[float] = 1.0,
        flip: bool = False,
        pcd_horizontal_flip: bool = False,
        pcd_vertical_flip: bool = False,
    ) -> None:
        self.transforms = Compose(transforms)
        ratios = pts_scale_ratio if isinstance(pts_scale_ratio, Sequence) else [pts_scale_ratio]
        if not ratios or min(ratios) <= 0:
            raise ConfigError(f"pts_scale_ratio must be above 0, not {pts_scale_ratio}.")
        choices: dict[str, Sequence[Any]] = {
            **({"scale": sizes("img_scale", img_scale)} if img_scale else {}),
            "pcd_scale_factor": list(map(float, ratios)),
            "flip": [flip],
            "synced_flip": [flip and not pcd_horizontal_flip],  # the image's, and so the cloud's
            "pcd_horizontal_flip": [False, True] if flip and pcd_horizontal_flip else [False],
            "pcd_vertical_flip": [False, True] if flip and pcd_vertical_flip else [False],
        }
        self.presets = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]

    @property
    def thread_safe(self) -> bool:
        return is_ours(self) and self.transforms.thread_safe

    def check(self, source: Source) -> None:
        self.transforms.check(source)

    def __call__(self, sample: Sample) -> Any:
        rng_of(sample)
        shared = {id(sample[key]): sample[key] for key in _SHARED if key in sample}
        copies = [*(copy.deepcopy(sample, dict(shared)) for _ in self.presets[1:]), sample]
        variants = [
            self.transforms(own | preset) for own, preset in zip(copies, self.presets, strict=True)
        ]
        if any(variant is None for variant in variants):
            return None
        if "img_metas" in variants[0]:
            return {key: [variant[key] for variant in variants] for key in variants[0]}
        return variants

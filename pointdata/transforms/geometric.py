"""Moving the whole scene."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.ops.motion import FLIPS, combined, rotation_matrix, similarity
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import RandomTransform
from pointdata.transforms.camera_view import flip_image
from pointdata.transforms.sample import Sample, move_scene

_STILL = similarity()


def _preset(sample: Sample, key: str, drawn: Any) -> Any:
    """A value put into the sample beforehand wins over the draw. An earlier step's does not."""
    return drawn if key in sample.get("drawn_keys", ()) else sample.get(key, drawn)


def _record(sample: Sample, flow: Sequence[str], values: dict[str, Any]) -> None:
    """mmdet3d's keys hold one step of each kind. After a second, they hold the net effect."""
    drawn = sample.get("drawn_keys", frozenset())
    flow = [*sample.get("transformation_3d_flow", ()), *flow]
    if not drawn.isdisjoint(values):
        mirror, angle, _, _, scale, *shift = combined(sample.get("motions", ()))
        values = _flip_values(mirror < 0, False) | _similarity_values(angle, scale, shift)
        flow = ["HF"] * (mirror < 0) + ["R", "S", "T"]
    sample.update(values, drawn_keys=drawn.union(values), transformation_3d_flow=flow)


def _uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """`rng.uniform`'s number, at a quarter of its cost."""
    return low + (high - low) * rng.random()


def _flip_values(horizontal: bool, vertical: bool) -> dict[str, Any]:
    return {"pcd_horizontal_flip": horizontal, "pcd_vertical_flip": vertical}


def _similarity_values(angle: float, scale: float, shift: Sequence[float]) -> dict[str, Any]:
    return {
        "pcd_rotation": rotation_matrix(angle),
        "pcd_rotation_angle": angle,
        "pcd_scale_factor": scale,
        "pcd_trans": np.array(shift),
    }


@TRANSFORMS.register_module()
class RandomFlip3D(RandomTransform[tuple[bool, bool, bool]]):
    """Mirrors the scene: "horizontal" negates y, and then "vertical" negates x.

    sync_2d: the sample's image is mirrored with a horizontal flip, not by a draw of its own.
    """

    FIXED: ClassVar = {"flip_box3d": True}

    def __init__(
        self,
        sync_2d: bool = True,
        flip_ratio_bev_horizontal: float = 0.0,
        flip_ratio_bev_vertical: float = 0.0,
    ) -> None:
        self.sync_2d = sync_2d
        self.horizontal = arguments.probability(
            "flip_ratio_bev_horizontal", flip_ratio_bev_horizontal
        )
        self.vertical = arguments.probability("flip_ratio_bev_vertical", flip_ratio_bev_vertical)

    def draw(self, sample: Sample, rng: np.random.Generator) -> tuple[bool, bool, bool]:
        """Whether to flip horizontally, vertically, and the image."""
        horizontal = image = _preset(sample, "pcd_horizontal_flip", rng.random() < self.horizontal)
        vertical = _preset(sample, "pcd_vertical_flip", rng.random() < self.vertical)
        if (
            "img" in sample
            and self.sync_2d
            and sample.get("synced_flip")
            and "flip_direction" not in sample
        ):
            horizontal = image = True
        elif "img" in sample and not self.sync_2d:
            drawn = rng.random() < self.horizontal
            image = drawn if "flip_direction" in sample else sample.get("flip", drawn)
        return horizontal, vertical, image

    def apply(self, sample: Sample, flips: tuple[bool, bool, bool]) -> None:
        horizontal, vertical, image = flips
        if horizontal:
            move_scene(sample, FLIPS["horizontal"])
        if vertical:
            move_scene(sample, FLIPS["vertical"])
        flow = ["HF"] * horizontal + ["VF"] * vertical
        _record(sample, flow, _flip_values(horizontal, vertical))
        if "img" in sample:
            flip_image(sample, image)


class Similarity(NamedTuple):
    angle: float
    scale: float
    shift: Sequence[float]


@TRANSFORMS.register_module()
class GlobalRotScaleTrans(RandomTransform[Similarity]):
    """Turns the scene about z, scales it and shifts it, in one pass over the points.

    The angle and the scale are uniform over their ranges, and the shift is normal.
    """

    FIXED: ClassVar = {"shift_height": False}

    def __init__(
        self,
        rot_range: float | Sequence[float] = (-0.78539816, 0.78539816),
        scale_ratio_range: Sequence[float] = (0.95, 1.05),
        translation_std: float | Sequence[float] = (0, 0, 0),
    ) -> None:
        self.rot_range = arguments.angle_interval("rot_range", rot_range)
        self.scale_ratio_range = arguments.interval("scale_ratio_range", scale_ratio_range)
        if self.scale_ratio_range[0] <= 0:
            raise ConfigError(f"scale_ratio_range must be above 0, not {scale_ratio_range}.")
        self.translation_std = arguments.deviations("translation_std", translation_std)

    def draw(self, sample: Sample, rng: np.random.Generator) -> Similarity:
        angle, scale = _uniform(rng, *self.rot_range), _uniform(rng, *self.scale_ratio_range)
        shift = [std and std * rng.standard_normal() for std in self.translation_std]
        return Similarity(angle, _preset(sample, "pcd_scale_factor", scale), shift)

    def apply(self, sample: Sample, parameters: Similarity) -> None:
        angle, scale, shift = parameters
        motion = similarity(angle, scale, shift)
        if motion != _STILL:
            move_scene(sample, motion)
        _record(sample, "RST", _similarity_values(angle, scale, shift))

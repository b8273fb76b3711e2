"""The camera image. As in mmdet3d, `lidar2img` stays as it is, and the metas say what was done."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.formats.images import parse_image
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import RandomTransform, Transform
from pointdata.transforms.camera_view import move_pixels
from pointdata.transforms.sample import Sample, store_of

Size = tuple[int, int]  # width, height
_BILINEAR_ONLY = {"interpolation": "bilinear", "backend": "cv2", "clip_object_border": True}


def image_of(sample: Sample) -> np.ndarray:
    if "img" not in sample:
        raise ConfigError("the sample has no 'img'. Put LoadImageFromFile before this step.")
    return sample["img"]


def load_image(sample: Sample) -> np.ndarray:
    return parse_image(store_of(sample).read(sample["img_path"]), sample["img_path"])


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Bilinear with no antialiasing, as OpenCV does it for mmdet3d. Pillow would smooth."""
    planes = torch.from_numpy(np.ascontiguousarray(image))[None].permute(0, 3, 1, 2)
    result = torch.nn.functional.interpolate(planes, (height, width), mode="bilinear")
    return np.ascontiguousarray(result[0].permute(1, 2, 0).numpy())


def sizes(name: str, value: Any) -> list[Size]:
    """One (width, height), a list of them, or one number for both."""
    listed = [(value, value)] if isinstance(value, int) else value
    pairs = listed if isinstance(listed[0], Sequence) else [listed]
    return [
        (arguments.whole_number(name, width, 1), arguments.whole_number(name, height, 1))
        for width, height in pairs
    ]


@TRANSFORMS.register_module()
class LoadImageFromFile(Transform):
    """Writes `img`: height x width x 3, in BGR order, as mmdet3d's models expect."""

    FIXED: ClassVar = {"color_type": "color"}

    def __init__(
        self,
        to_float32: bool = False,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        self.to_float32 = to_float32

    def __call__(self, sample: Sample) -> Sample:
        if "img_path" not in sample:
            raise ConfigError("the infos name no image. Convert again with the images in place.")
        image = load_image(sample)
        sample["img"] = image.astype(np.float32) if self.to_float32 else image
        sample["img_shape"] = sample["ori_shape"] = image.shape[:2]
        sample["filename"] = sample["img_path"]
        return sample


@TRANSFORMS.register_module()
class Resize(RandomTransform[Size]):
    """Resizes `img` to a (width, height), or with `keep_ratio` to the largest that fits in it.

    scale, scale_factor: as in mmdet3d 1.x. With neither, the sample's own `scale` is used.
    img_scale: as in 0.x, where `keep_ratio` is on by default. Of several, `multiscale_mode`
        "value" picks one, and "range" draws each side between the two.
    ratio_range: multiplies the size by a uniform draw.
    """

    FIXED: ClassVar = _BILINEAR_ONLY

    def __init__(
        self,
        scale: Any = None,
        scale_factor: float | Sequence[float] | None = None,
        keep_ratio: bool | None = None,
        img_scale: Any = None,
        multiscale_mode: str = "range",
        ratio_range: Sequence[float] | None = None,
    ) -> None:
        if sum(map(bool, (scale, scale_factor, img_scale))) > 1:
            raise ConfigError("give only one of scale, scale_factor and img_scale.")
        self.sizes = sizes("scale", scale or img_scale) if scale or img_scale else []
        if multiscale_mode not in ("range", "value") or (
            multiscale_mode == "range" and len(self.sizes) > 2
        ):
            raise ConfigError("multiscale_mode is 'value', or 'range' with two scales.")
        self.multiscale_mode = multiscale_mode
        factors = (scale_factor,) * 2 if isinstance(scale_factor, int | float) else scale_factor
        self.scale_factor = factors and arguments.numbers("scale_factor", factors, 2)
        self.keep_ratio = scale is None and not factors if keep_ratio is None else keep_ratio
        self.ratio_range = arguments.interval("ratio_range", ratio_range) if ratio_range else None

    def draw(self, sample: Sample, rng: np.random.Generator) -> Size:
        height, width = image_of(sample).shape[:2]
        size: Any
        if "scale" in sample and "scale_factor" not in sample:  # set for a test-time variant
            return sample["scale"]
        if self.scale_factor:
            size = np.multiply((width, height), self.scale_factor) + 0.5
        elif not self.sizes:
            raise ConfigError("give it a scale, or put it within MultiScaleFlipAug3D.")
        elif self.multiscale_mode == "value":
            size = self.sizes[rng.integers(len(self.sizes))]
        else:
            size = rng.integers(np.min(self.sizes, axis=0), np.max(self.sizes, axis=0) + 1)
        ratio = rng.uniform(*self.ratio_range) if self.ratio_range else 1
        return int(size[0] * ratio), int(size[1] * ratio)

    def apply(self, sample: Sample, size: Size) -> None:
        old_height, old_width = sample["img"].shape[:2]
        width, height = size
        if self.keep_ratio:
            factor = min(
                max(size) / max(old_width, old_height), min(size) / min(old_width, old_height)
            )
            width, height = int(old_width * factor + 0.5), int(old_height * factor + 0.5)
        sample["img"] = resized(sample["img"], width, height)
        factors = width / old_width, height / old_height
        move_pixels(sample, factors, (0, 0))
        earlier = sample.get("scale_factor", (1, 1))
        sample["scale_factor"] = earlier[0] * factors[0], earlier[1] * factors[1]
        sample.update(img_shape=(height, width), scale=size, keep_ratio=self.keep_ratio)


@TRANSFORMS.register_module()
class RandomResize(Resize):
    """mmdet3d 1.x's name for a `Resize` between two scales, or by a `ratio_range`."""

    FIXED: ClassVar = {**_BILINEAR_ONLY, "resize_type": "Resize"}

    def __init__(
        self, scale: Any, ratio_range: Sequence[float] | None = None, keep_ratio: bool = False
    ) -> None:
        super().__init__(scale, keep_ratio=keep_ratio, ratio_range=ratio_range)


@TRANSFORMS.register_module()
class Normalize(Transform):
    """`img` becomes (img - mean) / std in float32, after a change to RGB order if `to_rgb`."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], to_rgb: bool = True) -> None:
        self.mean = np.array(arguments.numbers("mean", mean, 3), np.float32)
        self.std = np.array(arguments.numbers("std", std, 3), np.float32)
        if not self.std.all():
            raise ConfigError("std cannot be 0.")
        self.to_rgb = to_rgb

    def __call__(self, sample: Sample) -> Sample:
        image = image_of(sample)
        if self.to_rgb:  # several times as fast as a copy of the reversed view
            image = np.stack([image[..., channel] for channel in (2, 1, 0)], axis=-1)
        height, width = image.shape[:2]
        rows = image.reshape(height, -1) - np.tile(self.mean, width)  # long rows are vectorised
        rows /= np.tile(self.std, width)
        sample["img"] = rows.reshape(image.shape)
        sample["img_norm_cfg"] = {
            "mean": self.mean.copy(),
            "std": self.std.copy(),
            "to_rgb": self.to_rgb,
        }
        return sample


@TRANSFORMS.register_module()
class Pad(Transform):
    """Pads `img` below and to the right, to a multiple of `size_divisor`. Writes `pad_shape`."""

    def __init__(self, size_divisor: int, pad_val: float = 0) -> None:
        self.size_divisor = arguments.whole_number("size_divisor", size_divisor, 1)
        self.pad_val = pad_val

    def __call__(self, sample: Sample) -> Sample:
        image = image_of(sample)
        below, right = (-side % self.size_divisor for side in image.shape[:2])
        sample["img"] = np.pad(
            image, [(0, below), (0, right), (0, 0)], constant_values=self.pad_val
        )
        sample["pad_shape"] = sample["img"].shape[:2]
        return sample

"""Configs of mmdet3d 0.x and 1.0rc, which have `data = dict(samples_per_gpu=..., train=...)`."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from pointdata.errors import ConfigError

SPLITS = ("train", "val", "test")
_ANCHOR_KEYS = ("sizes", "mean_size", "mean_sizes")


def loader_settings(data: Mapping[str, Any], split: str) -> dict[str, Any]:
    """One split's loader. Only training takes its batch size from `samples_per_gpu`."""
    if split not in data:
        raise ConfigError(f"`data` has no {split!r}.")
    own_keys = {*SPLITS, *(f"{name}_dataloader" for name in SPLITS)}
    settings = {key: value for key, value in data.items() if key not in own_keys}
    dataset = data[split]
    if split != "train":
        settings.update(samples_per_gpu=1, shuffle=False)
        if isinstance(dataset, Mapping):
            dataset = dict(dataset)
            settings["samples_per_gpu"] = dataset.pop("samples_per_gpu", 1)
    return {**settings, **data.get(f"{split}_dataloader", {}), "dataset": dataset}


def convention_of_model(model: Mapping[str, Any]) -> str:
    """Cars and cyclists are longer than wide, and 0.x lists the width first."""
    long_ones = [size for size in _anchor_sizes(model) if max(size[:2]) > 1.5 * min(size[:2])]
    width_first = sum(size[0] < size[1] for size in long_ones)
    is_newer = model.get("type") == "SASSD"  # it came with 1.0rc, whose config has 0.x's anchors
    if (
        long_ones and not is_newer and width_first >= 0.75 * len(long_ones)
    ):  # nuScenes has one wide class
        warnings.warn(
            "The model's anchors list the width first, so boxes are delivered in mmdet3d 0.x's "
            "convention. Set box_convention in the config to say so, or to overrule it.",
            stacklevel=3,
        )
        return "0.x"
    if long_ones and width_first <= 0.25 * len(long_ones):
        return "1.x"
    raise ConfigError(
        "The model's anchors do not show which boxes it expects. Set box_convention = '0.x' in "
        "the config if it is for mmdet3d 0.x, or '1.x' if it is for 1.0rc."
    )


def _anchor_sizes(value: Any, key: str = "") -> Iterator[Any]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _anchor_sizes(item, name)
    elif isinstance(value, list | tuple):
        if (
            key in _ANCHOR_KEYS
            and len(value) == 3
            and all(isinstance(v, int | float) for v in value)
        ):
            yield value
        for item in value:
            yield from _anchor_sizes(item, key)

"""From a raw dataset to infos, reduced scans and an object database."""

from importlib import import_module
from typing import Any

# Found without the registry, which would bring mmengine and torch.
BUILT_IN = {
    "kitti": "kitti:convert_kitti",
    "custom": "custom:convert_custom",
    "nuscenes": "nuscenes:convert_nuscenes",
}


def converter_at(place: str) -> Any:
    module, _, function = place.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), function)

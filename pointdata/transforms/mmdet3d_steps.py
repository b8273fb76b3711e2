"""Using a transform that only mmdet3d has, where that is installed."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from mmengine.registry import DefaultScope

from pointdata.registry import TRANSFORMS
from pointdata.structures import LiDARInstance3DBoxes, LiDARPoints
from pointdata.transforms.sample import Sample


@cache
def structures() -> Any:
    return import_module("mmdet3d.structures")


def their_boxes(boxes: LiDARInstance3DBoxes) -> Any:
    return structures().LiDARInstance3DBoxes(boxes.tensor, box_dim=boxes.box_dim)


def translate(values: dict[str, Any]) -> dict[str, Any]:
    """Put mmdet3d's points, boxes and box types in place of ours."""
    theirs = structures()
    for key, value in values.items():
        if isinstance(value, LiDARInstance3DBoxes):
            values[key] = their_boxes(value)
        elif isinstance(value, LiDARPoints):
            values[key] = theirs.LiDARPoints(value.tensor, value.points_dim, value.attribute_dims)
        elif key == "box_type_3d":
            values[key] = theirs.LiDARInstance3DBoxes
        elif key == "box_mode_3d":
            values[key] = theirs.Box3DMode.LIDAR
    return values


class Mmdet3dStep:
    """Shows the step mmdet3d's own classes. Our later steps take them back."""

    thread_safe = False

    def __init__(self, step: Any) -> None:
        self.step = step
        self.__name__ = type(step).__name__

        self.pastes = any(kind.__name__ == "ObjectSample" for kind in type(step).__mro__)
        self.stop_epoch: int | None = None

    def __call__(self, sample: Sample) -> Any:
        if self.stop_epoch is not None and sample["epoch"] >= self.stop_epoch:
            return sample
        return self.step(translate(sample) if isinstance(sample, dict) else sample)


def _borrow(name: str, is_also_ours: bool) -> Any:
    """A factory for the transform of this name in mmdet3d's registry, or None. Of those that we
    have too, only one that a user has put in the place of mmdet3d's is taken."""
    if is_also_ours:
        registry = sys.modules.get("mmdet3d.registry")
        kind = registry and registry.TRANSFORMS.module_dict.get(name)
        if kind and kind.__module__.partition(".")[0] in ("mmdet3d", "mmdet", "mmcv", "pointdata"):
            return None
    else:
        kind = find_spec("mmdet3d") and import_module("mmdet3d.registry").TRANSFORMS.get(name)
    if not kind:
        return None

    def build(**arguments: Any) -> Mmdet3dStep:
        with DefaultScope.overwrite_default_scope("mmdet3d"):  # for the steps that it builds
            return Mmdet3dStep(kind(**arguments))

    build.__name__ = name
    return build


TRANSFORMS.borrow = _borrow

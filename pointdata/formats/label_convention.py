"""What the seven numbers of a labelled box mean."""

import math
from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np

from pointdata.errors import ConfigError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
ORIGINS = {"bottom": 0.0, "center": 0.5, "top": 1.0}


@dataclass(frozen=True)
class LabelConvention:
    """Each field is an option of `create-data` and `check`.

    box_origin: the height within the box that its position names.
    size_order: the order of length, width and height in the file.
    label_axes: which of the file's position columns is x, y and z, with signs.
    yaw_offset: degrees that are added last.
    """

    box_origin: str = "center"
    size_order: str = "lwh"
    label_axes: str = "x,y,z"
    label_units: str = "m"
    negate_yaw: bool = False
    yaw_degrees: bool = False
    yaw_offset: float = 0.0

    def __post_init__(self) -> None:
        axes = sorted(axis.removeprefix("-") for axis in self.label_axes.split(","))
        for is_right, rule in [
            (self.box_origin in ORIGINS, f"--box-origin is one of {list(ORIGINS)}"),
            (sorted(self.size_order) == ["h", "l", "w"], "--size-order is such as lwh or hwl"),
            (axes == ["x", "y", "z"], "--label-axes is such as y,x,z or -y,x,z"),
            (self.label_units in UNITS, f"units are one of {list(UNITS)}"),
            (math.isfinite(self.yaw_offset), "--yaw-offset is a number of degrees"),
        ]:
            if not is_right:
                raise ConfigError(f"{rule}.")

    def standard(self, raw: np.ndarray, in_camera: bool) -> np.ndarray:
        """From rows of position, sizes and angle as the file has them, to LiDAR or camera boxes."""
        boxes = raw @ _matrix(self, in_camera)
        if self.yaw_offset:
            boxes[:, 6] += math.radians(self.yaw_offset)
        return boxes

    def changes(self, other: "LabelConvention") -> dict[str, object]:
        names = (field.name for field in fields(self))
        return {n: getattr(self, n) for n in names if getattr(self, n) != getattr(other, n)}

    def options(self, default: "LabelConvention") -> str:
        """What to type for this convention, where the format's own is `default`."""
        flags = {
            f"--{key.replace('_', '-')}": value for key, value in self.changes(default).items()
        }
        words = (f"{v:g}" if isinstance(v, float) else v for v in flags.values())
        return " ".join(
            flag if word is True else f"{flag}{'=' if str(word)[0] == '-' else ' '}{word}"
            for flag, word in zip(flags, words, strict=True)
        )


@lru_cache(maxsize=1024)
def _matrix(convention: LabelConvention, in_camera: bool) -> np.ndarray:
    matrix, scale = np.zeros((7, 7)), UNITS[convention.label_units]
    for column, axis in enumerate(convention.label_axes.split(",")):
        matrix["xyz".index(axis[-1]), column] = -scale if axis[0] == "-" else scale
    for column, size in enumerate("lhw" if in_camera else "lwh", 3):
        matrix[3 + convention.size_order.index(size), column] = scale
    down = scale * ORIGINS[convention.box_origin]  # the camera's y points down, the LiDAR's z up
    matrix[3 + convention.size_order.index("h"), 1 if in_camera else 2] = (
        down if in_camera else -down
    )
    matrix[6, 6] = (-1 if convention.negate_yaw else 1) * (
        math.pi / 180 if convention.yaw_degrees else 1
    )
    return matrix

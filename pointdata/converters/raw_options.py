"""How to read a raw dataset. `create-data` and `check` take these as options."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from pointdata.arguments import whole_number
from pointdata.errors import ConfigError
from pointdata.formats.label_convention import UNITS, LabelConvention

_FOR_ONE_KIND = {"kitti": ("with_plane", "image_size", "crop"), "custom": ("units",)}


@dataclass
class RawOptions:
    """None leaves a choice to the format or to the data. docs/own-data.md explains each."""

    points_dir: str | None = None
    labels_dir: str | None = None
    point_width: int | None = None
    columns: Sequence[str] | None = None
    units: str | None = None
    box_origin: str | None = None
    size_order: str | None = None
    label_axes: str | None = None
    label_units: str | None = None
    negate_yaw: bool | None = None
    yaw_degrees: bool | None = None
    yaw_offset: float | None = None
    val_fraction: float | None = None
    with_plane: bool | None = None
    image_size: Sequence[int] | None = None  # width, height
    crop: bool | None = None

    def __post_init__(self) -> None:
        if self.point_width is not None:
            whole_number("--point-width", self.point_width, 3)
        for side in self.image_size or ():
            whole_number("--image-size", side, 1)
        if self.val_fraction is not None and not 0 < self.val_fraction < 1:
            raise ConfigError(f"--val-fraction must lie between 0 and 1, not {self.val_fraction}.")
        if self.columns is not None and list(self.columns[:3]) != ["x", "y", "z"]:
            raise ConfigError("--columns must start with x y z.")
        if self.units not in (None, *UNITS):
            raise ConfigError(f"--units is one of {list(UNITS)}, not {self.units!r}.")

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def check_kind(self, kind: str) -> None:
        for other, names in _FOR_ONE_KIND.items():
            for name in self.given().keys() & set(names) if other != kind else ():
                raise ConfigError(f"--{name.replace('_', '-')} is for `create-data {other}`.")

    def convention(self, default: LabelConvention) -> LabelConvention:
        given = self.given()
        return replace(
            default, **{f.name: given[f.name] for f in fields(default) if f.name in given}
        )

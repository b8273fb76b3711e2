"""The one record of a frame: converters make it, info files hold it, datasets serve it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pointdata.structures.calibration import Calibration

DONT_CARE = "DontCare"  # marks a region of the image, and has no 3D box


@dataclass
class Objects:
    """The labelled objects of a frame.

    `boxes` is (N, 7 or 9) float32 in the LiDAR frame. `fields` holds further arrays of length N,
    under the names that they have in mmdet3d's `ann_info`.
    """

    names: list[str] = field(default_factory=list)
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 7), np.float32))
    fields: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A pickle's bytes depend on which of its strings are one object."""
        self.names = [sys.intern(str(name)) for name in self.names]
        self.fields = {sys.intern(key): values for key, values in self.fields.items()}

    def __reduce__(self) -> tuple:
        return Objects, (self.names, self.boxes, self.fields)

    def __len__(self) -> int:
        return len(self.names)

    def select(self, rows: Any) -> "Objects":
        """The objects at a list of positions."""
        fields = {key: values[rows] for key, values in self.fields.items()}
        return Objects([self.names[row] for row in rows], self.boxes[rows], fields)

    @property
    def solid_rows(self) -> list[int]:
        """The positions of the objects that have a 3D box."""
        return [row for row, name in enumerate(self.names) if name != DONT_CARE]


class Sweeps(NamedTuple):
    """Earlier scans, newest first. Files start with their folder's key: "scans/" or "sweeps/"."""

    files: list[str]
    matrices: np.ndarray  # (K, 4, 4), into the key frame
    lags: np.ndarray  # seconds


def in_folders(files: list[str], folders: Mapping[str, str]) -> list[str]:
    return [f"{folders[key]}/{name}" for key, _, name in (file.partition("/") for file in files)]


@dataclass
class Frame:
    """One scan and what is known about it. File names are relative to their folders."""

    name: str
    scan_file: str
    point_width: int
    objects: Objects | None = None  # None: not labelled
    calibration: Calibration | None = None
    image_file: str | None = None
    image_shape: tuple[int, int] | None = None  # height, width
    camera_plane: np.ndarray | None = None  # the road, as (a, b, c, d) in the camera frame
    origin: np.ndarray | None = None  # taken from map coordinates, for float32 to hold them
    sweeps: Sweeps | None = None
    poses: tuple[np.ndarray, ...] = ()  # from the LiDAR to the vehicle, and from that to the map
    point_count: int = 0  # of the scan, if a conversion wrote it

    def files(self, folders: dict[str, str], with_images: bool) -> list[str]:
        """What it needs from the manifest's `folders`."""
        sweeps = in_folders(self.sweeps.files, folders) if self.sweeps else []
        images = (
            [f"{folders['images']}/{self.image_file}"] if with_images and self.image_file else []
        )
        return [f"{folders['scans']}/{self.scan_file}", *sweeps, *images]


def sample_idx(name: str) -> int | str:
    """A frame's id as mmdet3d stores it: a number for KITTI's six digits, otherwise the name."""
    return int(name) if len(name) == 6 and name.isascii() and name.isdigit() else name

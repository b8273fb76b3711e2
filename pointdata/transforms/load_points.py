"""Reading a scan."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, DataError
from pointdata.formats.scans import parse_scan
from pointdata.ops.projection import crop_to_view
from pointdata.ops.rows import finite_rows
from pointdata.registry import TRANSFORMS
from pointdata.structures import LiDARPoints
from pointdata.transforms.base import Source, Transform
from pointdata.transforms.sample import Sample, store_of


def scan_of(sample: Sample) -> tuple[str, dict[str, Any]]:
    """The scan's path, and what the infos say of it."""
    record = sample.get("lidar_points") or {}
    return record.get("lidar_path") or sample["pts_filename"], record


def read_points(sample: Sample, path: str, width: int | None) -> np.ndarray:
    scan = parse_scan(store_of(sample).read(path), width, path)
    if (points := finite_rows(scan)) is not scan:
        count = len(scan) - len(points)
        warnings.warn(f"{path}: dropped {count} points with a NaN or an infinity", stacklevel=1)
    return points


@TRANSFORMS.register_module(["LoadPoints", "LoadPointsFromFile"])
class LoadPoints(Transform):
    """Writes `points`. Rows that hold a NaN or an infinity are dropped, with a warning.

    load_dim: the file's columns. The infos give them, and another number is refused.
    use_dim: the columns to keep, or how many of the first. By default all.
    norm_intensity, norm_elongation: take the tanh of kept column 3, or 4.
    """

    FIXED: ClassVar = {"shift_height": False, "use_color": False}

    def __init__(
        self,
        coord_type: str = "LIDAR",
        load_dim: int | None = None,
        use_dim: int | Sequence[int] | None = None,
        norm_intensity: bool = False,
        norm_elongation: bool = False,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        if coord_type.upper() != "LIDAR":
            raise ConfigError(f"coord_type must be 'LIDAR', not {coord_type!r}.")
        self.load_dim = (
            None if load_dim is None else arguments.whole_number("load_dim", load_dim, 3)
        )
        self.use_dim = None
        if use_dim is not None:
            columns = range(use_dim) if isinstance(use_dim, int) else use_dim
            self.use_dim = [arguments.whole_number("use_dim", column) for column in columns]
            if self.use_dim[:3] != [0, 1, 2]:
                raise ConfigError(f"use_dim must start with x, y and z: 0, 1, 2. It is {use_dim}.")
        self.tanh_columns = [3] * norm_intensity + [4] * norm_elongation
        if self.load_dim is not None:
            self.file_width(None)

    def check(self, source: Source) -> None:
        for width in source.point_widths:
            self.file_width(width)

    def file_width(self, stored: int | None) -> int | None:
        """The number of columns to read, given the number that the infos or the file hold."""
        width = stored or self.load_dim
        if width is None:
            return None
        if self.load_dim not in (None, width):
            raise ConfigError(
                f"load_dim is {self.load_dim}, but the scans have {width} columns. Leave it out."
            )
        if self.use_dim and max(self.use_dim) >= width:
            raise ConfigError(f"use_dim is {self.use_dim}, but the scans have {width} columns.")
        if self.tanh_columns and self.tanh_columns[-1] >= len(self.use_dim or range(width)):
            raise ConfigError(f"there is no column {self.tanh_columns[-1]} to normalise.")
        return width

    def keeps_as_is(self, width: int) -> bool:
        return not self.tanh_columns and self.use_dim in (None, list(range(width)))

    def select(self, points: np.ndarray) -> np.ndarray:
        """A file's rows as the pipeline is to see them."""
        if self.keeps_as_is(points.shape[1]):
            return points
        points = points.take(self.use_dim or range(points.shape[1]), axis=1)
        for column in self.tanh_columns:
            points[:, column] = np.tanh(points[:, column])
        return points

    def __call__(self, sample: Sample) -> Sample:
        path, record = scan_of(sample)
        points = read_points(sample, path, self.file_width(record.get("num_pts_feats")))
        self.file_width(points.shape[1])
        if not len(points) and np.any(sample.get("ann_info", {}).get("num_lidar_pts", 0) > 0):
            raise DataError.at(path, "it is empty, but its boxes had points. Convert again.")
        written, count = record.get("converted", (None, 0))
        if path == written and len(points) != count:  # a user's step may name another file
            raise DataError.at(
                path,
                f"it has {len(points):,} points, and was converted with {count:,}. Copy or convert "
                "it again. Scans of your own making go in another folder, named in data_prefix.",
            )
        if "view" in record:  # a full scan stands in for a reduced one
            points = crop_to_view(points, *record["view"])
        sample["points"] = LiDARPoints.wrap(self.select(points))
        sample["points_loader"] = self
        return sample

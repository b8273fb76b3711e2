"""Reading a raw dataset's scans, of any format, into float32 rows with the same columns."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pointdata import limits
from pointdata.converters.raw_options import RawOptions
from pointdata.errors import ConfigError, DataError
from pointdata.formats import point_files, scans
from pointdata.formats.files import file_status, read_bytes
from pointdata.formats.label_convention import UNITS
from pointdata.formats.scan_width import USUAL, settle_width
from pointdata.ops.rows import finite_rows


def _is_headerless(path: str) -> bool:
    return path.lower().endswith(".bin")


class ScanReader:
    """The width and the columns are settled from a few `samples`."""

    def __init__(self, samples: Sequence[str], options: RawOptions, may_recentre: bool) -> None:
        self.notes: list[str] = []
        self._scale = UNITS[options.units or "m"]
        self._may_recentre = may_recentre
        self._are_columns_chosen = options.columns is not None
        headerless, found = [], None
        for path in samples:
            with suppress(DataError):  # it is named when its frame is read
                if _is_headerless(path):
                    headerless.append(read_bytes(path, limit=limits.FILE_BYTES))
                elif found is None:
                    found = list(
                        point_files.parse_columns(read_bytes(path, limit=limits.FILE_BYTES), path)
                    )
        self.width = settle_width([scan for scan in headerless if len(scan)], options.point_width)
        if options.point_width and not headerless:
            raise ConfigError(
                "--point-width is for .bin scans. Choose others' fields with --columns."
            )
        found = found or point_files.default_names(self.width)
        self.columns = [
            name.lower() for name in options.columns or point_files.default_columns(found)
        ]
        if missing := [name for name in self.columns if name not in found]:
            raise ConfigError(f"The scans have the columns {found}, and not {missing}.")
        if not (headerless and self.width == USUAL) and not options.point_width:
            self.notes.append(
                f"The scans have {len(self.columns)} columns: {' '.join(self.columns)}."
            )
        if left_out := [name for name in found if name not in self.columns and not options.columns]:
            self.notes.append(f"Left out {' '.join(left_out)}. --columns chooses the fields.")

    def check_size(self, path: str) -> None:
        size = file_status(path).st_size
        if size == 0:
            raise DataError.at(
                path, "the file is empty. Copy it again, or take it out of its split."
            )
        if _is_headerless(path):
            scans.check_size(size, self.width, path)

    def read(self, path: str) -> tuple[np.ndarray, np.ndarray, int]:
        """The finite points; what was taken from their positions; how many others there were."""
        data = read_bytes(path, limit=limits.FILE_BYTES)
        if not len(data):
            self.check_size(path)
        if _is_headerless(path):
            points = scans.parse_scan(data, self.width, path)
            columns = dict(zip(point_files.default_names(self.width), points.T, strict=True))
        else:
            columns = point_files.parse_columns(data, path)
        has_others = (
            point_files.default_columns(columns.keys() - set(self.columns))
            and not self._are_columns_chosen
        )
        if has_others or not columns.keys() >= set(self.columns):
            cause = f"it has the columns {list(columns)}, and others have {self.columns}."
            raise DataError.at(path, f"{cause} Choose shared ones with --columns.")
        origin = point_files.map_origin(columns, self._scale) if self._may_recentre else np.zeros(3)
        if not _is_headerless(path) or self._are_columns_chosen or self._scale != 1 or origin.any():
            points = point_files.to_points(columns, self.columns, origin.tolist(), self._scale)
        finite = finite_rows(points)
        return finite, origin, len(points) - len(finite)

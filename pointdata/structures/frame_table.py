"""Many frames in a few flat arrays, which forked workers share and never copy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointdata.structures.frame import Frame, Objects


@dataclass
class ObjectTable:
    """Columns with a row for each object. Frame i has the rows `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    columns: dict[str, np.ndarray]

    def where(self, keep: np.ndarray) -> "ObjectTable":
        starts = np.concatenate([[0], np.cumsum(keep)])[self.starts]
        return ObjectTable(starts, {key: values[keep] for key, values in self.columns.items()})

    def of_frame(self, index: int) -> dict[str, np.ndarray]:
        """Copies, which a transform may change."""
        rows = slice(self.starts.item(index), self.starts.item(index + 1))
        return {key: values[rows].copy() for key, values in self.columns.items()}


class FrameTable:
    """The columns of `Frame`. What a frame lacks is NaN, zero or an empty string.

    In `objects`, the column "boxes" holds the boxes and "kinds" positions in `class_names`.
    """

    def __init__(self, frames: Sequence[Frame], planes: Sequence[np.ndarray | None]) -> None:
        self.names = np.array([frame.name for frame in frames], str)
        self.scan_files = np.array([frame.scan_file for frame in frames], str)
        self.point_widths = np.array([frame.point_width for frame in frames], np.int64)
        self.point_counts = np.array([frame.point_count for frame in frames], np.int64)
        self.image_files = np.array([frame.image_file or "" for frame in frames], str)
        self.image_shapes = np.array([frame.image_shape or (0, 0) for frame in frames], np.int64)
        self.planes = np.full((len(frames), 4), np.nan)  # in the LiDAR frame
        self.cameras = np.full((len(frames), 3, 4, 4), np.nan)
        for index, (frame, plane) in enumerate(zip(frames, planes, strict=True)):
            if plane is not None:
                self.planes[index] = plane
            if (calibration := frame.calibration) is not None:
                matrices = calibration.lidar2img, calibration.cam2img, calibration.lidar2cam
                self.cameras[index] = matrices
        self.class_names, self.objects = _object_table([f.objects or Objects() for f in frames])
        self.sweeps = _sweep_table(frames)

    def __len__(self) -> int:
        return len(self.names)


def _object_table(per_frame: list[Objects]) -> tuple[list[str], ObjectTable]:
    starts = np.cumsum([0, *map(len, per_frame)])
    filled = [objects for objects in per_frame if len(objects)] or [Objects()]
    kinds: dict[str, int] = {}
    numbered = [kinds.setdefault(name, len(kinds)) for part in filled for name in part.names]
    columns = {
        "kinds": np.array(numbered, np.int64),
        "boxes": np.concatenate([part.boxes for part in filled]),
    }
    for key in filled[0].fields:
        if all(key in part.fields for part in filled):
            columns[key] = np.concatenate([part.fields[key] for part in filled])
    return list(kinds), ObjectTable(starts, columns)


def _sweep_table(frames: Sequence[Frame]) -> ObjectTable | None:
    each = [frame.sweeps for frame in frames if frame.sweeps is not None]
    if not each or len(each) < len(frames):
        return None
    columns = {
        "files": np.array([file.encode() for own in each for file in own.files], bytes),
        "matrices": np.concatenate([own.matrices for own in each]),
        "lags": np.concatenate([own.lags for own in each]),
    }
    return ObjectTable(np.cumsum([0, *(len(own.files) for own in each)]), columns)

"""Writing the object database of a training split."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdata.converters.output import Output
from pointdata.errors import DataError
from pointdata.formats.database import object_file, to_index
from pointdata.formats.pickles import format_pickle
from pointdata.ops.layout import flat
from pointdata.ops.membership import cut_objects
from pointdata.structures import Frame, Objects
from pointdata.structures.frame import sample_idx


def count_points(objects: Objects, points: np.ndarray) -> np.ndarray:
    """Record each object's `num_lidar_pts`, and give their points, object after object."""
    rows = objects.solid_rows
    cut, counts = cut_objects(*flat(points), objects.boxes[rows])
    objects.fields["num_lidar_pts"] = np.full(len(objects), -1, np.int64)
    objects.fields["num_lidar_pts"][rows] = counts
    return cut


class DatabaseWriter:
    """Writes a file for each object, as mmdet3d reads them, and one with all, as we do."""

    def __init__(self, output: Output, tag: str, frame_names: Sequence[str]) -> None:
        self._output = output
        self.folder = f"{tag}_gt_database"
        self.index_file = f"{tag}_dbinfos_train.pkl"
        self.points_file = f"{tag}_gt_points.bin"
        output.write(self.points_file, b"")
        by_stem: dict[str, str] = {}
        for name in frame_names:
            if (other := by_stem.setdefault(str(sample_idx(name)), name)) != name:
                raise DataError(f"The frames {other} and {name} have the same id. Rename one.")

    def write_objects(self, frame: Frame, cut: np.ndarray) -> None:
        """Any thread may call this."""
        assert frame.objects is not None
        start = 0
        for number, row in enumerate(frame.objects.solid_rows):
            stop = start + frame.objects.fields["num_lidar_pts"].item(row)
            name = object_file(frame.name, frame.objects.names[row], number)
            self._output.write(f"{self.folder}/{name}", cut[start:stop])
            start = stop

    def append_points(self, cut: np.ndarray) -> None:
        """Called for each frame in turn."""
        with open(self._output.staged(self.points_file), "ab") as file:
            file.write(cut.data)

    def finish(self, frames: Sequence[Frame]) -> dict[str, dict[str, Any]]:
        """Write the index, and give the manifest's `databases`."""
        data = format_pickle(to_index(frames, self.folder))
        self._output.write(self.index_file, data)
        record = {
            "sha256": hashlib.sha256(data).hexdigest(),
            "point_width": frames[0].point_width,
            "points": self.points_file,
        }
        return {self.index_file: record}

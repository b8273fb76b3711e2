"""Writing the object database of a training split."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.converters.output import Output
from pointdata.errors import DataError
from pointdata.formats.conventions import CENTRED
from pointdata.formats.database import PATCH_SUFFIX, object_file, to_index
from pointdata.formats.images import format_png, pixel_window
from pointdata.formats.manifest import index_name
from pointdata.formats.pickles import format_pickle
from pointdata.formats.schemas import Schema
from pointdata.ops.corners import box_corners
from pointdata.ops.layout import flat
from pointdata.ops.membership import cut_objects
from pointdata.ops.projection import project_corners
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

    def __init__(self, output: Output, frame_names: Sequence[str], schema: Schema) -> None:
        tag = output.tag
        self._staging = output.staging
        self._schema = schema
        self._is_centred = schema.database_boxes == CENTRED
        self.folder = "gt_database" if self._is_centred else f"{tag}_gt_database"
        self.index_file = index_name(tag)
        self.points_file = f"{tag}_gt_points.bin"
        Path(self._staging.path(self.points_file)).write_bytes(b"")
        by_stem: dict[str, str] = {}
        for name in frame_names:
            if (other := by_stem.setdefault(str(sample_idx(name)), name)) != name:
                raise DataError(f"The frames {other} and {name} have the same id. Rename one.")

    def write_objects(self, frame: Frame, cut: np.ndarray, image: np.ndarray | None = None) -> None:
        """With the frame's `image`, each object's patch of it too. Any thread may call this."""
        objects = frame.objects
        assert objects is not None
        start = 0
        for number, row in enumerate(objects.solid_rows):
            stop = start + objects.fields["num_lidar_pts"].item(row)
            name = (
                f"{self.folder}/{object_file(frame.name, objects.names[row], number, self._schema)}"
            )
            points = cut[start:stop]
            if self._is_centred:
                points = points.copy()
                points[:, 2] -= objects.boxes[row, 5] / 2
            self._staging.write(name, points)
            if image is not None and frame.calibration is not None:
                corners, (height, width) = (
                    box_corners(objects.boxes[row : row + 1]),
                    image.shape[:2],
                )
                outline = project_corners(corners, frame.calibration.lidar2img, width, height)[0]
                self._staging.write(name + PATCH_SUFFIX, format_png(image[pixel_window(outline)]))
            start = stop

    def append_points(self, cut: np.ndarray) -> None:
        """Called for each frame in turn."""
        with open(self._staging.path(self.points_file), "ab") as file:
            file.write(cut.data)

    def finish(self, frames: Sequence[Frame]) -> dict[str, dict[str, Any]]:
        """Write the index, and give the manifest's `databases`."""
        data = format_pickle(to_index(frames, self.folder, self._schema))
        self._staging.write(self.index_file, data)
        record = {
            "sha256": hashlib.sha256(data).hexdigest(),
            "point_width": frames[0].point_width,
            "box_convention": self._schema.database_boxes,
            "points": self.points_file,
        }
        return {self.index_file: record}

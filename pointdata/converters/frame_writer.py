"""The work on one frame of a raw tree, which any thread or Ray worker may do."""

from dataclasses import dataclass

import numpy as np

from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.raw_tree import Job, RawTree
from pointdata.converters.staging import Staging
from pointdata.converters.view_crop import cropped
from pointdata.errors import DataError
from pointdata.formats.images import read_image
from pointdata.structures import Frame


def scan_folder(kind: str, tag: str, is_labelled: bool) -> str:
    part = "training" if is_labelled else "testing"
    return f"{part}/velodyne_reduced" if kind == "kitti" else f"{tag}_scans/{part}"


@dataclass
class FrameWriter:
    tree: RawTree
    staging: Staging
    tag: str
    database: DatabaseWriter | None
    train: set[Job]
    crop: bool
    with_patches: bool

    def __call__(self, job: Job) -> tuple[Frame, np.ndarray | None, int]:
        """The frame, its objects' points if they are for the database, and the dropped points."""
        # After a fault nothing will be published, so the rest is only checked.
        reading = self.tree.read(job, with_points=not self.tree.faults)
        frame, points, part = reading.frame, reading.points, self.tree.part(job)
        if reading.faults:
            raise DataError.of_all(reading.faults)
        if points is None:
            return frame, None, 0
        if self.crop:
            points = cropped(points, frame, part.calibrations.path(job.name))
        folder = scan_folder(self.tree.kind, self.tag, job.is_labelled)
        self.staging.write(f"{folder}/{frame.scan_file}", points)
        cut = None if frame.objects is None else count_points(frame.objects, points)
        if cut is None or self.database is None or job not in self.train:
            return frame, None, reading.dropped
        image = read_image(part.images.path(job.name)) if self.with_patches else None
        self.database.write_objects(frame, cut, image)
        return frame, cut, reading.dropped

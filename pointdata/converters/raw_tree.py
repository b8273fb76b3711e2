"""A raw dataset, KITTI-like or a user's own, read one frame at a time."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from pointdata import limits
from pointdata.converters import raw_splits
from pointdata.converters.raw_folders import SCAN_FOLDERS, Folder, Part, child, find_part
from pointdata.converters.raw_options import RawOptions
from pointdata.converters.raw_scans import ScanReader
from pointdata.errors import ConfigError, DataError
from pointdata.formats.camera_frame import IDEAL
from pointdata.formats.images import read_image_shape
from pointdata.formats.kitti_calibration import read_calibration
from pointdata.formats.kitti_planes import read_plane
from pointdata.formats.labels import FORMATS, Labels, format_of
from pointdata.structures import Calibration, Frame

Value = TypeVar("Value")


class Job(NamedTuple):
    is_labelled: bool
    name: str


@dataclass
class Reading:
    """A bad file adds a fault and leaves its part empty. The frame's other files are still read."""

    frame: Frame
    faults: list[DataError] = field(default_factory=list)
    labels: Labels | None = None
    points: np.ndarray | None = None  # finite, and not cropped
    dropped: int = 0  # points that were not finite
    place: tuple[Calibration, np.ndarray] = (IDEAL, np.zeros(3))  # what the labels were placed with


def spread(items: Sequence[Value], count: int) -> list[Value]:
    """Up to `count` of them, evenly spaced."""
    return list(items[:: -(-len(items) // count) or 1])


class RawTree:
    """`kind` is "kitti", where frames have calibrations and perhaps images, or "custom"."""

    def __init__(self, kind: str, root: Path, options: RawOptions) -> None:
        options.check_kind(kind)
        self.kind, self.root, self.options = kind, root, options
        self.notes: list[str] = []
        self.faults: list[DataError] = []
        training, testing = child(root, "training"), child(root, "testing")
        has_parts = training.is_dir() or testing.is_dir()
        folders = options.points_dir, options.labels_dir
        self.labelled = find_part(root, training if has_parts else root, *folders)
        self.unlabelled = find_part(root, testing, *folders) if has_parts else self.labelled
        if not self.labelled.scans.files and not self.unlabelled.scans.files:
            raise DataError(
                f"There are no scans in {root}, under {', '.join(SCAN_FOLDERS[:3])} or the same "
                "within training/. Check the path, or name their folder with --points-dir."
            )
        label_files = map(self.labelled.labels.path, self.labelled.labels.files)
        label_format = "kitti" if kind == "kitti" else format_of(label_files)
        self._read_labels, stated = FORMATS[label_format]
        self.stated_convention = replace(stated, label_units=options.units or "m")
        self.convention = options.convention(self.stated_convention)
        self._is_calibrated = kind == "kitti" or (
            label_format == "kitti" and bool(self.labelled.calibrations.files)
        )
        if self._is_calibrated and options.units:
            raise ConfigError("--units cannot be used with calibration files, which are in metres.")
        scans = (self.labelled if self.labelled.scans.files else self.unlabelled).scans
        samples = [scans.path(name) for name in spread(list(scans.files), 8)]
        self.scans = ScanReader(samples, options, may_recentre=kind == "custom")
        self.notes += self.scans.notes

    def part(self, job: Job) -> Part:
        return self.labelled if job.is_labelled else self.unlabelled

    def files(self, jobs: Iterable[Job]) -> Iterator[str]:
        """All that the frames may be read from."""
        for job in jobs:
            folders = vars(self.part(job)).values()
            yield from (folder.path(job.name) for folder in folders if folder.files)

    def file_names(self, job: Job) -> list[str | None]:
        return [folder.files.get(job.name) for folder in vars(self.part(job)).values()]

    def settled(self) -> tuple:
        """All that a frame's reading depends on, beside the options and its own files."""
        parts = self.labelled, self.unlabelled
        folders = [(f.name, bool(f.files)) for part in parts for f in vars(part).values()]
        labels = self._read_labels.__name__, self.convention, self._is_calibrated
        return self.kind, folders, labels, self.scans.columns, self.scans.width

    def splits(self, needs_lists: bool) -> dict[str, list[Job]]:
        """Those that have frames. Faults in the lists are added to `faults`."""
        parts = {"train": self.labelled, "val": self.labelled, "test": self.unlabelled}
        lists, fraction = raw_splits.split_lists(self.root), self.options.val_fraction
        if fraction is not None and lists.keys() & {"train", "val"}:
            raise ConfigError(
                f"{self.root}/ImageSets has a split already. Leave out --val-fraction."
            )
        if lists and fraction is None:
            names = raw_splits.listed_splits(lists, parts, self.notes, self.faults)
            listed = {name for own in names.values() for name in own}
            if unlisted := sorted(self.labelled.scans.files.keys() - listed):
                self.notes.append(
                    f"Scans in no split list, such as {unlisted[0]}, are left out: {len(unlisted)}."
                )
        elif needs_lists and fraction is None:
            raise DataError(raw_splits.NO_KITTI_SPLIT.format(folder=self.root / "ImageSets"))
        else:
            fraction = fraction or raw_splits.DEFAULT_VAL_FRACTION
            held_out = (
                raw_splits.listed_splits(lists, {"test": self.unlabelled}, self.notes, self.faults)
                if lists
                else {}
            )
            names = raw_splits.made_splits(
                parts, fraction, held_out.get("test"), self.notes, self.faults
            )
            if needs_lists:
                self.notes.append("On KITTI itself, scores will be too high: its ids mix drives.")
        return {s: [Job(s != "test", n) for n in own] for s, own in names.items() if own}

    def read(self, job: Job, with_points: bool = True) -> Reading:
        part, options = self.part(job), self.options
        frame = Frame(job.name, f"{job.name}.bin", len(self.scans.columns))
        reading = Reading(frame)

        def read(reader: Callable[[str], Value], folder: Folder) -> Value | None:
            try:
                return reader(folder.path(job.name))
            except DataError as fault:
                reading.faults.append(fault)
                return None

        needs_calibration = self._is_calibrated and (self.kind == "kitti" or job.is_labelled)
        calibration = read(read_calibration, part.calibrations) if needs_calibration else IDEAL
        if self.kind == "kitti":
            frame.calibration = calibration
            if part.images.files and (calibration is None or calibration.has_camera):
                frame.image_file = os.path.basename(part.images.path(job.name))
                frame.image_shape = read(read_image_shape, part.images)
            elif options.image_size:
                frame.image_shape = options.image_size[1], options.image_size[0]
            if job.is_labelled and (job.name in part.planes.files or options.with_plane):
                frame.camera_plane = read(read_plane, part.planes)
        origin = np.zeros(3)
        if not with_points:
            read(self.scans.check_size, part.scans)
        elif (scan := read(self.scans.read, part.scans)) is not None:
            reading.points, origin, reading.dropped = scan
            frame.origin = origin if origin.any() else None
        if job.is_labelled:
            reading.labels = read(self._read_labels, part.labels)
        if reading.labels is not None and calibration is not None:
            reading.place = calibration, origin
            frame.objects = reading.labels.objects(self.convention, calibration, origin)
            reading.faults += _impossible_boxes(reading.labels, frame)
        return reading


def _impossible_boxes(labels: Labels, frame: Frame) -> list[DataError]:
    assert frame.objects is not None
    faults = []
    for row in frame.objects.solid_rows:
        box = frame.objects.boxes[row].tolist()
        if not 0 <= min(box[3:6]) <= max(box[3:6]) <= limits.BOX_SIZE or not all(
            map(math.isfinite, box)
        ):
            sizes = " x ".join(f"{size:g}" for size in box[3:6])
            cause = f"no {labels.names[row]} measures {sizes} m. Check the line, or give --units."
            faults.append(labels.fault(row, cause))
    return faults

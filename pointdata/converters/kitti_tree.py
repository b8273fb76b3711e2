"""Finding the frames of a raw KITTI folder, and reading what is known about each."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pointdata.errors import ConfigError, DataError
from pointdata.formats.images import read_image_shape
from pointdata.formats.kitti_calibration import read_calibration
from pointdata.formats.kitti_labels import read_labels, to_objects
from pointdata.formats.kitti_planes import read_plane
from pointdata.formats.split_lists import read_split
from pointdata.structures import Frame

Value = TypeVar("Value")

POINT_WIDTH = 4
PART_OF_SPLIT = {"train": "training", "val": "training", "trainval": "training", "test": "testing"}

_NO_SPLIT = """\
{folder} has no train.txt, val.txt or test.txt. They are not part of the KITTI download.
  The standard split (3712 train, 3769 val) is in data/kitti/ImageSets of
  https://github.com/open-mmlab/OpenPCDet: copy its three files into that folder.
  Or pass --val-fraction 0.2 to make a random split. Its scores will be too high, because
  KITTI's ids mix drives, so near-identical frames land on both sides."""


@dataclass
class KittiTree:
    """`root` holds `training/`, and perhaps `testing/` and `ImageSets/`."""

    root: Path
    require_planes: bool = False
    image_shape: tuple[int, int] | None = None  # stands in where there are no images

    def __post_init__(self) -> None:
        self._scans = {
            part: self._names(part, "velodyne", ".bin") for part in ("training", "testing")
        }
        if not any(self._scans.values()):
            raise DataError(
                f"There are no scans in {self.root}/training/velodyne. "
                "Point --root-path at the folder that holds training/."
            )
        self._images = {part: self._names(part, "image_2", ".png") for part in self._scans}
        self._planes = self._names("training", "planes", ".txt")

    def _names(self, part: str, folder: str, suffix: str) -> set[str]:
        path = self.root / part / folder
        files = os.listdir(path) if path.is_dir() else []
        return {name[: -len(suffix)] for name in files if name.endswith(suffix) and name[0] != "."}

    def has_images(self, part: str) -> bool:
        return bool(self._images[part])

    def splits(
        self, val_fraction: float | None, notes: list[str], faults: list[DataError]
    ) -> dict[str, list[str]]:
        """The frame names of each split that has any."""
        folder = self.root / "ImageSets"
        lists = {
            path.stem.lower(): path
            for path in sorted(folder.glob("*"))
            if path.name.lower() in ("train.txt", "val.txt", "test.txt")
        }
        splits: dict[str, list[str]] = {}
        if val_fraction is not None:
            if lists.keys() & {"train", "val"}:
                raise ConfigError(f"{folder} has a split already. Leave out --val-fraction.")
            splits = self._random_split(val_fraction)
            notes.append("The split is random. Scores will be too high: KITTI's ids mix drives.")
        elif not lists:
            raise DataError(_NO_SPLIT.format(folder=folder))
        for split in ("train", "val", "test"):
            part = PART_OF_SPLIT[split]
            if not self._scans[part]:
                notes.append(f"Skipped the {split} split: there are no scans in {part}/velodyne.")
            elif split in lists:
                try:
                    splits[split], bad_lines = read_split(lists[split], self._scans[part])
                except DataError as fault:
                    bad_lines = [fault]
                faults += bad_lines
            if self._scans[part] and not splits.get(split):
                cause = "lists no frames" if split in lists else "is missing"
                notes.append(f"Skipped the {split} split: ImageSets/{split}.txt {cause}.")
        if shared := set(splits.get("train", ())) & set(splits.get("val", ())):
            notes.append(f"Frames in both train and val: {len(shared)}. Scores will be too high.")
        return {split: names for split, names in splits.items() if names}

    def _random_split(self, val_fraction: float) -> dict[str, list[str]]:
        if not 0 < val_fraction < 1:
            raise ConfigError(f"--val-fraction must lie between 0 and 1, not {val_fraction}.")
        # Of random's methods, only random() promises the same numbers in every Python.
        names = sorted(self._scans["training"], key=lambda name: random.Random(name).random())
        count = min(max(round(val_fraction * len(names)), 1), len(names) - 1)
        test = sorted(self._scans["testing"])
        return {"train": sorted(names[count:]), "val": sorted(names[:count]), "test": test}

    def path(self, part: str, folder: str, file: str) -> str:
        return f"{self.root}/{part}/{folder}/{file}"

    def read_frame(self, part: str, name: str, faults: list[DataError]) -> Frame:
        """Everything but the points. A bad file adds a fault, and the others are still read."""

        def read(reader: Callable[[str], Value], folder: str, suffix: str) -> Value | None:
            try:
                return reader(self.path(part, folder, name + suffix))
            except DataError as fault:
                faults.append(fault)
                return None

        frame = Frame(name, f"{name}.bin", POINT_WIDTH, image_shape=self.image_shape)
        frame.calibration = read(read_calibration, "calib", ".txt")
        if self.has_images(part):
            frame.image_file = f"{name}.png"
            frame.image_shape = read(read_image_shape, "image_2", ".png")
        if part == "training":
            labels = read(read_labels, "label_2", ".txt")
            if labels is not None and frame.calibration is not None:
                frame.objects = to_objects(*labels, frame.calibration)
            if name in self._planes or self.require_planes:
                frame.camera_plane = read(read_plane, "planes", ".txt")
        return frame

"""Finding the files of a raw dataset, under the folder names that people give them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pointdata.errors import ConfigError, DataError
from pointdata.formats.point_files import READERS

SCAN_FOLDERS = (
    "velodyne",
    "points",
    "lidar",
    "velodyne_points/data",
    "pointcloud",
    "point_cloud",
    "scans",
)
LABEL_FOLDERS = ("label_2", "labels", "label", "kitti_label")
_NOT_FRAMES = ("classes", "readme", "license", "notes")
LABEL_SUFFIXES = (".txt", ".json", ".csv")
_IMAGE_FOLDERS = ("image_2", "images", "image", "data")


@dataclass
class Folder:
    """`files` maps frame names to file names. `name` is relative to the dataset's root."""

    root: Path
    name: str
    suffix: str  # expected of a file that is missing
    files: dict[str, str]

    def path(self, frame: str) -> str:
        return f"{self.root}/{self.name}/{self.files.get(frame, frame + self.suffix)}"


@dataclass
class Part:
    """KITTI's `training` or `testing`, or a whole dataset that has no such folders."""

    scans: Folder
    labels: Folder
    calibrations: Folder
    images: Folder
    planes: Folder


def child(folder: Path, name: str) -> Path:
    """`folder / name`, in whatever letter case it exists."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    return next(
        (p for p in sorted(folder.iterdir()) if p.name.lower() == name.lower()), folder / name
    )


def in_natural_order(names: list[str]) -> list[str]:
    """frame_9 before frame_10, so that neighbours in time are neighbours in the list."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda m: m[0].zfill(24), name), name))


def find_part(root: Path, base: Path, points_dir: str | None, labels_dir: str | None) -> Part:
    def find(names: tuple[str, ...], suffixes: tuple[str, ...]) -> Folder:
        """The first that holds such files. Hidden files, and all others, are passed over."""
        for path in (child(base, name) for name in names):
            if files := listed_files(path, suffixes):
                return Folder(
                    root, Path(os.path.relpath(path, root)).as_posix(), suffixes[0], files
                )
        return Folder(
            root, Path(os.path.relpath(base / names[0], root)).as_posix(), suffixes[0], {}
        )

    for given in (points_dir, labels_dir):
        if (
            given
            and base.name.lower() != "testing"
            and base.is_dir()
            and not (base / given).is_dir()
        ):
            raise ConfigError(f"There is no folder {base / given}.")
    return Part(
        find((points_dir,) if points_dir else SCAN_FOLDERS, (".bin", *READERS)),
        find((labels_dir,) if labels_dir else LABEL_FOLDERS, LABEL_SUFFIXES),
        find(("calib", "calibration"), (".txt",)),
        find(_IMAGE_FOLDERS, (".png", ".jpg", ".jpeg")),
        find(("planes",), (".txt",)),
    )


def listed_files(folder: Path, suffixes: tuple[str, ...]) -> dict[str, str]:
    files: dict[str, str] = {}
    for file in sorted(os.listdir(folder)) if folder.is_dir() else ():
        name, suffix = os.path.splitext(file)
        is_wanted = (
            suffix.lower() in suffixes
            and not file.startswith((".", "~$"))
            and name.lower() not in _NOT_FRAMES
        )
        if is_wanted and files.setdefault(name, file) != file:
            raise DataError.at(folder, f"{files[name]} and {file} are the same frame. Remove one.")
    return files

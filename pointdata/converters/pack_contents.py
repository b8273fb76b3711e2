"""What goes into a pack."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

import numpy as np

from pointdata.errors import ConfigError, DataError
from pointdata.formats.conventions import CENTRED
from pointdata.formats.database import PATCH_SUFFIX, DatabaseIndex, parse_index, read_object
from pointdata.formats.database_convention import settle_convention
from pointdata.formats.files import read_bytes
from pointdata.formats.infos import read_infos, usual_kitti_folders
from pointdata.formats.manifest import CONFIG_SUFFIX, SUFFIX, Manifest, manifest_of
from pointdata.formats.manifest_csv import read_listing
from pointdata.formats.nuscenes_infos import FOLDERS
from pointdata.stores import FolderStore
from pointdata.stores.commit import settle
from pointdata.structures import Frame


@dataclass
class _Database:
    index: DatabaseIndex
    points: str  # the file in the pack that holds all of its objects
    width: int


@dataclass
class Contents:
    """`records` go into the store, by name, in the order of reading. `copies` stay plain files.

    All paths are relative to `root`.
    """

    root: Path
    records: dict[str, str] = field(default_factory=dict)
    copies: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    manifests: dict[str, Manifest] = field(default_factory=dict)  # by tag
    databases: list[_Database] = field(default_factory=list)

    def inputs(self) -> list[str]:
        objects = (p.decode() for own in self.databases if own.width for p in own.index.paths)
        return [*self.records.values(), *self.copies, *objects]

    def write_plain_files(self, place: Callable[[str], str]) -> None:
        for name in self.copies:
            shutil.copyfile(self.root / name, place(name))
        for database in self.databases:
            _join_objects(self.root, database, place(database.points))
        for tag, manifest in self.manifests.items():
            Path(place(tag + SUFFIX)).write_bytes(manifest.to_bytes())


def indexes_of(source: Path) -> list[str]:
    """The files that settle all that a converted dataset's pack holds. None for other sources."""
    if not source.is_dir():
        return []
    settle(source)
    kinds = "*_infos_*.pkl", "*_dbinfos_*.pkl", f"*{CONFIG_SUFFIX}", f"*{SUFFIX}"
    infos, *others = (sorted(path.name for path in source.glob(kind)) for kind in kinds)
    return [*infos, *(name for names in others for name in names)] if infos else []


def contents_of(source: Path, with_images: bool, full_scans: bool) -> Contents:
    """Of a converted dataset, a folder of classes, or a CSV that lists files."""
    if indexes := indexes_of(source):
        return _converted(source, indexes, with_images, full_scans)
    if with_images or full_scans:
        raise ConfigError(
            f"--with-images and --full-scans need a converted dataset, and {source} has no infos."
        )
    if source.is_file():
        listing = read_listing(source)
        for line, name in zip(listing.lines, listing.columns["path"], strict=True):
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise DataError.at(
                    source, f"{name} is not below the CSV's folder, so it cannot be packed.", line
                )
        records = {name: name for name in listing.columns["path"]}
        return Contents(
            source.parent, records, [source.name], sorted(set(listing.columns["label"]))
        )
    names = FolderStore(source).files()
    lists = [name for name in names if "/" not in name and name.lower().endswith(".csv")]
    classes = sorted({name.partition("/")[0] for name in names if "/" in name})
    if {"training", "labels"} & set(classes):
        raise ConfigError(f"{source} looks like a raw dataset. Run `pointdata create-data` first.")
    return Contents(source, {name: name for name in names if name not in lists}, lists, classes)


def _converted(root: Path, indexes: list[str], with_images: bool, full_scans: bool) -> Contents:
    contents = Contents(root, copies=[name for name in indexes if not name.endswith(SUFFIX)])
    infos = [name for name in indexes if "_infos_" in name and name.endswith(".pkl")]
    sizes = {name: (root / name).stat().st_size for name in infos}
    for name in sorted(infos, key=lambda name: "trainval" in name):
        parts = {name.replace("trainval", split) for split in ("train", "val")} - {name}
        # It is slow to read, and unless those two have been cut down, it has no other frame.
        if len(parts) < 2 or sizes[name] > sum(sizes.get(part, 0) for part in parts):
            _add_frames(contents, name, with_images, full_scans)
    for name in indexes:
        if "_dbinfos_" in name and name.endswith(".pkl"):
            _add_database(contents, name, with_images)
    return contents


def _add_frames(contents: Contents, infos: str, with_images: bool, full_scans: bool) -> None:
    root = contents.root
    manifest, frames = manifest_of(root / infos) or Manifest("kitti", "."), read_infos(root / infos)
    contents.manifests[infos.rpartition("_infos_")[0]] = replace(
        manifest, source_root=".", files=[], databases={}
    )
    folders = manifest.infos.get(infos) or _usual_folders(root, frames)
    full = usual_kitti_folders(frames)["scans"].removesuffix("_reduced")
    place_of = cache(partial(manifest.place_of, base=root))
    for frame in frames:
        for name in frame.files(folders, with_images) + [f"{full}/{frame.scan_file}"] * full_scans:
            folder, _, file = name.rpartition("/")
            contents.records.setdefault(name, os.path.join(place_of(folder), file))
    found = {name for frame in frames if frame.objects for name in frame.objects.names}
    contents.classes = sorted({*contents.classes, *found})


def _usual_folders(root: Path, frames: list[Frame]) -> dict[str, str]:
    if frames and frames[0].sweeps:
        return FOLDERS
    folders = usual_kitti_folders(frames)
    if not (root / folders["scans"]).is_dir():  # OpenPCDet keeps only full scans
        folders["scans"] = folders["scans"].removesuffix("_reduced")
    return folders


def _add_database(contents: Contents, name: str, with_patches: bool) -> None:
    root, path = contents.root, contents.root / name
    data, manifest = read_bytes(path), manifest_of(path)
    index, digest = parse_index(data, path), hashlib.sha256(data.data).hexdigest()
    known = manifest.databases.get(name, {}) if manifest else {}
    if known.get("sha256") == digest:
        index.convention = known["box_convention"]
    index.convention = settle_convention(index, root, None)
    database = _Database(index, f"{path.stem}_points.bin", index.point_width(root))
    contents.databases.append(database)
    own = contents.manifests.setdefault(name.rpartition("_dbinfos_")[0], Manifest("kitti", "."))
    own.databases[name] = {
        "sha256": digest,
        "point_width": database.width,
        "box_convention": index.convention,
        "points": database.points,
        "is_only_copy": True,
    }
    patches = (file.decode() + PATCH_SUFFIX for file in index.paths) if with_patches else ()
    contents.records |= {file: file for file in patches if (root / file).exists()}


def _join_objects(root: Path, database: _Database, target: str) -> None:
    index = database.index
    lifts = index.boxes[:, 5] / 2 * (index.convention == CENTRED)
    with open(target, "wb") as file:
        for row in np.argsort(index.group_ids, kind="stable") if database.width else ():
            path = f"{root}/{index.paths[row].decode()}"
            file.write(read_object(path, database.width, index.point_counts[row], lifts[row]).data)

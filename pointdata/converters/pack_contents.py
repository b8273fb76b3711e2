"""What goes into a pack."""

import hashlib
import shutil
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from pointdata.converters.output import CONFIG_SUFFIX
from pointdata.errors import ConfigError, DataError
from pointdata.formats.conventions import CENTRED
from pointdata.formats.database import PATCH_SUFFIX, parse_index, read_object
from pointdata.formats.database_convention import settle_convention
from pointdata.formats.files import read_bytes
from pointdata.formats.infos import read_infos
from pointdata.formats.manifest import SUFFIX, Manifest, manifest_of
from pointdata.formats.manifest_csv import read_listing
from pointdata.formats.nuscenes_infos import FOLDERS
from pointdata.stores import FolderStore


@dataclass
class Contents:
    """`records` go into the store, by name, in the order of reading. `copies` stay plain files."""

    root: Path
    records: dict[str, Path] = field(default_factory=dict)
    copies: list[Path] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    manifests: dict[str, Manifest] = field(default_factory=dict)  # by tag
    databases: list[Path] = field(default_factory=list)
    database_bytes: int = 0

    def write_plain_files(self, folder: Path) -> None:
        for path in self.copies:
            shutil.copyfile(path, folder / path.name)
        for path in self.databases:
            tag = path.name.rpartition("_dbinfos_")[0]
            self.manifests[tag].databases[path.name] = _join_objects(path, folder)
        for tag, manifest in self.manifests.items():
            (folder / f"{tag}{SUFFIX}").write_bytes(manifest.to_bytes())


def contents_of(source: Path, with_images: bool, full_scans: bool) -> Contents:
    """Of a converted dataset, a folder of classes, or a CSV that lists files."""
    if source.is_dir() and (infos := sorted(source.glob("*_infos_*.pkl"))):
        return _converted(source, infos, with_images, full_scans)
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
        records = {name: source.parent / name for name in listing.columns["path"]}
        return Contents(source.parent, records, [source], sorted(set(listing.columns["label"])))
    names = FolderStore(source).files()
    lists = [name for name in names if "/" not in name and name.lower().endswith(".csv")]
    classes = sorted({name.partition("/")[0] for name in names if "/" in name})
    if {"training", "labels"} & set(classes):
        raise ConfigError(f"{source} looks like a raw dataset. Run `pointdata create-data` first.")
    return Contents(
        source,
        {n: source / n for n in names if n not in lists},
        [source / n for n in lists],
        classes,
    )


def _converted(root: Path, infos: list[Path], with_images: bool, full_scans: bool) -> Contents:
    databases = sorted(root.glob("*_dbinfos_*.pkl"))
    contents = Contents(
        root, copies=[*infos, *databases, *root.glob(f"*{CONFIG_SUFFIX}")], databases=databases
    )
    for path in sorted(infos, key=lambda path: "trainval" in path.name):
        if all(
            path.with_name(path.name.replace("trainval", s)) in set(infos) - {path}
            for s in ("train", "val")
        ):
            continue  # it names no frame that they do not
        manifest, frames = manifest_of(path), read_infos(path)
        own = manifest or Manifest("kitti", ".")
        contents.manifests[path.name.rpartition("_infos_")[0]] = replace(
            own, source_root=".", files=[], databases={}
        )
        part = "testing" if all(frame.objects is None for frame in frames) else "training"
        scans = next(
            (f"{part}/{n}" for n in ("velodyne_reduced", "velodyne") if (root / part / n).is_dir()),
            part,
        )
        usual = (
            FOLDERS
            if frames and frames[0].sweeps
            else {"scans": scans, "images": f"{part}/image_2"}
        )
        folders = own.infos.get(path.name, usual)
        names = []
        for frame in frames:
            names += frame.files(folders, with_images)
            names += [f"{part}/velodyne/{frame.scan_file}"] * full_scans
            contents.classes += [
                n
                for n in (frame.objects.names if frame.objects else ())
                if n not in contents.classes
            ]
        is_local = cache(lambda folder: (root / folder).is_dir())
        for name in names:
            is_here = is_local(name.rpartition("/")[0])
            contents.records.setdefault(
                name, root / name if is_here else root / own.source_root / name
            )
    contents.classes = sorted(set(contents.classes))
    for path in databases:
        contents.manifests.setdefault(path.name.rpartition("_dbinfos_")[0], Manifest("kitti", "."))
        index = parse_index(read_bytes(path), path)
        contents.database_bytes += 32 * int(index.point_counts.sum())
        patches = (name.decode() + PATCH_SUFFIX for name in index.paths) if with_images else ()
        contents.records |= {name: root / name for name in patches if (root / name).exists()}
    return contents


def _join_objects(path: Path, folder: Path) -> dict:
    """Write the objects' files as one, and give the manifest's record of it."""
    data, manifest = read_bytes(path), manifest_of(path)
    index, digest = parse_index(data, path), hashlib.sha256(data.data).hexdigest()
    known = manifest.databases.get(path.name, {}) if manifest else {}
    if known.get("sha256") == digest:
        index.convention = known["box_convention"]
    convention = settle_convention(index, path.parent, None)
    name, width = f"{path.stem}_points.bin", index.point_width(path.parent)
    with open(folder / name, "wb") as file:
        for row in np.argsort(index.group_ids, kind="stable") if width else ():
            lift = index.boxes[row, 5] / 2 if convention == CENTRED else 0
            file.write(
                read_object(
                    f"{path.parent}/{index.paths[row].decode()}",
                    width,
                    index.point_counts[row],
                    lift,
                ).data
            )
    return {
        "sha256": digest,
        "point_width": width,
        "box_convention": convention,
        "points": name,
        "is_only_copy": True,
    }

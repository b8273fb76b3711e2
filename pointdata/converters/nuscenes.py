"""Converting nuScenes. The scans stay where they are."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointdata.arguments import whole_number
from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.engine import Engine
from pointdata.converters.gathering import gather
from pointdata.converters.nuscenes_items import LABELS, category_of, to_item
from pointdata.converters.output import Output, relative_root
from pointdata.converters.raw_splits import split_lists
from pointdata.converters.report import Report, raise_faults
from pointdata.converters.states import run_key, state_of
from pointdata.errors import ConfigError, DataError
from pointdata.extras import require
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import Manifest, infos_name
from pointdata.formats.nuscenes_infos import CLASSES, FOLDERS, OTHER, POINT_WIDTH, to_frame
from pointdata.formats.nuscenes_tables import LIDAR, Tables
from pointdata.formats.pickles import ListWriter, pickled_items, without_garbage_collection
from pointdata.formats.scans import read_scan
from pointdata.formats.schemas import NUSCENES
from pointdata.formats.text import read_rows
from pointdata.ops.rows import finite_rows
from pointdata.ops.sweeps import merge_sweeps
from pointdata.parallel import Progress
from pointdata.structures import Frame

# For each --version: the folders of tables, and for each its splits under the devkit's names.
_TRAINVAL, _TEST = (
    {"v1.0-trainval": {"train": "train", "val": "val"}},
    {"v1.0-test": {"test": "test"}},
)
_VERSIONS = {
    "v1.0": _TRAINVAL | _TEST,
    "v1.0-trainval": _TRAINVAL,
    "v1.0-test": _TEST,
    "v1.0-mini": {"v1.0-mini": {"train": "mini_train", "val": "mini_val"}},
}
_NAMES = dict(enumerate(CLASSES)) | {-1: OTHER}
_DATABASE_SWEEPS = 10


def convert_nuscenes(
    root_path: FilePath = "data/nuscenes",
    out_dir: FilePath | None = None,
    *,
    extra_tag: str = "nuscenes",
    version: str = "v1.0",
    max_sweeps: int = 10,
    workers: int | None = None,
    engine: str = "local",
    address: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write the infos and the object database. See docs/nuscenes.md."""
    root, report = Path(root_path), Report(Path(out_dir or root_path))
    runner = Engine(engine, address, workers)
    whole_number("--max-sweeps", max_sweeps)
    releases = _releases(root, version, report.notes)
    if max_sweeps and not (root / FOLDERS["sweeps"]).is_dir():
        raise DataError.at(
            root / FOLDERS["sweeps"], "it is missing. Download it, or give --max-sweeps 0."
        )
    options = {"extra_tag": extra_tag, "version": version, "max_sweeps": max_sweeps}
    manifest = Manifest(
        "nuscenes", relative_root(root, report.out_dir), options, classes=list(CLASSES)
    )
    files = {
        f"{d}/{n}" for d in FOLDERS.values() if (root / d).is_dir() for n in os.listdir(root / d)
    }
    scenes = {release: _scene_lists(root, splits) for release, splits in releases.items()}
    listed = [(split, sorted(names)) for own in scenes.values() for split, names in own.items()]
    inputs = [path for release in releases for path in sorted((root / release).glob("*.json"))]
    key = run_key(
        (manifest.source_root, options, listed), [*inputs, *(f"{root}/{n}" for n in sorted(files))]
    )
    if (output := Output(report.out_dir, extra_tag, key)).is_current():
        return report.unchanged()
    with output.opened(), without_garbage_collection():
        writer = _Writer(root, output, max_sweeps, files, [])
        for release in releases:
            tables = Tables(root / release)
            for split, tokens in _key_frames(tables, scenes[release], files, report.notes).items():
                manifest.infos[infos_name(extra_tag, split)] = FOLDERS
                report.splits[split] = writer.write(tables, split, tokens, runner, progress)
            del tables  # before the next are read
        if not report.splits:
            raise DataError(f"No scene of the splits has its scans in {root / FOLDERS['scans']}.")
        raise_faults(writer.faults)
        if writer.database is not None:
            manifest.databases = writer.database.finish(report.splits["train"])
        _keep_other_release(manifest, output.previous, releases)
        report.note_removed(output.publish(manifest))
    return report


def _releases(root: Path, version: str, notes: list[str]) -> dict[str, dict[str, str]]:
    if version not in _VERSIONS:
        raise ConfigError(f"--version is one of {list(_VERSIONS)}, not {version!r}.")
    wanted = _VERSIONS[version]
    releases = {name: splits for name, splits in wanted.items() if (root / name).is_dir()}
    if not releases:
        raise DataError(f"{root} has no tables in {' or '.join(wanted)}. Check --version.")
    notes += [f"Skipped {name}: it is not there." for name in wanted.keys() - releases]
    return releases


def _keep_other_release(manifest: Manifest, previous: Manifest | None, releases: dict) -> None:
    """The test set is a download of its own, and may be converted before or after the rest."""
    if previous is None or "v1.0-mini" in (previous.options.get("version"), *releases):
        return
    if not previous.complete and previous.options["version"] != manifest.options["version"]:
        cut_off = previous.options["version"]
        raise ConfigError(f"The conversion of --version {cut_off} was cut off. Finish it first.")
    has_trainval, has_test = (releases.keys() >= own.keys() for own in (_TRAINVAL, _TEST))

    def stays(name: str) -> bool:
        return not (has_test if name.endswith("_infos_test.pkl") else has_trainval)

    manifest.files += filter(stays, previous.files)
    manifest.infos |= {name: own for name, own in previous.infos.items() if stays(name)}
    manifest.databases |= {name: own for name, own in previous.databases.items() if stays(name)}


def _scene_lists(root: Path, splits: dict[str, str]) -> dict[str, set[str]]:
    if lists := split_lists(root):
        return {s: {row.fields[0] for row in read_rows(lists[s])} for s in splits if s in lists}
    try:
        official = require("nuscenes.utils.splits", "nuscenes").create_splits_scenes()
    except ConfigError as error:
        other = f"Or list the scenes' names in {root}/ImageSets/train.txt, val.txt and test.txt."
        raise ConfigError(f"The official splits come from the devkit. {error}. {other}") from None
    return {split: set(official[name]) for split, name in splits.items()}


def _key_frames(
    tables: Tables, scenes: dict[str, set[str]], files: set[str], notes: list[str]
) -> dict[str, list[str]]:
    """In the table's order. A partial download lacks whole scenes."""
    scans = (
        (token, own.get(LIDAR))
        for token, own in tables.key_captures.items()
        if token in tables.key_frames
    )
    present = {
        tables.key_frames[token].scene_token
        for token, scan in scans
        if scan and scan.filename in files
    }
    names = {token: scene.name for token, scene in tables.scenes.items()}
    listed = set().union(*scenes.values())
    if twice := scenes.get("train", set()) & scenes.get("val", set()):
        notes.append(f"Scenes in both train and val: {len(twice)}. Scores will be too high.")
    for cause, skipped in (
        ("in no split", sorted(set(names.values()) - listed)),
        ("that the tables lack", sorted(listed - set(names.values()))),
        ("without scans", sorted(n for t, n in names.items() if n in listed and t not in present)),
    ):
        if skipped:
            notes.append(f"Skipped {len(skipped)} scenes {cause}, such as {skipped[0]}.")
    splits = {
        split: [
            t
            for t, f in tables.key_frames.items()
            if f.scene_token in present and names.get(f.scene_token) in own
        ]
        for split, own in scenes.items()
    }
    return {split: tokens for split, tokens in splits.items() if tokens}


@dataclass
class _Writer:
    root: Path
    output: Output
    max_sweeps: int
    files: set[str]
    faults: list[DataError]
    database: DatabaseWriter | None = None

    def write(
        self,
        tables: Tables,
        split: str,
        tokens: list[str],
        engine: Engine,
        progress: Progress | None,
    ) -> list[Frame]:
        if split == "train":
            self.database = DatabaseWriter(self.output, tokens, NUSCENES)

        def convert(position: int) -> tuple[tuple[bytes, Frame], np.ndarray | None]:
            try:
                item = to_item(tables, tokens[position], position, self.max_sweeps, split != "test")
                frame = to_frame(item, _NAMES)
            except (KeyError, ValueError) as error:
                cause = f"sample {tokens[position]} has a missing or malformed record ({error!r})."
                raise DataError.at(tables.folder, cause) from None
            return (pickled_items([item]), frame), self._cut(frame, split == "train")

        staging, frames = self.output.staging, list[Frame]()
        path = staging.path(infos_name(self.output.tag, split))
        infos = ListWriter(path, _metainfo(tables, tokens))
        keys = [state_of((self.output.key, split, token)) for token in tokens]

        def keep(result: tuple[bytes, Frame]) -> None:
            infos.append(result[0])
            frames.append(result[1])

        results = staging.map(convert, range(len(tokens)), keys, engine)
        gather(results, len(tokens), keep, self.database, self.faults, progress)
        infos.finish()
        return frames

    def _cut(self, frame: Frame, is_train: bool) -> np.ndarray | None:
        """The frame keeps only what the database and the report need."""
        names, sweeps, objects = (
            frame.files(FOLDERS, with_images=False),
            frame.sweeps,
            frame.objects,
        )
        frame.sweeps = frame.calibration = None
        lost = [n for n in names if n not in self.files or not os.path.getsize(f"{self.root}/{n}")]
        if lost:
            cause = "the file is missing or empty. Download it again."
            raise DataError.of_all([DataError.at(self.root / name, cause) for name in lost])
        if not is_train or not objects or sweeps is None or self.database is None:
            return None
        rows = [
            row
            for row, name in enumerate(objects.names)
            if name != OTHER and objects.fields["valid_flag"][row]
        ]
        frame.objects = objects.select(rows)
        key, *clouds = (
            finite_rows(read_scan(f"{self.root}/{n}", POINT_WIDTH))
            for n in names[: 1 + _DATABASE_SWEEPS]
        )
        placed = list(zip(clouds, sweeps.matrices, sweeps.lags.tolist(), strict=False))
        padding = min(self.max_sweeps, _DATABASE_SWEEPS)
        cut = count_points(
            frame.objects, merge_sweeps(key, placed, range(POINT_WIDTH), True, padding)
        )
        self.database.write_objects(frame, cut)
        return cut


def _metainfo(tables: Tables, tokens: list[str]) -> dict:
    boxes = (box for token in tokens for box in tables.boxes_of.get(token, ()))
    one_of_each = {
        box.instance_token: box for box in boxes if box.instance_token in tables.instances
    }
    others = sorted({category_of(tables, box) for box in one_of_each.values()} - LABELS.keys())
    categories = {name: label for label, name in enumerate(CLASSES)} | dict.fromkeys(others, -1)
    return {
        "categories": categories,
        "dataset": "nuscenes",
        "version": tables.folder.name,
        "info_version": "1.1",
    }

"""Converting a raw tree, in one pass over its scans."""

import hashlib
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.arguments import construct
from pointdata.converters.config_writer import config_text
from pointdata.converters.convention_search import convention_fault
from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.engine import Engine
from pointdata.converters.output import CONFIG_SUFFIX, Output, relative_root
from pointdata.converters.raw_options import RawOptions
from pointdata.converters.raw_tree import Job, RawTree, Reading
from pointdata.converters.report import Report, raise_faults
from pointdata.converters.staging import run_key
from pointdata.converters.view_crop import cropped, should_crop
from pointdata.errors import ConfigError, DataError
from pointdata.formats import infos_v2, schemas
from pointdata.formats.files import FilePath
from pointdata.formats.images import read_image
from pointdata.formats.manifest import Manifest
from pointdata.formats.pickles import format_pickle, without_garbage_collection
from pointdata.parallel import Progress
from pointdata.structures import Frame

_DATASETS = {"kitti": "KittiDataset", "custom": "CustomDataset"}


def scan_folder(kind: str, tag: str, is_labelled: bool) -> str:
    part = "training" if is_labelled else "testing"
    return f"{part}/velodyne_reduced" if kind == "kitti" else f"{tag}_scans/{part}"


@dataclass
class _FrameWriter:
    """The work on one frame, which any thread or Ray worker may do."""

    tree: RawTree
    output: Output
    tag: str
    database: DatabaseWriter | None
    train: set[Job]
    crop: bool
    with_patches: bool

    def __call__(self, job: Job) -> tuple[Frame, np.ndarray | None, int, list[DataError]]:
        """The frame, its objects' points if they are for the database, dropped points, faults."""
        reading = self._write(job)
        return reading.frame, reading.points, reading.dropped, reading.faults

    def _write(self, job: Job) -> Reading:
        # After a fault nothing will be published, so the rest is only checked.
        reading = self.tree.read(job, with_points=not self.tree.faults)
        points, reading.points = reading.points, None
        frame, part = reading.frame, self.tree.part(job)
        if reading.faults or points is None:
            return reading
        try:
            points = (
                cropped(points, frame, part.calibrations.path(job.name)) if self.crop else points
            )
            has_patches = self.with_patches and job in self.train
            image = read_image(part.images.path(job.name)) if has_patches else None
        except DataError as fault:
            reading.faults.append(fault)
            return reading
        self.output.write(
            f"{scan_folder(self.tree.kind, self.tag, job.is_labelled)}/{frame.scan_file}", points
        )
        if frame.objects is not None:
            cut = count_points(frame.objects, points)
            if self.database is not None and job in self.train:
                self.database.write_objects(frame, cut, image)
                reading.points = cut
        return reading


def convert(
    kind: str,
    root_path: FilePath,
    out_dir: FilePath | None,
    *,
    extra_tag: str | None = None,
    schema: str = schemas.DEFAULT,
    with_patches: bool = False,
    trust_labels: bool = False,
    workers: int | None = None,
    engine: str = "local",
    address: str | None = None,
    progress: Progress | None = None,
    **raw_options: Any,
) -> Report:
    """Write the infos, the scans as the loader reads them, the object database and a config."""
    runner = Engine(engine, address, workers)
    tree = RawTree(kind, Path(root_path), construct(RawOptions, raw_options))
    report, tag = (
        Report(Path(out_dir or root_path), notes=tree.notes),
        kind if extra_tag is None else extra_tag,
    )
    layout = schemas.schema_named(schema)
    if kind != "kitti" and (layout.list_item or with_patches):
        raise ConfigError("--schema and --with-patches are for `create-data kitti`.")
    if with_patches and not tree.labelled.images.files:
        raise ConfigError(f"--with-patches needs the images in {tree.labelled.images.name}.")
    splits = tree.splits(needs_lists=kind == "kitti")
    if not splits:
        raise_faults(
            tree.faults or [DataError.at(tree.root / "ImageSets", "no list names a frame.")]
        )
    jobs = list(dict.fromkeys(job for listed in splits.values() for job in listed))
    train = splits.get("train", [])
    if shared := set(train) & set(splits.get("val", ())):
        report.notes.append(
            f"Frames in both train and val: {len(shared)}. Scores will be too high."
        )
    options = {
        **tree.options.given(),
        "extra_tag": tag,
        "schema": schema,
        "with_patches": with_patches,
        "trust_labels": trust_labels,
    }
    folders = [f.name for part in (tree.labelled, tree.unlabelled) for f in vars(part).values()]
    settings = kind, relative_root(tree.root, report.out_dir), folders, options, splits
    output = Output(report.out_dir, tag, run_key(settings, tree.files(jobs)))
    if not tree.faults and output.is_current():
        return report.unchanged()
    if not trust_labels and (fault := convention_fault(tree, jobs)):
        tree.faults.append(fault)
    if tree.faults:  # the frames will only be checked, which no later run may take for done
        output = Output(report.out_dir, tag)
    crop = should_crop(tree, jobs)

    with output.opened():
        output.protect(
            [tree.root / part.scans.name for part in (tree.labelled, tree.unlabelled)],
            [scan_folder(kind, tag, is_labelled) for is_labelled in (True, False)],
        )
        database = (
            DatabaseWriter(output, tag, [job.name for job in train], layout) if train else None
        )
        writer = _FrameWriter(tree, output, tag, database, set(train), crop, with_patches)
        frames = _run(writer, jobs, runner, progress)
        report.splits = {split: [frames[job] for job in listed] for split, listed in splits.items()}
        _note_oddities(report)
        manifest = Manifest(kind, relative_root(tree.root, report.out_dir), options)
        manifest.source = {
            "columns": tree.scans.columns,
            "labels": asdict(tree.convention),
            "cropped": crop,
        }
        with without_garbage_collection():
            _write_infos(writer, report.splits, layout, manifest)
            if database is not None:
                manifest.databases = database.finish(report.splits["train"])
        _write_config(writer, report, manifest)
        report.note_removed(output.publish(manifest))
    return report


def _run(
    writer: _FrameWriter, jobs: list[Job], engine: Engine, progress: Progress | None
) -> dict[Job, Frame]:
    frames, dropped, tree = {}, 0, writer.tree
    with closing(writer.output.staging.map("frames", writer, jobs, engine)) as results:
        for job, (frame, cut, lost, faults) in zip(jobs, results, strict=True):
            frames[job] = frame
            tree.faults += faults
            dropped += lost
            if writer.database is not None and cut is not None:
                writer.database.append_points(cut)
            if progress is not None:
                progress(len(frames), len(jobs))
    raise_faults(tree.faults)
    if dropped:
        tree.notes.append(f"Dropped {dropped} points that held a NaN or an infinity.")
    return frames


def _note_oddities(report: Report) -> None:
    frames = [frame for listed in report.splits.values() for frame in listed]
    if any(frame.origin is not None for frame in frames):
        report.notes.append(
            "Scans lie far from the origin, so each is counted from its own middle, with its "
            "boxes. The infos hold that as lidar_points.origin."
        )
    names = {
        s: {n.casefold() for f in listed if f.objects for n in f.objects.names}
        for s, listed in report.splits.items()
    }
    if "train" in names and (unseen := names.get("val", set()) - names["train"] - {"dontcare"}):
        report.notes.append(f"Only val has the classes {sorted(unseen)}, so the config lacks them.")
    counts = [frame.objects.fields["num_lidar_pts"] for frame in frames if frame.objects]
    points = np.concatenate([np.zeros(0, np.int64), *counts])
    if (empty := int((points == 0).sum())) > 0.1 * (points >= 0).sum():
        report.notes.append(
            f"{empty} of {(points >= 0).sum()} boxes hold no point. `pointdata check` lists them."
        )


def _write_infos(
    writer: _FrameWriter, splits: dict[str, list[Frame]], schema: schemas.Schema, manifest: Manifest
) -> None:
    tree, every = writer.tree, [frame for frames in splits.values() for frame in frames]
    categories = infos_v2.categories_of(every, tree.kind)
    manifest.classes = [name for name, label in categories.items() if label >= 0]
    to_item = schema.list_item or (lambda frame, _: infos_v2.to_item(frame, categories))
    items = {
        split: [to_item(frame, "testing" if split == "test" else "training") for frame in frames]
        for split, frames in splits.items()
    }
    if trainval := items.get("train", []) + items.get("val", []):
        items["trainval"] = trainval
    for split, listed in items.items():
        name, part = (
            f"{writer.tag}_infos_{split}.pkl",
            tree.unlabelled if split == "test" else tree.labelled,
        )
        infos = listed if schema.list_item else infos_v2.to_infos(listed, categories, tree.kind)
        writer.output.write(name, format_pickle(infos))
        manifest.infos[name] = {
            "scans": scan_folder(tree.kind, writer.tag, split != "test"),
            "images": part.images.name,
        }


def _write_config(writer: _FrameWriter, report: Report, manifest: Manifest) -> None:
    """It is not among the manifest's `files`, so that one that the user has edited stays."""
    text = config_text(
        _DATASETS[writer.tree.kind], writer.tag, report.splits.get("train", []), report.splits
    )
    path, previous = report.out_dir / (writer.tag + CONFIG_SUFFIX), writer.output.previous
    manifest.config_sha256 = previous.config_sha256 if previous else ""
    if text is None:
        report.notes.append("The training split has no labelled object, so no config was written.")
    elif path.exists() and _digest(path.read_bytes()) not in (
        manifest.config_sha256,
        _digest(text.encode()),
    ):
        report.notes.append(f"{path} is yours, and was kept. Delete it to get a new one.")
    else:
        writer.output.write(path.name, text.encode(), is_listed=False)
        manifest.config_sha256 = _digest(text.encode())
        report.notes.append(f"A config for this dataset: {path}")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

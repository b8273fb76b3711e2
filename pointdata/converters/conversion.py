"""Converting a raw tree, in one pass over its scans."""

from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.arguments import construct
from pointdata.converters.convention_search import convention_fault
from pointdata.converters.engine import Engine
from pointdata.converters.frame_outputs import FrameOutputs
from pointdata.converters.gathering import gather
from pointdata.converters.output import Output, relative_root
from pointdata.converters.raw_options import RawOptions
from pointdata.converters.raw_tree import Job, RawTree
from pointdata.converters.report import Report, raise_faults
from pointdata.converters.states import run_key, state_of
from pointdata.converters.view_crop import cropped, should_crop
from pointdata.errors import ConfigError, DataError
from pointdata.formats import schemas
from pointdata.formats.files import FilePath
from pointdata.formats.images import read_image
from pointdata.formats.manifest import Manifest
from pointdata.parallel import Progress
from pointdata.structures import Frame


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
    report = Report(Path(out_dir or root_path), notes=tree.notes)
    tag = kind if extra_tag is None else extra_tag
    options = tree.options.given() | dict(
        extra_tag=tag, schema=schema, with_patches=with_patches, trust_labels=trust_labels
    )
    manifest = Manifest(kind, relative_root(tree.root, report.out_dir), options)
    splits = _checked_splits(tree, schemas.schema_named(schema), with_patches)
    jobs = list(dict.fromkeys(job for listed in splits.values() for job in listed))
    states = {job: state_of(tree.file_names(job), tree.files([job])) for job in jobs}
    settings = manifest.source_root, options, tree.settled()
    output = Output(report.out_dir, tag, run_key((settings, splits, states)), keeps_journal=True)
    if not tree.faults and output.is_current():
        return report.unchanged()
    if not trust_labels and (fault := convention_fault(tree, jobs)):
        tree.faults.append(fault)
    crop = should_crop(tree, jobs)
    manifest.source = dict(columns=tree.scans.columns, labels=asdict(tree.convention), cropped=crop)

    with output.opened():
        outputs, done = FrameOutputs(output, manifest, splits), list[tuple[Frame, int]]()
        shared = run_key((settings, crop))
        keys = [state_of((shared, job, job in outputs.train, states[job])) for job in jobs]
        work = partial(_convert_frame, tree, outputs, crop, with_patches)
        # Frames that are only checked must not be taken for done by a later run.
        results = output.staging.map(work, jobs, [] if tree.faults else keys, runner)
        gather(results, len(jobs), done.append, outputs.database, tree.faults, progress)
        raise_faults(tree.faults)
        report.note_dropped(sum(dropped for _, dropped in done))
        frames = {job: frame for job, (frame, _) in zip(jobs, done, strict=True)}
        images = {True: tree.labelled.images.name, False: tree.unlabelled.images.name}
        scan_folders = (tree.root / part.scans.name for part in (tree.labelled, tree.unlabelled))
        outputs.publish(frames, images, chain(tree.files(jobs), scan_folders), report)
    return report


def _checked_splits(
    tree: RawTree, schema: schemas.Schema, with_patches: bool
) -> dict[str, list[Job]]:
    if tree.kind != "kitti" and (schema.list_item or with_patches):
        raise ConfigError("--schema and --with-patches are for `create-data kitti`.")
    if with_patches and not tree.labelled.images.files:
        raise ConfigError(f"--with-patches needs the images in {tree.labelled.images.name}.")
    if not (splits := tree.splits(needs_lists=tree.kind == "kitti")):
        raise_faults(
            tree.faults or [DataError.at(tree.root / "ImageSets", "no list names a frame.")]
        )
    if shared := set(splits.get("train", ())) & set(splits.get("val", ())):
        tree.notes.append(f"Frames in both train and val: {len(shared)}. Scores will be too high.")
    return splits


def _convert_frame(
    tree: RawTree, outputs: FrameOutputs, crop: bool, with_patches: bool, job: Job
) -> tuple[tuple[Frame, int], np.ndarray | None]:
    """The frame and how many points were dropped, and the points for the database."""
    # After a fault nothing will be published, so the rest is only checked.
    reading = tree.read(job, with_points=not tree.faults)
    frame, points, part = reading.frame, reading.points, tree.part(job)
    if reading.faults:
        raise DataError.of_all(reading.faults)
    if points is None:
        return (frame, 0), None
    if crop:
        points = cropped(points, frame, part.calibrations.path(job.name))
    image = (
        read_image(part.images.path(job.name)) if with_patches and job in outputs.train else None
    )
    return (frame, reading.dropped), outputs.write(job, frame, points, image)

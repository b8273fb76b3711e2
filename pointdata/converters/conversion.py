"""Converting a raw tree, in one pass over its scans."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pointdata.arguments import construct
from pointdata.converters.config_writer import write_config
from pointdata.converters.convention_search import convention_fault
from pointdata.converters.database_writer import DatabaseWriter
from pointdata.converters.engine import Engine
from pointdata.converters.frame_writer import FrameWriter, scan_folder
from pointdata.converters.output import Output, relative_root
from pointdata.converters.raw_options import RawOptions
from pointdata.converters.raw_tree import Job, RawTree
from pointdata.converters.report import Report, raise_faults
from pointdata.converters.states import run_key, state_of
from pointdata.converters.view_crop import should_crop
from pointdata.errors import ConfigError, DataError
from pointdata.formats import infos_v2, schemas
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import Manifest
from pointdata.formats.pickles import ListWriter, pickled_items, without_garbage_collection
from pointdata.parallel import Progress
from pointdata.structures import Frame

_DATASETS = {"kitti": "KittiDataset", "custom": "CustomDataset"}
_PART = 256  # frames whose infos are in memory at a time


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
        writer = _frame_writer(tree, output, splits.get("train", []), manifest)
        frames = _run(writer, run_key((settings, crop)), states, runner, progress)
        report.splits = {split: [frames[job] for job in listed] for split, listed in splits.items()}
        report.note_oddities()
        with without_garbage_collection():
            _write_infos(writer, report.splits, manifest)
            if writer.database is not None:
                manifest.databases = writer.database.finish(report.splits["train"])
        manifest.config_sha256 = write_config(_DATASETS[kind], output, report)
        report.note_removed(output.publish(manifest))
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


def _frame_writer(tree: RawTree, output: Output, train: list[Job], made: Manifest) -> FrameWriter:
    output.protect(
        [tree.root / part.scans.name for part in (tree.labelled, tree.unlabelled)],
        [scan_folder(tree.kind, output.tag, is_labelled) for is_labelled in (True, False)],
    )
    schema = schemas.schema_named(made.options["schema"])
    database = DatabaseWriter(output, [job.name for job in train], schema) if train else None
    crop, with_patches = made.source["cropped"], made.options["with_patches"]
    return FrameWriter(tree, output.staging, output.tag, database, set(train), crop, with_patches)


def _run(
    writer: FrameWriter, key: str, states: dict[Job, str], engine: Engine, progress: Progress | None
) -> dict[Job, Frame]:
    """`key` stands for all that the frames share, and `states` for each one's own files."""
    frames, dropped, tree, jobs = {}, 0, writer.tree, list(states)
    keys = [state_of((key, job, job in writer.train, states[job])) for job in jobs]
    # Frames that are only checked must not be taken for done by a later run.
    with closing(writer.staging.map(writer, jobs, [] if tree.faults else keys, engine)) as results:
        for done, (job, result) in enumerate(zip(jobs, results, strict=True), 1):
            if isinstance(result, DataError):
                tree.faults.append(result)
            else:
                frames[job], cut, lost = result
                dropped += lost
                if writer.database is not None and cut is not None:
                    writer.database.append_points(cut)
            if progress is not None:
                progress(done, len(jobs))
    raise_faults(tree.faults)
    if dropped:
        tree.notes.append(f"Dropped {dropped} points that held a NaN or an infinity.")
    return frames


def _write_infos(writer: FrameWriter, splits: dict[str, list[Frame]], manifest: Manifest) -> None:
    tree, schema = writer.tree, schemas.schema_named(manifest.options["schema"])
    categories = infos_v2.categories_of((f for own in splits.values() for f in own), tree.kind)
    manifest.classes = [name for name, label in categories.items() if label >= 0]
    to_item = schema.list_item or (lambda frame, _: infos_v2.to_item(frame, categories))
    metainfo = None if schema.list_item else infos_v2.metainfo_of(categories, tree.kind)
    files = {}
    for split in [*splits, *["trainval"] * bool(splits.keys() - {"test"})]:
        name, is_labelled = f"{writer.tag}_infos_{split}.pkl", split != "test"
        files[split] = ListWriter(writer.staging.path(name), metainfo)
        manifest.infos[name] = {
            "scans": scan_folder(tree.kind, writer.tag, is_labelled),
            "images": (tree.labelled if is_labelled else tree.unlabelled).images.name,
        }
    for split in sorted(splits):  # train before val
        frames, folder = splits[split], "testing" if split == "test" else "training"
        for start in range(0, len(frames), _PART):
            part = pickled_items([to_item(f, folder) for f in frames[start : start + _PART]])
            for target in {split, "test" if split == "test" else "trainval"}:
                files[target].append(part)
    for file in files.values():
        file.finish()

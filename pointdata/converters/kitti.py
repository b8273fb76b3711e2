"""Converting KITTI, in one pass that reads each scan once."""

import os
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pointdata.arguments import whole_number
from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.kitti_tree import PART_OF_SPLIT, KittiTree
from pointdata.converters.output import Output
from pointdata.converters.report import Report, raise_faults
from pointdata.errors import ConfigError, DataError
from pointdata.formats import infos_v2, schemas
from pointdata.formats.files import FilePath, unreadable
from pointdata.formats.images import read_image
from pointdata.formats.manifest import Manifest
from pointdata.formats.pickles import format_pickle, without_garbage_collection
from pointdata.formats.scans import check_size, read_scan
from pointdata.ops.projection import crop_to_view
from pointdata.ops.rows import finite_rows
from pointdata.parallel import Progress, ordered_map
from pointdata.structures import Frame


@dataclass
class _Converted:
    frame: Frame
    faults: list[DataError] = field(default_factory=list)
    object_points: np.ndarray | None = None  # of a training frame
    dropped_points: int = 0


def convert_kitti(
    root_path: FilePath = "data/kitti",
    out_dir: FilePath | None = None,
    *,
    extra_tag: str = "kitti",
    with_plane: bool = False,
    val_fraction: float | None = None,
    image_size: tuple[int, int] | None = None,
    schema: str = schemas.DEFAULT,
    with_patches: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write the infos, the reduced scans and the object database. See docs/converting.md."""
    root = Path(root_path)
    report = Report(Path(out_dir or root))
    layout, shape = schemas.schema_named(schema), None
    if image_size is not None:
        width, height = (whole_number("--image-size", side, 1) for side in image_size)
        shape = height, width
    tree = KittiTree(root, with_plane, shape)
    faults: list[DataError] = []
    splits = tree.splits(val_fraction, report.notes, faults)
    if not splits:
        raise_faults(faults or [DataError.at(root / "ImageSets", "no list names a frame.")])
    _note_missing_images(tree, {PART_OF_SPLIT[split] for split in splits}, report)
    if with_patches and not tree.has_images("training"):
        raise ConfigError("--with-patches needs the images in training/image_2.")
    jobs = list(dict.fromkeys((PART_OF_SPLIT[s], n) for s, names in splits.items() for n in names))
    train = set(splits.get("train", ()))

    with Output(report.out_dir, extra_tag) as output:
        parts = set(PART_OF_SPLIT.values())
        output.protect(
            [root / part / "velodyne" for part in parts],
            [f"{part}/velodyne_reduced" for part in parts],
        )
        database = DatabaseWriter(output, extra_tag, splits["train"], layout) if train else None

        def convert(job: tuple[str, str]) -> _Converted:
            part, name = job
            is_train = part == "training" and name in train
            # After a fault nothing will be published, so the rest is only checked.
            target = None if faults else output
            return _convert_frame(
                tree, part, name, target, database if is_train else None, with_patches
            )

        frames, dropped = {}, 0
        with closing(ordered_map(convert, jobs, workers)) as results:
            for job, result in zip(jobs, results, strict=True):
                frames[job] = result.frame
                faults += result.faults
                dropped += result.dropped_points
                if database is not None and result.object_points is not None:
                    database.append_points(result.object_points)
                if progress is not None:
                    progress(len(frames), len(jobs))
        raise_faults(faults)

        if dropped:
            report.notes.append(f"Dropped {dropped} points that held a NaN or an infinity.")
        for split, names in splits.items():
            report.splits[split] = [frames[PART_OF_SPLIT[split], name] for name in names]
        options = {"extra_tag": extra_tag, "with_plane": with_plane}
        options |= {"val_fraction": val_fraction, "image_size": image_size}
        options |= {"schema": schema, "with_patches": with_patches}
        manifest = Manifest("kitti", relative_root(root, report.out_dir), options)
        with without_garbage_collection():
            manifest.infos = _write_infos(output, extra_tag, report.splits, layout)
            if database is not None:
                manifest.databases = database.finish(report.splits["train"])
        report.note_removed(output.publish(manifest))
    return report


def _note_missing_images(tree: KittiTree, parts: set[str], report: Report) -> None:
    bare = sorted(part for part in parts if not tree.has_images(part))
    if tree.image_shape is not None and not bare:
        raise ConfigError("--image-size stands in for missing images, but there are images.")
    for part in bare:
        outcome = "cropped to the given --image-size"
        if tree.image_shape is None:
            outcome = "not cropped to the camera's view. --image-size 1242 375 crops them"
        report.notes.append(f"There are no images in {part}/image_2, so its scans are {outcome}.")


def _convert_frame(
    tree: KittiTree,
    part: str,
    name: str,
    output: Output | None,
    database: DatabaseWriter | None,
    with_patches: bool,
) -> _Converted:
    faults: list[DataError] = []
    frame = tree.read_frame(part, name, faults)
    result = _Converted(frame, faults)
    path = tree.path(part, "velodyne", frame.scan_file)
    try:
        _check_scan(path, frame.point_width)
        if faults:
            return result
        scan = read_scan(path, frame.point_width)
        points = finite_rows(scan)
        result.dropped_points = len(scan) - len(points)
        points = _reduce(points, frame, tree.path(part, "calib", f"{name}.txt"))
        needs_image = with_patches and database is not None
        image = (
            read_image(tree.path(part, "image_2", frame.image_file or "")) if needs_image else None
        )
    except DataError as fault:
        faults.append(fault)
        return result
    if output is not None:
        output.write(f"{part}/velodyne_reduced/{frame.scan_file}", points)
        if frame.objects is not None:
            cut = count_points(frame.objects, points)
            if database is not None:
                database.write_objects(frame, cut, image)
                result.object_points = cut
    return result


def _check_scan(path: str, width: int) -> None:
    try:
        size = os.stat(path).st_size
    except OSError as error:
        raise unreadable(path, error) from None
    if size == 0:
        raise DataError.at(path, "the file is empty. Copy it again, or take it out of its split.")
    check_size(size, width, path)


def _reduce(points: np.ndarray, frame: Frame, calibration_path: str) -> np.ndarray:
    if frame.image_shape is None or frame.calibration is None:
        return points
    height, width = frame.image_shape
    reduced = crop_to_view(points, frame.calibration.lidar2img, width, height)
    if not len(reduced):
        raise DataError.at(
            calibration_path,
            f"the crop to the camera's view kept 0 of {len(points)} points, so no box holds any. "
            "Check this calibration, above all Tr_velo_to_cam.",
        )
    return reduced


def _write_infos(
    output: Output, tag: str, splits: dict[str, list[Frame]], schema: schemas.Schema
) -> dict[str, dict]:
    """Write them, and give the manifest's `infos`."""
    categories = infos_v2.categories_of(frame for frames in splits.values() for frame in frames)
    to_item = schema.list_item or (lambda frame, _: infos_v2.to_item(frame, categories))
    items = {
        split: [to_item(frame, PART_OF_SPLIT[split]) for frame in frames]
        for split, frames in splits.items()
    }
    if trainval := items.get("train", []) + items.get("val", []):
        items["trainval"] = trainval
    folders = {}
    for split, part_items in items.items():
        name, part = f"{tag}_infos_{split}.pkl", PART_OF_SPLIT[split]
        infos = part_items if schema.list_item else infos_v2.to_infos(part_items, categories)
        output.write(name, format_pickle(infos))
        folders[name] = {"scans": f"{part}/velodyne_reduced", "images": f"{part}/image_2"}
    return folders


def relative_root(root: Path, out_dir: Path) -> str:
    return Path(os.path.relpath(root.resolve(), out_dir.resolve())).as_posix()

"""Rebuilding only the object database of a converted dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.engine import Engine
from pointdata.converters.gathering import gather
from pointdata.converters.output import Output, relative_root
from pointdata.converters.report import Report, raise_faults
from pointdata.errors import ConfigError, DataError
from pointdata.formats import schemas
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.images import read_image
from pointdata.formats.infos import read_infos, usual_kitti_folders
from pointdata.formats.manifest import Manifest, infos_name
from pointdata.formats.pickles import parse_pickle
from pointdata.formats.scans import read_scan
from pointdata.ops.rows import finite_rows
from pointdata.parallel import Progress
from pointdata.stores.commit import settle
from pointdata.structures import Frame, Objects


def rebuild_database(
    root_path: FilePath = "data/kitti",
    out_dir: FilePath | None = None,
    *,
    extra_tag: str = "kitti",
    schema: str | None = None,
    with_patches: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write only the object database, from the training infos and reduced scans in `out_dir`.

    The schema and the patches stay as the last conversion had them, unless they are given.
    """
    report = Report(Path(out_dir or root_path))
    infos = report.out_dir / infos_name(extra_tag, "train")
    settle(report.out_dir)
    if not infos.is_file():
        raise DataError.at(infos, "the file is missing. Convert without --only-gt-database first.")
    frames = report.splits["train"] = read_infos(infos)
    if not frames:
        raise DataError.at(infos, "it holds no frames.")

    with Output(report.out_dir, extra_tag).opened() as output:
        root = Path(root_path) if Path(root_path).is_dir() else report.out_dir
        manifest = output.previous or Manifest("kitti", relative_root(root, report.out_dir))
        schema = schema or manifest.options.get("schema") or _schema_of(infos)
        with_patches = with_patches or manifest.options.get("with_patches", False)
        manifest.options.update(extra_tag=extra_tag, schema=schema, with_patches=with_patches)
        folders = manifest.infos.get(infos.name) or usual_kitti_folders(frames)
        images = report.out_dir / manifest.source_root / folders["images"]
        if not (scans := report.out_dir / folders["scans"]).is_dir():
            cause = "the folder is missing. Convert without --only-gt-database."
            raise DataError.at(scans, cause)
        names = [frame.name for frame in frames]
        database = DatabaseWriter(output, names, schemas.schema_named(schema))

        def cut_frame(frame: Frame) -> tuple[None, np.ndarray]:
            frame.objects = frame.objects or Objects()
            points = finite_rows(read_scan(scans / frame.scan_file, frame.point_width))
            cut = count_points(frame.objects, points)
            image = read_image(images / (frame.image_file or frame.name)) if with_patches else None
            database.write_objects(frame, cut, image)
            return None, cut

        faults: list[DataError] = []
        results = output.staging.map(cut_frame, frames, [], Engine(workers=workers))
        gather(results, len(frames), lambda _: None, database, faults, progress)
        raise_faults(faults)

        kept = [name for name in manifest.files if "gt_database/" not in name]
        output.publish(replace(manifest, databases=database.finish(frames), files=kept))
    return report


def _schema_of(infos: Path) -> str:
    if isinstance(parse_pickle(read_bytes(infos), infos), list):
        raise ConfigError(
            f"{infos} has a layout of several tools, whose databases differ in their boxes. "
            "Say which is meant: --schema mmdet3d-0.x, mmdet3d-1.0rc or openpcdet."
        )
    return schemas.DEFAULT

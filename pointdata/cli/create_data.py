"""Convert a raw dataset to infos, reduced scans and an object database."""

from __future__ import annotations

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from pointdata.arguments import whole_number
from pointdata.cli.printing import print_table, progress_bar
from pointdata.errors import ConfigError

if TYPE_CHECKING:
    from pointdata.converters.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", choices=["kitti"])
    add("--root-path", default="data/kitti", help="the raw dataset (default: %(default)s)")
    add("--out-dir", help="where to write (default: the root path)")
    add("--extra-tag", default="kitti", help="the start of the files' names (default: kitti)")
    add("--with-plane", action="store_true", help="make a missing road plane an error")
    add("--workers", type=int, help="threads (default: one for each core)")
    add("--only-gt-database", action="store_true", help="rebuild the database from the infos")
    add("--val-fraction", type=float, help="with no ImageSets: the share of frames for validation")
    add("--image-size", type=int, nargs=2, metavar=("W", "H"), help="with no images: crop to this")


def run(options: argparse.Namespace) -> None:
    from pointdata.converters.kitti import convert_kitti, rebuild_database

    if options.workers is not None:
        whole_number("--workers", options.workers, 1)
    common = {
        key: getattr(options, key) for key in ("root_path", "out_dir", "extra_tag", "workers")
    }
    with progress_bar("Converting") as progress:
        if options.only_gt_database:
            if options.val_fraction is not None or options.image_size or options.with_plane:
                raise ConfigError(
                    "--only-gt-database keeps the split, the crop and the planes as they are."
                )
            report = rebuild_database(**common, progress=progress)
        else:
            report = convert_kitti(
                **common,
                with_plane=options.with_plane,
                val_fraction=options.val_fraction,
                image_size=options.image_size,
                progress=progress,
            )
    print_report(report)


def print_report(report: Report) -> None:
    counts = [
        Counter(name for frame in frames if frame.objects for name in frame.objects.names)
        for frames in report.splits.values()
    ]
    rows = [["frames", *map(len, report.splits.values())]]
    for name, _ in sum(counts, Counter()).most_common():
        rows.append([name, *(count[name] if count else "-" for count in counts)])
    print_table(["", *report.splits], rows)
    for note in report.notes:
        print(note)
    print(f"Written to {report.out_dir}")

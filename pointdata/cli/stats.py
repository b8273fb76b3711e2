"""Tabulate and plot a dataset's objects: their number, sizes, distances and points."""

import argparse
from pathlib import Path

from pointdata.cli.config_options import add_config_arguments, loader_config
from pointdata.cli.printing import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--out-dir", type=Path, default=Path("work_dirs/stats"), help="default: %(default)s"
    )


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from pointdata.viz.snapshots import detection_datasets
    from pointdata.viz.statistics import class_statistics, save_plots

    datasets = detection_datasets(loader_config(options)["dataset"])
    classes = class_statistics(datasets)
    print(f"{sum(map(len, datasets))} frames in {options.split}. Lengths are in metres.")
    print("Sizes are means. Distances and points are medians.")
    print_table(
        ["class", "objects", "length", "width", "height", "distance", "points", "empty"],
        [
            [
                name,
                len(own.sizes),
                *(f"{size:.2f}" for size in own.sizes.mean(axis=0)),
                f"{np.median(own.distances):.1f}",
                f"{np.median(own.points):.0f}",
                (own.points == 0).sum(),
            ]
            for name, own in classes.items()
        ],
    )
    if classes:
        options.out_dir.mkdir(parents=True, exist_ok=True)
        save_plots(classes, path := options.out_dir / f"{options.split}_objects.png")
        print(path)

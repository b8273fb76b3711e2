"""Tabulate and plot a dataset's objects, and save the mean and deviation of its points."""

import argparse
from collections import Counter
from pathlib import Path

from pointdata.cli.config_options import add_config_arguments, loader_settings
from pointdata.cli.printing import progress_bar
from pointdata.tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--out-dir", type=Path, default=Path("work_dirs/stats"), help="default: %(default)s"
    )


def run(options: argparse.Namespace) -> None:
    from pointdata.datasets import DetectionDataset
    from pointdata.formats.point_statistics import format_statistics
    from pointdata.viz.point_moments import point_moments, unaugmented

    datasets = unaugmented(loader_settings(options, options.split)["dataset"])
    options.out_dir.mkdir(parents=True, exist_ok=True)
    if all(isinstance(dataset, DetectionDataset) for dataset in datasets):
        _report_objects(datasets, options)
    else:
        names = Counter(own.classes[label] for own in datasets for label in own.targets)
        print_table(["class", "samples"], names.most_common())
    if options.split == "train":
        with progress_bar("Reading points") as progress:
            count, mean, std = point_moments(datasets, progress)
        print_table(
            ["column", "mean", "deviation"],
            [(i, f"{m:.4g}", f"{s:.4g}") for i, (m, s) in enumerate(zip(mean, std, strict=True))],
        )
        (path := options.out_dir / "point_stats.json").write_text(
            format_statistics(count, mean, std)
        )
        print(path)


def _report_objects(datasets: list, options: argparse.Namespace) -> None:
    import numpy as np

    from pointdata.viz.statistics import class_statistics, save_plots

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
        save_plots(classes, path := options.out_dir / f"{options.split}_objects.png")
        print(path)

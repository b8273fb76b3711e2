"""Split a classification dataset into train, val and test, class by class, as a CSV."""

import argparse
import os
from collections import Counter
from functools import cache
from pathlib import Path

from pointdata.errors import ConfigError
from pointdata.tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="a folder of classes, or a CSV of path and label")
    add("--out", type=Path, help="default: split.csv in the folder, or beside the CSV")
    sizes = parser.add_mutually_exclusive_group().add_argument
    sizes(
        "--fractions", type=float, nargs="+", default=[0.8, 0.1, 0.1], help="default: %(default)s"
    )
    sizes("--counts", type=int, nargs="+", help="of train, val and test")
    add("--seed", type=int, default=0)
    add(
        "--class-pattern",
        help="for a folder: a regular expression that finds the class in a file's name",
    )


def _columns(options: argparse.Namespace) -> dict[str, list[str]]:
    from pointdata.datasets import FolderDataset
    from pointdata.formats.manifest_csv import read_listing

    if options.source.is_dir():
        dataset = FolderDataset(options.source, class_pattern=options.class_pattern)
        return {
            "path": dataset.files.tolist(),
            "label": [dataset.classes[n] for n in dataset.targets],
        }
    if options.class_pattern:
        raise ConfigError("--class-pattern is for a folder. A CSV has its labels.")
    return read_listing(options.source).columns


def run(options: argparse.Namespace) -> None:
    from pointdata.datasets.splitting import PARTS, part_sizes, stratified_parts
    from pointdata.formats.manifest_csv import format_listing

    root = options.source if options.source.is_dir() else options.source.parent
    out = options.out or root / "split.csv"
    if out.exists():
        raise ConfigError(
            f"{out} exists, and results may rest on it. Remove it, or give another --out."
        )
    columns = _columns(options)
    paths, labels = columns["path"], columns["label"]
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise ConfigError(
            f"{repeated[0]} is listed twice, and could land in two parts. Remove one."
        )
    sizes = part_sizes(len(paths), options.counts or options.fractions, bool(options.counts))
    columns["split"] = stratified_parts(paths, labels, sizes, options.seed)
    start, end = root.resolve(), out.parent.resolve()
    moved = cache(lambda folder: os.path.relpath(start / folder, end).replace(os.sep, "/"))
    columns["path"] = [
        f"{moved(folder)}/{name}".removeprefix("./") for folder, name in map(os.path.split, paths)
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(format_listing(columns), "utf-8", newline="")
    counts, parts = (
        Counter(zip(labels, columns["split"], strict=True)),
        [p for p in PARTS if p in columns["split"]],
    )
    print_table(
        ["class", *parts],
        [[name, *(counts[name, p] for p in parts)] for name in sorted(set(labels))],
    )
    print(f"Written to {out}")

"""Score a folder of detections against a folder of labels."""

import argparse
import json
from pathlib import Path

from pointdata.tables import print_table


def _threshold(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not CLASS=IOU")
    return name, float(value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--labels", type=Path, required=True, help="such as data/kitti/training/label_2")
    add("--results", type=Path, required=True, help="a file for each frame, with scores")
    add("--split", type=Path, help="the list of frames (default: all that have labels)")
    add("--json", type=Path, metavar="OUT", help="write the figures as one flat object")
    add("--plot", type=Path, metavar="DIR", help="draw the precision-recall curves")
    add("--classes", nargs="+", metavar="NAME", help="default: those in the results and in --iou")
    add("--protocol", choices=["kitti", "lidar"], default="kitti", help="lidar needs no 2D boxes")
    add("--iou", type=_threshold, nargs="+", default=[], metavar="CLASS=IOU", help="thresholds")
    add(
        "--distance-bands",
        type=float,
        nargs="*",
        metavar="M",
        help="lidar: where to cut (default: 30 50)",
    )
    add("--allow-missing", action="store_true", help="a frame with no result file has no detection")


def run(options: argparse.Namespace) -> None:
    from pointdata.evaluation import evaluate
    from pointdata.evaluation.folders import read_folders

    truth, found, notes = read_folders(
        options.labels, options.results, options.split, options.allow_missing
    )
    scores = evaluate(
        truth, found, options.classes, options.protocol, dict(options.iou), options.distance_bands
    )
    print(f"{len(truth.starts) - 1} frames, {len(found.names)} detections")
    print_table(*scores.table())
    for note in (*notes, *scores.notes):
        print(f"warning: {note}")
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.write_text(json.dumps(scores.flat(), indent=1))
    if options.plot:
        from pointdata.evaluation.plots import save_curves

        print(*save_curves(scores, options.plot), sep="\n")

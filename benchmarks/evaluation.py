"""Time the KITTI score on detections that are made by disturbing real labels."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scale import run_measured

from pointdata.evaluation import Annotations, evaluate
from pointdata.evaluation.folders import write_results
from pointdata.formats.kitti_labels import CLASSES, read_labels

DETECTIONS_A_FRAME = 40_000 / 3769


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="KITTI's training/label_2")
    parser.add_argument("split", type=Path, help="ImageSets/val.txt")
    options = parser.parse_args()
    frames, rng = options.split.read_text().split(), np.random.default_rng(0)
    truth, found = [read_labels(options.labels / f"{name}.txt")[:2] for name in frames], []
    for names, values in truth:
        rows = rng.choice(
            [i for i, name in enumerate(names) if name != "DontCare"],
            rng.poisson(DETECTIONS_A_FRAME),
        )
        moved = values[rows] + rng.normal(0, [0, 0, 0.2, *[3] * 4, *[0.08] * 7, 1], (len(rows), 15))
        found.append(([names[row] if names[row] in CLASSES[:3] else "Car" for row in rows], moved))
    for times in (1, 1, 10):  # the first loads the kernels
        start = time.perf_counter()
        evaluate(
            Annotations.of_frames(truth * times), detections := Annotations.of_frames(found * times)
        )
        seconds = time.perf_counter() - start
        print(f"{times * len(frames):,} frames, {len(detections.names):,} boxes: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        write_results(Path(folder), frames, Annotations.of_frames(found), None)
        paths = f"--labels={options.labels}", f"--results={folder}", f"--split={options.split}"
        seconds, _ = run_measured([sys.executable, "-m", "pointdata", "evaluate", *paths])
    print(f"the whole process, from files: {seconds:.2f} s")


if __name__ == "__main__":
    main()

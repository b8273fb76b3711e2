"""Generate a small KITTI-format scene, convert it, and load augmented batches."""

import argparse
import time
from pathlib import Path

from pointdata.cli.create_data import print_report
from pointdata.cli.printing import progress_bar
from pointdata.errors import ConfigError

_CONFIG = "configs/kitti/pointpillars_3class.py"
_MARKER = "GENERATED.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out-dir", type=Path, default=Path("data/demo"), help="default: %(default)s"
    )


def run(options: argparse.Namespace) -> None:
    from pointdata import build_dataloader, load_config, unwrap
    from pointdata.converters.kitti import convert_kitti
    from pointdata.scene import write_kitti_scene

    root = options.out_dir
    if root.exists() and any(root.iterdir()) and not (root / _MARKER).exists():
        raise ConfigError(f"{root} holds other files. Give an empty or new --out-dir.")
    print(f"Generating a scene in {root}", flush=True)
    root.mkdir(parents=True, exist_ok=True)
    (root / _MARKER).write_text("`pointdata demo` generated this folder, and may overwrite it.\n")
    write_kitti_scene(root)
    with progress_bar("Converting") as progress:
        report = convert_kitti(root, progress=progress)
    print_report(report)

    print(f"Loading with {_CONFIG}", flush=True)
    loader = build_dataloader(load_config(_CONFIG, data_root=root).train_dataloader, seed=0)
    for number, batch in enumerate(map(unwrap, loader)):
        points, boxes = (list(map(len, batch[key])) for key in ("points", "gt_bboxes_3d"))
        print(f"batch {number}: points {points}, boxes {boxes}")
    start, epochs = time.perf_counter(), 20
    samples = sum(len(batch["points"].data[0]) for _ in range(epochs) for batch in loader)
    print(f"{samples / (time.perf_counter() - start):.0f} samples/s over {epochs} more epochs")

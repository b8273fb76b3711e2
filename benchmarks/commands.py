"""Time each command, as a whole process, on a tree and on one ten times as large. Linux."""

import argparse
import sys
import tempfile
from pathlib import Path

from scale import CONFIG, link_tree, run_measured

COMMANDS = {
    "check, raw": "check {raw}",
    "create-data": "create-data kitti --root-path {raw} --out-dir {out}",
    "create-data --only-gt-database": "create-data kitti --only-gt-database --out-dir {out}",
    "check, converted": "check {out}",
    "stats": f"stats {CONFIG} --data-root {{out}} --out-dir {{work}}",
    "browse": f"browse {CONFIG} --data-root {{out}} --out-dir {{work}}",
    "profile": f"profile {CONFIG} --data-root {{out}} --seconds 0.2",
    "pack, lmdb": "pack {out} {work}/lmdb",
    "pack, hdf5": "pack {out} {work}/hdf5 --backend hdf5",
    "check, pack": "check {work}/lmdb",
    "evaluate": "evaluate --labels {raw}/training/label_2 --results {raw}/training/label_2",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a raw KITTI tree, with planes")
    source, cells = parser.parse_args().data.resolve(), {title: [] for title in COMMANDS}
    for frames in (10, 800, 8000):  # the first fills the compile cache
        with tempfile.TemporaryDirectory() as work:
            link_tree(source, Path(work, "raw"), frames // 2, frames // 2, 0)
            for title, line in COMMANDS.items():
                words = [
                    w.format(raw=f"{work}/raw", out=f"{work}/out", work=work) for w in line.split()
                ]
                seconds, peak = run_measured([sys.executable, "-m", "pointdata", *words])
                cells[title].append(f"{seconds:.1f} s, {peak:.0f} MB")
    print("| Command | 800 frames | 8,000 frames |\n|---|---|---|")
    for title, (_, small, large) in cells.items():
        print(f"| `{title}` | {small} | {large} |")


if __name__ == "__main__":
    main()

"""Time conversion on threads, again, with one label changed, and on two local Ray nodes. Linux.

Run it as `python -m benchmarks.engines RAW_KITTI`. The larger tree has KITTI's size.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.scale import link_tree, run_measured
from tests.ray_cluster import loopback_cluster


def measured(*arguments: object) -> str:
    seconds, peak = run_measured([sys.executable, "-m", "pointdata", *map(str, arguments)])
    return f"{seconds:.2f} s, {peak:.0f} MB"


def cells(work: Path) -> list[str]:
    convert = "create-data", "kitti", "--root-path", work / "raw", "--out-dir"
    found = [measured(*convert, work / "local") for _ in range(2)]
    text = (label := work / "raw/training/label_2/000000.txt").read_text()
    label.unlink()  # a link into the source
    label.write_text(text.partition("\n")[2])
    found.append(measured(*convert, work / "local"))
    with loopback_cluster() as address:
        found.append(measured(*convert, work / "ray", "--engine=ray", f"--address={address}"))
    shutil.rmtree(work / "ray")
    return found + [
        measured("pack", work / "local", work / "pack", "--overwrite") for _ in range(2)
    ]


if __name__ == "__main__":
    print(
        "| Frames | Threads | Again | One label changed | Ray | `pack` | Again |"
        + "\n|"
        + "---|" * 7
    )
    for sizes in ((371, 377, 752), (3712, 3769, 7518)):
        with tempfile.TemporaryDirectory() as folder:
            link_tree(Path(sys.argv[1]).resolve(), Path(folder, "raw"), *sizes)
            print(f"| {sum(sizes):,} | {' | '.join(cells(Path(folder)))} |", flush=True)

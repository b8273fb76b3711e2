"""Load batches from one store for minutes on end, and show speed, memory and open files."""

import argparse
import os
import re
import time
from pathlib import Path

from pointdata import build_dataloader, load_config


def usage() -> tuple[float, int]:
    """Megabytes of private memory, and open files, of this process and its workers."""
    tasks = Path("/proc/self/task").iterdir()
    children = [pid for task in tasks for pid in (task / "children").read_text().split()]
    folders = [Path("/proc", pid) for pid in ("self", *children)]
    sizes = (re.findall(r"Pss_Anon:\s+(\d+)", (f / "smaps_rollup").read_text()) for f in folders)
    return sum(int(size[0]) for size in sizes) / 1e3, sum(
        len(os.listdir(f / "fd")) for f in folders
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="converted KITTI, or a pack of it")
    parser.add_argument("--minutes", type=int, default=10)
    options = parser.parse_args()
    config = load_config("configs/kitti/pointpillars_3class.py", options.data)
    loader = build_dataloader(config.train_dataloader, num_workers=2)
    print("| Minute | Batches/s | MB | Open files |\n|---|---|---|---|")
    minute, batches, start = 0, 0, time.monotonic()
    while True:
        for _ in loader:
            batches += 1
            if (seconds := time.monotonic() - start) >= 60:
                minute, (megabytes, files) = minute + 1, usage()
                print(
                    f"| {minute} | {batches / seconds:.0f} | {megabytes:.0f} | {files} |",
                    flush=True,
                )
                if minute == options.minutes:
                    return
                batches, start = 0, time.monotonic()


if __name__ == "__main__":
    main()

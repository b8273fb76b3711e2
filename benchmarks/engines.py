"""Time conversion on threads, again with nothing changed, and on a Ray cluster of two local nodes.

Run it as `python -m benchmarks.engines RAW_KITTI ...`, on trees of two sizes.
"""

import os
import subprocess
import sys
import tempfile
import time

from tests.ray_cluster import loopback_cluster


def convert(root: str, out: str, *options: str) -> str:
    command = "-m", "pointdata", "create-data", "kitti", "--root-path", root, "--out-dir", out
    os.sync()
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *command, *options], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The conversion failed.")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e3:.0f} MB"


if __name__ == "__main__":
    print("| Tree | Threads | Again | Ray |\n|---|---|---|---|")
    for root in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as work:
            cells = [convert(root, f"{work}/local") for _ in range(2)]
            with loopback_cluster() as address:
                cells.append(convert(root, f"{work}/ray", "--engine=ray", f"--address={address}"))
        print(f"| {root} | {' | '.join(cells)} |", flush=True)

"""Check a real GPU: run the CUDA tests, then time each op beside our CPU kernel and plain torch.

It needs only this checkout, torch, numba, numba-cuda and pytest.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch_ops

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY))  # the package need not be installed

from pointdata import ops  # noqa: E402
from pointdata.ops import pasting  # noqa: E402
from pointdata.ops.devices import cuda_back_end  # noqa: E402


def cars(count: int, seed: int) -> np.ndarray:
    """Strewn over KITTI's range, or so much wider that each still has 28 square metres."""
    half = max(37.5, (7 * count) ** 0.5)
    low, high = [-half, -half, -2, 3, 1.4, 1.4, -3.2], [half, half, -1, 5, 2, 2, 3.2]
    return np.random.default_rng(seed).uniform(low, high, (count, 7)).astype(np.float32)


def milliseconds(call: Callable[[], Any]) -> float:
    """The median of up to 200 calls or a second's worth, each waited for, after a first."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 200 and sum(times[1:]) < 1):
        start = time.perf_counter()
        result = call()
        if getattr(result, "is_cuda", False):
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times[1:]))


def time_ops(device: str, sizes: list[int]) -> None:
    print("| Op | Boxes | CUDA, ms | torch, ms | One core, ms | Against torch | Against a core |")
    print("|---|---|---|---|---|---|---|")
    for name in ("box_collision", "iou_bev", "iou_3d", "points_in_boxes"):
        ours, plain = getattr(ops, name), getattr(torch_ops, name)
        for count in sizes:
            first, boxes = cars(count, 0), cars(count, 1)
            if name == "points_in_boxes":
                first = np.resize(first[:, :4], (20_000, 4)) + cars(20_000, 2)[:, 3:] / 4
            tensors = [torch.from_numpy(array).to(device) for array in (first, boxes)]
            differing = (ours(*tensors).float() - plain(*tensors).float()).abs() > 1e-2
            if differing.sum() > 2 + count // 1000:  # float32 may tip the odd one
                raise SystemExit(f"{name} disagrees with plain torch on {count} boxes.")
            gpu, yardstick = (milliseconds(partial(op, *tensors)) for op in (ours, plain))
            cpu = milliseconds(partial(ours, first, boxes))
            times = " | ".join(f"{value:.3f}" for value in (gpu, yardstick, cpu))
            ratios = f"{yardstick / gpu:.1f}x | {cpu / gpu:.1f}x"
            print(f"| `{name}` | {count:,} | {times} | {ratios} |", flush=True)


def time_sampler(device: str) -> None:
    print("\n| Candidates | On CUDA, with both copies, ms | On one core, ms |\n|---|---|---|")
    back_end = cuda_back_end()
    for count in (50, 100, 200, 500, 1000, 2000):
        given = cars(count + 10, 0), count
        gpu = milliseconds(partial(back_end.candidate_hits, *given, back_end.kernel_device(device)))
        cpu = milliseconds(partial(pasting.candidate_hits, *given))
        print(f"| {count:,} | {gpu:.3f} | {cpu:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 1000, 20_000])
    options = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit(f"torch {torch.__version__} finds no GPU.")
    cuda_back_end()  # without it, the tests would skip
    if subprocess.run([sys.executable, "-m", "pytest", "tests/cuda"], cwd=REPOSITORY).returncode:
        raise SystemExit("The CUDA tests failed.")
    if not find_spec("mmengine"):
        print("NOT CHECKED, for want of mmengine: pasting on CUDA, and the loader's copies.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    time_ops("cuda", options.sizes)
    time_sampler("cuda")


if __name__ == "__main__":
    main()

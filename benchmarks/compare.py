"""Time pointdata beside the real mmdet3d, on the same raw dataset, which is only read."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MEASURE = Path(__file__).resolve().with_name("measure.py")
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(MEASURE.parents[1])}  # this checkout, on both sides
SLEEP_MARK = "slept for"
# Runs mmdet3d's own script, and adds up what it spends in time.sleep.
PEER_CONVERTER = f"""
import importlib.util, pathlib, runpy, sys, time
mim = pathlib.Path(importlib.util.find_spec("mmdet3d").origin).parent / ".mim"
sys.path.insert(0, str(mim))
naps, sleep = [], time.sleep
time.sleep = lambda seconds: (naps.append(seconds), sleep(seconds))
runpy.run_path(str(mim / "tools/create_data.py"), run_name="__main__")
print("{SLEEP_MARK}", sum(naps))
"""
ROWS = {
    "pointpillars": ("PointPillars training sample, one thread", ["samples"]),
    "loader": ("The same through the loader, 2 workers", ["loader"]),
    "second": ("SECOND training sample", ["samples", "--model=second"]),
    "val": ("Validation sample", ["samples", "--split=val"]),
    "full": ("Training sample from full scans", ["samples", "--full-scans"]),
    "user": ("The loader with one user transform", ["loader", "--user-transform"]),
    "runner": ("The stock config through `Runner`, 2 workers", ["loader"]),
    "start": ("Process start to first batch", ["first-batch"]),
    **{
        f"{job}-{count}": (f"`{op}`, {count:,} boxes", [job, f"--boxes={count}"])
        for job, op in (("collision", "box_collision"), ("inside", "points_in_boxes"))
        for count in (50, 2000)
    },
}
NUSCENES_ROWS = {
    "centerpoint": ("CenterPoint training sample, one thread", ["samples", "--model=centerpoint"]),
    "centerpoint-loader": (
        "The same through the loader, 2 workers",
        ["loader", "--model=centerpoint"],
    ),
}


def is_nuscenes(source: Path) -> bool:
    return (source / "v1.0-mini").is_dir()


def link_inputs(source: Path, root: Path) -> None:
    """A tree that a converter may write into, whose inputs are links."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.name in ("training", "testing"):
            link_inputs(entry, root / entry.name)
        elif entry.is_dir() and not entry.name.endswith(("_reduced", "gt_database")):
            (root / entry.name).symlink_to(entry)


@dataclass
class Side:
    name: str
    python: str
    folder: Path

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.python, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            env=ENVIRONMENT,
        )
        if done.returncode:
            raise SystemExit(f"{self.name} failed:\n{done.stderr[-3000:]}")
        return done.stdout

    def convert(self, source: Path) -> tuple[float, float]:
        """The seconds that the whole process takes in a fresh tree, and those that it sleeps."""
        kind = "nuscenes" if is_nuscenes(source) else "kitti"
        link_inputs(source, self.folder / "data" / kind)
        options = [f"--root-path=./data/{kind}", f"--out-dir=./data/{kind}", f"--extra-tag={kind}"]
        options.append("--version=v1.0-mini" if is_nuscenes(source) else "--with-plane")
        os.sync()
        program = (
            ["-c", PEER_CONVERTER] if self.name == "mmdet3d" else ["-m", "pointdata", "create-data"]
        )
        start = time.perf_counter()
        output = self.run(*program, kind, *options)
        seconds = time.perf_counter() - start
        return seconds, float(output.rpartition(SLEEP_MARK)[2]) if SLEEP_MARK in output else 0

    def measure(self, arguments: list[str]) -> dict:
        start = time.time()
        result = json.loads(self.run(str(MEASURE), self.name, *arguments).splitlines()[-1])
        return {"seconds": result["clock"] - start} if "clock" in result else result


def print_row(title: str, theirs: dict, ours: dict) -> None:
    def cell(result: dict) -> str:
        seconds = result["seconds"]
        text = f"{seconds:.2f} s" if seconds > 0.5 else f"{1000 * seconds:.3f} ms"
        if "points" in result:
            text += f" ({result['points']:,.0f} points, {result['boxes']:.1f} boxes)"
        return text

    ratio = theirs["seconds"] / ours["seconds"]
    print(f"| {title} | {cell(theirs)} | {cell(ours)} | {ratio:.1f}x |", flush=True)


def median(results: list[dict]) -> dict:
    return {key: statistics.median(result[key] for result in results) for key in results[0]}


def compare(peer: Side, ours: Side, source: Path, rows: list[str], rounds: int) -> None:
    print("| Work | mmdet3d | pointdata | Ratio |\n|---|---|---|---|")
    ours.convert(source)  # fills the page cache for both, and our compile cache
    seconds, slept = peer.convert(source)
    own = median([{"seconds": ours.convert(source)[0]} for _ in range(rounds)])
    print_row("Conversion, whole process", {"seconds": seconds}, own)
    print_row(
        f"The same without mmdet3d's {slept:.0f} s of sleep", {"seconds": seconds - slept}, own
    )
    os.sync()
    for row in rows:
        title, arguments = (ROWS | NUSCENES_ROWS)[row]
        side = Side("runner", peer.python, ours.folder) if row == "runner" else ours
        pairs = [(peer.measure(arguments), side.measure(arguments)) for _ in range(rounds)]
        print_row(title, *(median(list(results)) for results in zip(*pairs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="raw KITTI with planes, or nuScenes v1.0-mini")
    parser.add_argument("peer_python", help="the Python of an environment with mmdet3d 1.4")
    parser.add_argument("--rows", nargs="*", choices=ROWS | NUSCENES_ROWS, help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        peer = Side("mmdet3d", os.path.abspath(options.peer_python), Path(work, "peer"))
        ours = Side("pointdata", sys.executable, Path(work, "ours"))
        compare(
            peer,
            ours,
            options.data.resolve(),
            options.rows or list(NUSCENES_ROWS if is_nuscenes(options.data) else ROWS),
            options.rounds,
        )


if __name__ == "__main__":
    main()

"""Show that time and memory stay flat on large datasets, made by repeating a small one. Linux."""

import argparse
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pointdata import build_dataloader, load_config
from pointdata.converters.kitti import convert_kitti

CONFIG = "configs/kitti/pointpillars_3class.py"
FOLDERS = {"velodyne": "bin", "calib": "txt", "image_2": "png", "label_2": "txt", "planes": "txt"}


def link_tree(source: Path, root: Path, train: int, val: int, test: int) -> None:
    """A raw tree with that many frames, each a link to one of `source`."""
    (root / "ImageSets").mkdir(parents=True)
    splits = {"train": range(train), "val": range(train, train + val), "test": range(test)}
    for split, numbers in splits.items():
        (root / f"ImageSets/{split}.txt").write_text("".join(f"{n:06d}\n" for n in numbers))
    for part, count in (("training", train + val), ("testing", test)):
        for folder, suffix in FOLDERS.items():
            if files := sorted((source / part / folder).glob(f"*.{suffix}")):
                (root / part / folder).mkdir(parents=True)
                for n in range(count):
                    (root / part / folder / f"{n:06d}.{suffix}").symlink_to(files[n % len(files)])


def run_measured(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB. A child starts with its parent's peak,
    so a small Python in between runs it."""
    between = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - start, resource.getrusage(-1).ru_maxrss / 1024)"
    )
    os.sync()
    seconds, peak = subprocess.check_output([sys.executable, "-c", between, *command]).split()
    return float(seconds), float(peak)


def convert(root: Path, frames: int) -> None:
    command = [sys.executable, "-m", "pointdata", "create-data", "kitti", "--root-path", str(root)]
    seconds, peak = run_measured(command)
    each = 1000 * seconds / frames
    print(f"convert {frames:,} frames: {seconds:.1f} s, {each:.2f} ms a frame, peak {peak:.0f} MB")


def inflate(root: Path, frames: int, objects: int) -> None:
    """Repeat the training infos and the index, which then stands for one that mmdet3d wrote."""
    infos_file, index_file = root / "kitti_infos_train.pkl", root / "kitti_dbinfos_train.pkl"
    infos, index = pickle.loads(infos_file.read_bytes()), pickle.loads(index_file.read_bytes())
    while len(infos["data_list"]) < frames:
        infos["data_list"] += pickle.loads(infos_file.read_bytes())["data_list"]
    while sum(map(len, index.values())) < objects:
        for name, entries in pickle.loads(index_file.read_bytes()).items():
            index[name] += entries
    infos_file.write_bytes(pickle.dumps(infos))
    index_file.write_bytes(pickle.dumps(index))


def private_megabytes(pid: int | None) -> float:
    """What the process has allocated or copied on write, without shared mappings."""
    total, is_shared = 0, False
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        first, second = line.split()[:2]
        if not first.endswith(":"):
            is_shared = second.endswith("s")
        elif first == "Private_Dirty:" and not is_shared:
            total += int(second)
    return total / 1024


def load(root: Path, title: str, **settings: object) -> None:
    config = load_config(CONFIG, data_root=root).train_dataloader
    config.dataset.times = 1
    start = time.perf_counter()
    loader = build_dataloader(config, persistent_workers=True, **settings)
    next(iter(loader))
    figures = [f"{title}: first batch {time.perf_counter() - start:.1f} s"]
    for _ in range(3):
        start = time.perf_counter()
        samples = sum(len(batch["points"].data[0]) for batch in loader)
        each = 1000 * (time.perf_counter() - start) / samples
        pids = [child.pid for child in multiprocessing.active_children()] or [os.getpid()]
        figures.append(f"{each:.3f} ms, {max(map(private_megabytes, pids)):.0f} MB")
    loader.close()
    print(" | ".join(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a raw KITTI tree, with planes and a test split")
    source = parser.parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as work:
        small, full = Path(work, "small"), Path(work, "full")
        convert_kitti(source, Path(work, "warm"))  # fills the page cache and the compile cache
        for root, sizes in ((small, (400, 400, 800)), (full, (3712, 3769, 7518))):
            link_tree(source, root, *sizes)
            convert(root, sum(sizes))
        os.sync()
        print("For each of three epochs: the time a sample, and a worker's private memory")
        load(small, "400 frames, one thread", num_workers=0)
        load(full, "3,712 frames, one thread", num_workers=0)
        (full / "kitti_gt_points.bin").unlink()
        load(full, "the same, a file for each object", num_workers=0)
        inflate(small, 40_000, 500_000)
        load(small, "40,000 frames, 500,000 objects, one thread", num_workers=0)
        load(small, "the same, two processes", num_workers=2, worker_type="process")


if __name__ == "__main__":
    main()

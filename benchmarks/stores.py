"""Time packs beside the folder that they were made from, HDF5Dataset, and the cache. Linux."""

import argparse
import gc
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pypcd4
import torch
from scale import CONFIG, run_measured

from pointdata import build_dataloader, load_config
from pointdata.datasets import FolderDataset, HDF5Dataset


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def evict(folder: Path) -> None:
    os.sync()
    for path in files_in(folder):
        with open(path) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds_of_a_pass(batches: Any) -> float:
    start = time.perf_counter()
    for _ in batches:
        pass
    return time.perf_counter() - start


def rate(root: Path, is_cold: bool, **settings: Any) -> float:
    """Samples a second over one pass, the best of three."""
    config, times = load_config(CONFIG, data_root=root).train_dataloader, []
    config.dataset.times = 1
    for _ in range(3):
        if is_cold:
            evict(root)
        loader = build_dataloader(config, num_workers=2, **settings)
        if not is_cold:
            seconds_of_a_pass(loader)
        times.append(seconds_of_a_pass(loader))
        count = len(loader.dataset)
        del loader  # mapped pages cannot be evicted
        gc.collect()
    return count / min(times)


def time_packs(source: Path, work: Path) -> None:
    _, start = os.sync(), time.perf_counter()
    shutil.copytree(source, work / "folder")
    rows = {"folder": (time.perf_counter() - start, 0.0)}
    for options in ("lmdb", "hdf5", "lmdb --compress"):
        command = ["pack", str(source), str(work / options), "--backend", *options.split()]
        rows[options] = run_measured([sys.executable, "-m", "pointdata", *command])
    print("| Store | MB | Packing or copying, s | Peak MB | Warm | Cold | Cold, in sequence |")
    print("|---|---|---|---|---|---|---|")
    for name, (seconds, peak) in rows.items():
        root = work / name
        size = sum(path.stat().st_size for path in files_in(root)) / 1e6
        rates = rate(root, False), rate(root, True), rate(root, True, shuffle_window=64)
        figures = " | ".join(f"{value:,.0f}" for value in (peak, *rates))
        print(f"| {name} | {size:,.0f} | {seconds:.2f} | {figures} |", flush=True)


class PlainRows(torch.utils.data.Dataset):
    """What people write: h5py, row by row."""

    def __init__(self, path: Path, length: int) -> None:
        self.path, self.length, self.arrays = path, length, ()

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Any:
        if not self.arrays:
            file = h5py.File(self.path)
            self.arrays = file["data"], file["label"]
        return self.arrays[0][index], self.arrays[1][index]


def time_hdf5(work: Path) -> None:
    data = np.random.default_rng(0).random((2048, 2048, 3), np.float32)
    for compression, count in ((None, 2048), ("gzip", 256)):
        path = work / f"{compression}.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=data, compression=compression)
            file["label"] = np.zeros((len(data), 1), np.uint8)
        for workers in (0, 2):
            settings = dict(
                batch_size=32, shuffle=True, num_workers=workers, persistent_workers=workers > 0
            )
            plain = torch.utils.data.DataLoader(PlainRows(path, count), **settings)
            ours = build_dataloader(HDF5Dataset(path), **settings)
            theirs, own = (
                len(each.dataset) / min(seconds_of_a_pass(each) for _ in range(4))
                for each in (plain, ours)
            )
            print(f"HDF5, {compression}, {workers} workers: {theirs:,.0f} and {own:,.0f} rows/s")


def time_cache(source: Path, work: Path) -> None:
    (work / "pcd/scan").mkdir(parents=True)
    for scan in sorted((source / "training/velodyne_reduced").iterdir())[:20]:
        cloud = pypcd4.PointCloud.from_xyzi_points(np.fromfile(scan, np.float32).reshape(-1, 4))
        cloud.save(work / f"pcd/scan/{scan.stem}.pcd", pypcd4.Encoding.ASCII)
    datasets = FolderDataset(work / "pcd"), FolderDataset(work / "pcd", cache_dir=work / "cache")
    plain, cached = (min(seconds_of_a_pass(own) for _ in range(3)) / len(own) for own in datasets)
    print(f"ASCII PCD: {1000 * plain:.2f} ms a scan, cached {1000 * cached:.3f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "converted", type=Path, help="the --out-dir of a KITTI conversion, apart from its root"
    )
    source = parser.parse_args().converted
    with tempfile.TemporaryDirectory() as work:
        time_packs(source, Path(work))
        time_hdf5(Path(work))
        time_cache(source, Path(work))


if __name__ == "__main__":
    main()

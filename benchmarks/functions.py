"""Time each public function and transform at the usual size, and at ten times that.

Run it as `python -m benchmarks.functions RAW_KITTI`, on a tree with planes.
"""

import contextlib
import copy
import io
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

import pointdata
from benchmarks.scale import CONFIG, link_tree
from pointdata import TRANSFORMS, build_dataloader, build_dataset, load_config, ops
from pointdata.cli.main import main
from pointdata.converters.kitti import convert_kitti
from pointdata.formats.scans import read_scan
from pointdata.randomness import generator
from pointdata.stores import HDF5Writer
from pointdata.structures import LiDARInstance3DBoxes, LiDARPoints
from tests.formats.test_point_files import write_scan

RANGE = [0, -40, -3, 70.4, 40, 1]
KEYS = ["points", "gt_bboxes_3d", "gt_labels_3d"]
PILLARS = dict(voxel_size=[0.16, 0.16, 4], point_cloud_range=RANGE, max_voxels=40_000)
STEPS = {
    "ObjectNoise": dict(translation_std=[1, 1, 0.5], rot_range=[-0.8, 0.8]),
    "RandomFlip3D": dict(flip_ratio_bev_horizontal=1),
    "GlobalRotScaleTrans": {},
    "PointsRangeFilter": dict(point_cloud_range=RANGE),
    "ObjectRangeFilter": dict(point_cloud_range=RANGE),
    "ObjectNameFilter": dict(classes=["Car"]),
    "PointShuffle": {},
    "PointSample": dict(num_points=16_384, sample_range=40),
    "NormalizePoints": dict(mean=[0, 0, 0, 0.3], std=[1, 1, 1, 0.1]),
    "Voxelize": PILLARS,
    "DefaultFormatBundle3D": {},
    "Collect3D": dict(keys=KEYS),
    "Pack3DDetInputs": dict(keys=KEYS),
    "MultiScaleFlipAug3D": dict(
        transforms=[dict(type="RandomFlip3D")], flip=True, pcd_horizontal_flip=True
    ),
}
IMAGE_STEPS = {
    "Resize": dict(scale_factor=0.8),
    "Normalize": dict(mean=[104, 116, 124], std=[57, 57, 58]),
    "Pad": dict(size_divisor=32),
}
Cases = Iterator[tuple[str, float]]


def timed(call: Callable, fresh: Callable | None = None) -> float:
    """The median seconds, after one call to warm up. `fresh` makes its argument, untimed."""
    times: list[float] = []
    end = time.perf_counter() + 0.2
    while len(times) < 3 or time.perf_counter() < end:
        given = () if fresh is None else (fresh(),)
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            call(*given)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def on_samples(root: Path, size: int) -> Cases:
    """The usual sample has a reduced scan's points, 30 boxes and KITTI's image."""
    rng, sampler = np.random.default_rng(0), load_config(CONFIG, data_root=root).db_sampler
    dataset = build_dataset(dict(type="KittiDataset", ann_file=root / "kitti_infos_train.pkl"))
    base = dataset[0]
    points = np.tile(read_scan(base["lidar_path"], 4), (size, 1))
    points += rng.normal(0, 0.05, points.shape).astype(np.float32)
    low, high = [0, -40, -2, 0.5, 0.5, 1.4, -3.2], [70, 40, -1, 5, 2, 2, 3.2]
    boxes = rng.uniform(low, high, (30 * size, 7)).astype(np.float32)

    def sample(**more: object) -> dict:
        own = dict(points=LiDARPoints(points), gt_bboxes_3d=LiDARInstance3DBoxes(boxes))
        labels = np.arange(len(boxes)) % 3
        return copy.deepcopy(base) | own | dict(gt_labels_3d=labels, rng=generator(0), **more)

    for op in (ops.box_collision, ops.iou_bev, ops.iou_3d):
        yield f"`{op.__name__}`, all pairs", timed(partial(op, boxes, boxes))
    yield "`points_in_boxes`, all pairs", timed(partial(ops.points_in_boxes, points, boxes))
    yield "`voxelize`", timed(partial(ops.voxelize, points, **PILLARS))
    for suffix in (".bin", ".npy", ".pcd", ".ply", ".las", ".laz"):
        path = root / f"scan{suffix}"
        points.tofile(path) if suffix == ".bin" else write_scan(path, points)
        step = TRANSFORMS.build(dict(type="LoadPoints", load_dim=4))
        yield f"`LoadPoints`, {suffix}", timed(partial(step, dict(pts_filename=str(path))))
    sampler.sample_groups = dict.fromkeys(sampler.sample_groups, 25 * size)
    for title, more in (
        ("", {}),
        (", on the scan's ground", dict(ground_from_scan=True, avoid_structure=True)),
    ):
        step = TRANSFORMS.build(dict(type="ObjectSample", db_sampler=sampler, **more))
        yield f"`ObjectSample`{title}", timed(step, sample)
    for name, settings in STEPS.items():
        yield f"`{name}`", timed(TRANSFORMS.build(dict(type=name, **settings)), sample)
    image = rng.integers(256, size=(375 * size, 1242, 3), dtype=np.uint8)
    for name, settings in IMAGE_STEPS.items():
        step = TRANSFORMS.build(dict(type=name, **settings))
        yield f"`{name}`", timed(step, lambda: sample(img=image.copy()))
    batch = [TRANSFORMS.build(dict(type="Collect3D", keys=KEYS))(sample())] * 6
    for function in (pointdata.collate, pointdata.collate_dense):
        yield f"`{function.__name__}`", timed(partial(function, batch))
    yield "`unwrap`", timed(partial(pointdata.unwrap, pointdata.collate(batch), "cpu"))


def on_frames(root: Path, size: int) -> Cases:
    """The usual split has 400 frames."""
    config = load_config(CONFIG, data_root=root)
    yield "`load_config`", timed(partial(load_config, CONFIG, data_root=root))
    yield "`build_dataloader`", timed(partial(build_dataloader, config.train_dataloader))
    train, val = (build_dataset(config[f"{s}_dataloader"].dataset) for s in ("train", "val"))
    yield "`CBGSDataset`", timed(partial(build_dataset, dict(type="CBGSDataset", dataset=train)))
    truths = (val.get_ann_info(index) for index in range(len(val)))
    results = [
        dict(
            boxes_3d=own["gt_bboxes_3d"],
            labels_3d=torch.from_numpy(own["gt_labels_3d"]),
            scores_3d=torch.rand(len(own["gt_labels_3d"])),
        )
        for own in truths
    ]
    yield "`dataset.evaluate`", timed(partial(val.evaluate, results))
    write = partial(val.format_results, results, submission_prefix=root / "results")
    yield "`dataset.format_results`", timed(write)


def on_clouds(root: Path, size: int) -> Cases:
    """The usual classification dataset has 10,000 clouds."""
    shapes, cloud = root / "shapes", np.zeros((64, 3), np.float32)
    for number in range(10_000 * size):
        if number < 40:
            (shapes / str(number)).mkdir(parents=True)
        np.save(shapes / f"{number % 40}/{number}.npy", cloud)

    def split() -> None:
        (shapes / "split.csv").unlink(missing_ok=True)
        main(["split", str(shapes)])

    def write(folder: str) -> None:
        with HDF5Writer(folder) as writer:
            for number in range(10_000 * size):
                writer.append(data=cloud, label=number % 40)

    yield "`pointdata split`", timed(split)
    yield "`HDF5Writer`", timed(write, partial(tempfile.mkdtemp, dir=root))
    write(f"{root}/shards")
    for config in (
        dict(type="FolderDataset", data_root=shapes),
        dict(type="ManifestDataset", ann_file=shapes / "split.csv", split="all"),
        dict(type="HDF5Dataset", files=root / "shards"),
    ):
        yield f"`{config['type']}`", timed(partial(build_dataset, config))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows: dict[str, list[float]] = {}
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as work:
            link_tree(Path(sys.argv[1]).resolve(), Path(work), 400 * size, 400 * size, 0)
            convert_kitti(work)
            for cases in (on_samples, on_frames, on_clouds):
                for title, seconds in cases(Path(work), size):
                    rows.setdefault(title, []).append(1000 * seconds)
    print("| Call | Usual size, ms | Ten times, ms | Growth |\n|---|---|---|---|")
    for title, (small, large) in rows.items():
        print(f"| {title} | {small:.3g} | {large:,.4g} | {large / small:.0f}x |")

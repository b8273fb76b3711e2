"""One measurement of pointdata or of mmdet3d, printed as JSON. compare.py runs it in both."""

import argparse
import json
import time
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

# Ours, under configs/kitti; mmdet3d's, under its .mim/configs.
CONFIGS = {
    "centerpoint": (
        "../nuscenes/centerpoint.py",
        "centerpoint/centerpoint_voxel01_second_secfpn_8xb4-cyclic-20e_nus-3d.py",
    ),
    "pointpillars": (
        "pointpillars_3class.py",
        "pointpillars/pointpillars_hv_secfpn_8xb6-160e_kitti-3d-3class.py",
    ),
    "second": ("second_3class.py", "second/second_hv_secfpn_8xb6-80e_kitti-3d-3class.py"),
}


class DimIntensity:
    """A typical transform of a user's, written for mmdet3d."""

    def __call__(self, results: dict) -> dict:
        results["points"].tensor[:, 3] *= float(np.random.uniform(0.8, 1.0))
        return results


class Pointdata:
    def __init__(self, model: str) -> None:
        import pointdata

        self.config = pointdata.load_config(f"configs/kitti/{CONFIGS[model][0]}")
        self.dataset, self.loader = pointdata.build_dataset, pointdata.build_dataloader

    def ops(self) -> dict[str, Any]:
        from pointdata.ops import box_collision, points_in_boxes

        return {"collision": box_collision, "inside": points_in_boxes}

    def work(self, sample: dict) -> tuple[int, int]:
        return len(sample["points"].data), len(sample.get("gt_labels_3d", ()))

    def size(self, batch: dict) -> int:
        return len(batch["points"].data[0])


class Mmdet3d:
    def __init__(self, model: str) -> None:
        import mmdet3d
        from mmdet3d.registry import DATASETS
        from mmengine import Config, init_default_scope

        init_default_scope("mmdet3d")
        configs = Path(mmdet3d.__file__).parent / ".mim/configs"
        self.config = Config.fromfile(configs / CONFIGS[model][1])
        self.dataset = DATASETS.build

    def loader(self, config: dict, seed: int) -> Any:
        from mmengine.runner import Runner

        return Runner.build_dataloader(config, seed)

    def ops(self) -> dict[str, Any]:
        from mmdet3d.datasets.transforms.data_augment_utils import box_collision_test
        from mmdet3d.structures.ops.box_np_ops import center_to_corner_box2d, points_in_rbbox

        def collision(*sets: np.ndarray) -> np.ndarray:
            return box_collision_test(
                *(center_to_corner_box2d(b[:, :2], b[:, 3:5], b[:, 6]) for b in sets)
            )

        return {"collision": collision, "inside": points_in_rbbox}

    def work(self, sample: dict) -> tuple[int, int]:
        return len(sample["inputs"]["points"]), len(sample["data_samples"].gt_instances_3d)

    def size(self, batch: dict) -> int:
        return len(batch["inputs"]["points"])


class PointdataInMmdet3d(Mmdet3d):
    """mmdet3d's stock config and classes, through our `Runner`."""

    def loader(self, config: dict, seed: int) -> Any:
        from pointdata.integrations.runner import Runner

        return Runner.build_dataloader(config, seed)


SIDES = {"pointdata": Pointdata, "mmdet3d": Mmdet3d, "runner": PointdataInMmdet3d}


def time_samples(side: Any, config: Any, seconds: float) -> dict:
    """`dataset[i]` on one thread, over whole passes, after one pass to warm up."""
    dataset = side.dataset(config.dataset)
    dataset = getattr(dataset, "dataset", dataset)
    indices = range(len(dataset))
    points, boxes = np.mean([side.work(dataset[index]) for index in indices], axis=0)
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        for index in indices:
            dataset[index]
        count += len(indices)
    return {"seconds": (time.perf_counter() - start) / count, "points": points, "boxes": boxes}


def time_loader(side: Any, config: Any, seconds: float) -> dict:
    """Batches over as many epochs as fit, after 30 to warm up."""
    batches = chain.from_iterable(repeat(side.loader(config, seed=0)))
    list(islice(batches, 30))
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        count += side.size(next(batches))
    return {"seconds": (time.perf_counter() - start) / count}


def time_first_batch(side: Any, config: Any, _: float) -> dict:
    next(iter(side.loader(config, seed=0)))
    return {"clock": time.time()}


def time_op(side: Any, name: str, count: int, seconds: float) -> dict:
    """Cars strewn over KITTI's range, against as many others or against a reduced scan."""
    low, high = [0, -40, -2, 3, 1.4, 1.4, -3.2], [70, 40, -1, 5, 2, 2, 3.2]
    others, boxes = np.random.default_rng(0).uniform(low, high, (2, count, 7)).astype(np.float32)
    scan = min(Path("data/kitti/training/velodyne_reduced").iterdir())
    first = others if name == "collision" else np.fromfile(scan, np.float32).reshape(-1, 4)
    op = side.ops()[name]
    op(first, boxes)
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < seconds / 3:
        op(first, boxes)
        calls += 1
    return {"seconds": (time.perf_counter() - start) / calls}


JOBS = {"samples": time_samples, "loader": time_loader, "first-batch": time_first_batch}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=SIDES)
    parser.add_argument("job", choices=[*JOBS, "collision", "inside"])
    parser.add_argument("--boxes", type=int, default=50)
    parser.add_argument("--model", choices=CONFIGS, default="pointpillars")
    parser.add_argument("--split", default="train")
    parser.add_argument("--full-scans", action="store_true")
    parser.add_argument("--user-transform", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()

    import torch

    torch.set_num_threads(1)
    side = SIDES[options.side](options.model)
    config = side.config[f"{options.split}_dataloader"]
    config.update(num_workers=options.workers, persistent_workers=True)
    dataset = config.dataset.get("dataset", config.dataset)
    if options.full_scans:
        dataset.data_prefix.pts = "training/velodyne"
    if options.user_transform:
        dataset.pipeline.insert(4, DimIntensity())
    if options.job in JOBS:
        result = JOBS[options.job](side, config, options.seconds)
    else:
        result = time_op(side, options.job, options.boxes, options.seconds)
    print(f"\n{json.dumps(result)}")


if __name__ == "__main__":
    main()

"""A transform, a dataset and a converter. Once installed, configs and commands find them."""

from pathlib import Path

from pointdata.converters.kitti import convert_kitti
from pointdata.converters.report import Report
from pointdata.datasets import KittiDataset
from pointdata.registry import CONVERTERS, DATASETS, TRANSFORMS
from pointdata.scene import write_kitti_scene


@TRANSFORMS.register_module()
class DropPoints:
    """Drops each point with the given probability."""

    thread_safe = True  # it keeps no state, and draws only from the sample's generator

    def __init__(self, probability: float = 0.1) -> None:
        self.probability = probability

    def __call__(self, sample: dict) -> dict:
        keep = sample["rng"].random(len(sample["points"])) >= self.probability
        sample["points"] = sample["points"][keep]
        return sample


@DATASETS.register_module()
class RoadUsersDataset(KittiDataset):
    """KITTI with other default classes."""

    DEFAULT_CLASSES = ("Pedestrian", "Cyclist")


@CONVERTERS.register_module("generated")
def convert_generated(out_dir: str, workers: int | None = None) -> Report:
    """`pointdata create-data generated --out-dir DIR`: a made-up scene, converted."""
    Path(out_dir).mkdir(parents=True)  # fails rather than write over a dataset
    write_kitti_scene(Path(out_dir), train=4, val=1, test=0)
    return convert_kitti(out_dir, workers=workers)

"""Class-balanced resampling (Zhu et al., 2019)."""

import warnings
from typing import Any, ClassVar

import numpy as np

from pointdata import arguments
from pointdata.datasets.base import shards_by_place, shards_of
from pointdata.datasets.wrappers import DatasetWrapper
from pointdata.errors import ConfigError
from pointdata.randomness import generator
from pointdata.registry import DATASETS

# Old-style configs leave the wrapped dataset's inherited keys here too, and mmdet3d drops them.
_LEFT_BY_MERGING = (
    "ann_file",
    "pipeline",
    "classes",
    "data_root",
    "modality",
    "test_mode",
    "box_type_3d",
)


@DATASETS.register_module()
class CBGSDataset(DatasetWrapper):
    """Each class draws equally many of the frames that hold it, with replacement.

    The draw depends on `seed` alone, so it is the same on every rank and after a resume.
    """

    FIXED: ClassVar = {"lazy_init": False}

    def __init__(self, dataset: Any, seed: int = 0, **inherited: Any) -> None:
        arguments.known_keys("CBGSDataset", inherited, _LEFT_BY_MERGING)
        super().__init__([dataset])
        self.dataset = self.datasets[0]
        holders: list[list[int]] = [[] for _ in self.classes]
        for index in range(len(self.dataset)):
            for label in set(self.dataset.get_ann_info(index)["gt_labels_3d"].tolist()):
                holders[label].append(index)
        if not any(holders):
            raise ConfigError(f"no frame holds any of the classes {list(self.classes)}.")
        if absent := [name for name, own in zip(self.classes, holders, strict=True) if not own]:
            warnings.warn(
                f"No frame holds {absent}, so CBGSDataset cannot balance them.", stacklevel=2
            )
        rng = generator("balance", arguments.whole_number("seed", seed))
        share = max(sum(map(len, holders)) // len(holders), 1)
        self.sample_indices = np.concatenate([rng.choice(own, share) for own in holders if own])

    def __len__(self) -> int:
        return len(self.sample_indices)

    def locate(self, position: int) -> tuple[Any, int]:
        return self.dataset, self.sample_indices.item(position)

    def shards(self) -> list[np.ndarray]:
        shard_of, rank = np.empty((2, len(self.dataset)), np.int64)
        for number, shard in enumerate(shards_of(self.dataset)):
            shard_of[shard], rank[shard] = number, np.arange(len(shard))
        return shards_by_place(shard_of[self.sample_indices], rank[self.sample_indices])

"""Datasets made of other datasets."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from mmengine.config import Config

from pointdata import arguments
from pointdata.datasets.base import Dataset, fetch, is_test_mode, shards_of
from pointdata.errors import ConfigError
from pointdata.randomness import redirect
from pointdata.registry import DATASETS
from pointdata.transforms.compose import is_ours, is_thread_safe
from pointdata.transforms.sample import labels_by_name


def build_dataset(cfg: Any, default_args: Mapping[str, Any] | None = None) -> Any:
    """A dataset from its config dict. A list of them is joined, and a dataset is given back."""
    if isinstance(cfg, Mapping):
        return DATASETS.build(cfg, default_args)
    if isinstance(cfg, list | tuple):
        return ConcatDataset([build_dataset(part, default_args) for part in cfg])
    if isinstance(cfg, Config):
        raise ConfigError(
            "This is a whole config. Pass its train_dataloader, or that one's dataset."
        )
    if not hasattr(cfg, "__getitem__") or isinstance(cfg, str):
        raise ConfigError(f"A dataset is given as dict(type=..., ...), not as {cfg!r}.")
    return cfg


class DatasetWrapper(Dataset):
    """Serves samples of `datasets`. A subclass says which, in `locate`."""

    def __init__(self, datasets: Sequence[Any]) -> None:
        self.datasets = [build_dataset(dataset) for dataset in datasets]
        if not self.datasets:
            raise ConfigError("there must be at least one dataset.")
        self.classes = tuple(getattr(self.datasets[0], "classes", ()))
        self.test_mode = all(map(is_test_mode, self.datasets))

    def locate(self, position: int) -> tuple[Any, int]:
        """The dataset that holds a sample, and its index there."""
        raise NotImplementedError

    @property
    def skipped_frames(self) -> list[str]:
        return [name for own in self.datasets for name in getattr(own, "skipped_frames", ())]

    @property
    def thread_safe(self) -> bool:
        return is_ours(self) and all(map(is_thread_safe, self.datasets))

    @property
    def metainfo(self) -> dict[str, Any]:
        return getattr(self.datasets[0], "metainfo", super().metainfo)

    def __getitem__(self, index: int) -> Any:
        dataset, inner = self.locate(self.position(index))
        return fetch(dataset, redirect(index, inner))

    def get_data_info(self, index: int) -> dict[str, Any]:
        dataset, inner = self.locate(self.position(index))
        return dataset.get_data_info(inner)

    def get_ann_info(self, index: int) -> dict[str, Any]:
        dataset, inner = self.locate(self.position(index))
        return dataset.get_ann_info(inner)


@DATASETS.register_module()
class RepeatDataset(DatasetWrapper):
    """`dataset`, `times` over. Each repeat is augmented differently."""

    def __init__(self, dataset: Any, times: int) -> None:
        self.times = arguments.whole_number("times", times, 1)
        super().__init__([dataset])
        self.dataset = self.datasets[0]

    def __len__(self) -> int:
        return self.times * len(self.dataset)

    def locate(self, position: int) -> tuple[Any, int]:
        return self.dataset, position % len(self.dataset)

    def shards(self) -> list[np.ndarray]:
        shards = shards_of(self.dataset)
        return [shard + turn * len(self.dataset) for turn in range(self.times) for shard in shards]


@DATASETS.register_module()
class ConcatDataset(DatasetWrapper):
    """`datasets`, one after another. They must have the same classes in the same order."""

    def __init__(self, datasets: Sequence[Any]) -> None:
        super().__init__(datasets)
        for dataset in self.datasets:
            classes = tuple(getattr(dataset, "classes", self.classes))
            if labels_by_name(classes, self.classes) != tuple(range(len(self.classes))):
                raise ConfigError(
                    f"one dataset has the classes {list(self.classes)} and another "
                    f"{list(classes)}, so a label would mean two things. Give all the same list."
                )
        self._starts = [0, *accumulate(map(len, self.datasets))]

    def __len__(self) -> int:
        return self._starts[-1]

    def locate(self, position: int) -> tuple[Any, int]:
        part = bisect_right(self._starts, position) - 1
        return self.datasets[part], position - self._starts[part]

    def shards(self) -> list[np.ndarray]:
        parts = zip(self.datasets, self._starts, strict=False)
        return [shard + start for dataset, start in parts for shard in shards_of(dataset)]

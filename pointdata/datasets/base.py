"""What every dataset is."""

import operator
from collections.abc import Iterator
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
import torch.utils.data

from pointdata.randomness import Draw, fresh_generator, generator, redirect, seeded_globals
from pointdata.registry import DATASETS
from pointdata.stores import FolderStore
from pointdata.transforms.compose import Compose, is_ours, is_thread_safe


def fetch(dataset: Any, index: int) -> Any:
    """`dataset[index]`. A user's dataset finds the global generators seeded for that draw."""
    is_ours_alone = is_ours(dataset) and not hasattr(dataset, "target_transform")  # no callback
    if is_ours_alone or not isinstance(index, Draw) or is_thread_safe(dataset):
        return dataset[index]
    if type(dataset) is torch.utils.data.Subset:  # which would pass on a plain index
        return fetch(dataset.dataset, redirect(index, dataset.indices[index]))
    with seeded_globals(generator("dataset", *index.key)):
        return dataset[index]


def draw_of(index: int) -> tuple[np.random.Generator, int | None]:
    """The generator of the sample at `index`, and the epoch if that is known."""
    if isinstance(index, Draw):
        return generator(*index.key), index.key[1]
    return fresh_generator(), None


def shards_by_place(shards: np.ndarray, ranks: np.ndarray) -> list[np.ndarray]:
    """The indices that lie in each shard, in their order on the disk."""
    order = np.lexsort((ranks, shards))
    return np.split(order, np.flatnonzero(np.diff(shards[order])) + 1)


def shards_of(dataset: Any) -> list[np.ndarray]:
    """Runs of neighbouring indices, for a dataset that knows no better."""
    if hasattr(dataset, "shards"):
        return dataset.shards()
    return shards_by_place(*FolderStore("/").places([""] * len(dataset)))


def parts_of(dataset: Any) -> Iterator[Any]:
    """A dataset, then all that it wraps, by our wrappers or by torch's."""
    yield dataset
    for inner in getattr(dataset, "datasets", [getattr(dataset, "dataset", None)]):
        if inner is not None:
            yield from parts_of(inner)


def pipelines_of(dataset: Any) -> Iterator[Compose]:
    pipelines = (getattr(part, "pipeline", None) for part in parts_of(dataset))
    return (pipeline for pipeline in pipelines if isinstance(pipeline, Compose))


def steps_of(dataset: Any) -> Iterator[Any]:
    return (step for pipeline in pipelines_of(dataset) for step in pipeline.walk())


def is_test_mode(dataset: Any) -> bool:
    return next((part.test_mode for part in parts_of(dataset) if hasattr(part, "test_mode")), False)


class Dataset(torch.utils.data.Dataset):
    """A torch dataset whose labels are positions in `classes`."""

    classes: tuple[str, ...]
    test_mode: bool

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def CLASSES(self) -> tuple[str, ...]:
        """The name that mmdet3d 0.x gives to `classes`."""
        return self.classes

    @property
    def metainfo(self) -> dict[str, Any]:
        hues = (0.618 * label % 1 for label in range(len(self.classes)))
        palette = [
            tuple(round(255 * value) for value in hsv_to_rgb(hue, 0.9, 0.75)) for hue in hues
        ]
        return {"classes": self.classes, "palette": palette}

    def position(self, index: int) -> int:
        """An index counted from the front, or `IndexError`."""
        position, length = int(operator.index(index)), len(self)
        if not -length <= position < length:
            raise IndexError(f"There is no sample {position} among {length}.")
        return position % length

    def warm_up(self) -> None:
        """Load the kernels that samples need, so that forked workers inherit them."""

    def __add__(self, other: Any) -> Any:
        return DATASETS.build({"type": "ConcatDataset", "datasets": [self, other]})

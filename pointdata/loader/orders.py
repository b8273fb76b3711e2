"""Other orders than a plain shuffle. All are a function of the seed and the epoch."""

from collections.abc import Sized
from typing import Any

import numpy as np
import torch

from pointdata.arguments import whole_number
from pointdata.datasets.base import shards_of
from pointdata.errors import ConfigError
from pointdata.loader.sampler import EpochSampler
from pointdata.randomness import Draw, generator, kernel_seed, seeded_globals

_BATCH_POSITIONS = 1 << 24  # that each batch of a batch sampler has for its samples


class WindowSampler(EpochSampler):
    """For disks that seek slowly: the shards are shuffled, each rank takes one stretch of them,
    and no row moves further than `window` from its place."""

    def __init__(self, dataset: Sized, window: int, **settings: Any) -> None:
        super().__init__(dataset, True, **settings)
        self.window = whole_number("shuffle_window", window, 1)
        self.kind = f"window of {window} on {self.world_size} ranks"
        self._shards = shards_of(dataset)

    def order(self) -> np.ndarray:
        rng = generator("order", self.seed, self.epoch)
        stream = np.concatenate(
            [np.zeros(0, int), *(self._shards[i] for i in rng.permutation(len(self._shards)))]
        )
        order = np.empty_like(stream)
        for rank, own in enumerate(np.array_split(stream, self.world_size)):
            order[rank :: self.world_size] = own[
                np.argsort(np.arange(len(own)) + self.window * rng.random(len(own)))
            ]
        return order


class TorchSampler(EpochSampler):
    """The order of a torch sampler, or the batches of a batch sampler.

    Every rank draws the same and takes its part, unless the sampler divides the work itself.
    """

    def __init__(self, dataset: Sized, sampler: Any, gives_batches: bool, **settings: Any) -> None:
        super().__init__(dataset, None, **settings)
        if not hasattr(sampler, "__len__"):
            raise ConfigError("a sampler needs a length, which is that of an epoch.")
        self._sampler, self._gives_batches = sampler, gives_batches
        self._parts = [
            part for part in (sampler, getattr(sampler, "sampler", None)) if part is not None
        ]
        is_divided = any(
            hasattr(part, "num_replicas") or hasattr(part, "world_size") for part in self._parts
        )
        self._copies = self.world_size if is_divided else 1
        self._generators = [
            (part.generator, part.generator.initial_seed())
            for part in self._parts
            if isinstance(getattr(part, "generator", None), torch.Generator)
        ]
        self.length = len(sampler) * self._copies
        self.kind = f"{type(sampler).__name__} in {self._copies} parts"
        self._batches: list[Any] = []

    def order(self) -> np.ndarray:
        for part in self._parts:
            if hasattr(part, "set_epoch"):
                part.set_epoch(self.epoch)
        for own, seed in self._generators:
            own.manual_seed(kernel_seed(generator("sampler", seed, self.seed, self.epoch)))
        with seeded_globals(generator("order", self.seed, self.epoch)):
            drawn = [list(item) if self._gives_batches else item for item in self._sampler]
        self.length = len(drawn) * self._copies
        self._batches = drawn if self._gives_batches else []
        return np.repeat(
            np.arange(len(drawn)) if self._gives_batches else np.array(drawn, np.int64),
            self._copies,
        )

    def samples_of(self, draws: list[Draw]) -> list[Draw]:
        if not self._gives_batches:
            return draws
        (seed, epoch, position), batch = draws[0].key, self._batches[draws[0]]
        return [
            Draw.of(int(i), (seed, epoch, position * _BATCH_POSITIONS + k))
            for k, i in enumerate(batch)
        ]


def choose_sampler(
    dataset: Sized,
    shuffle: bool | None,
    window: int | None,
    sampler: Any,
    batch_sampler: Any,
    **settings: Any,
) -> EpochSampler:
    given = [value for value in (window, sampler, batch_sampler) if value is not None]
    if len(given) > 1 or (given and shuffle is (window is None)):
        raise ConfigError("give only one of shuffle, shuffle_window, sampler and batch_sampler.")
    if not given:
        return EpochSampler(dataset, shuffle, **settings)
    if window is not None:
        return WindowSampler(dataset, window, **settings)
    if isinstance(sampler, EpochSampler):
        return sampler
    return TorchSampler(dataset, given[0], batch_sampler is not None, **settings)

"""The order of an epoch."""

from collections.abc import Iterator, Sized

import numpy as np
from torch.utils.data import Sampler

from pointdata.arguments import whole_number
from pointdata.randomness import Draw, generator


class EpochSampler(Sampler[int]):
    """Yields indices that carry (seed, epoch, position). Each pass is the next epoch."""

    def __init__(self, dataset: Sized, shuffle: bool = True, seed: int = 0) -> None:
        self.length = len(dataset)
        self.shuffle = shuffle
        self.seed = whole_number("seed", seed)
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass."""
        self.epoch = whole_number("epoch", epoch)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[int]:
        epoch = self.epoch
        self.epoch += 1
        order = np.arange(self.length)
        if self.shuffle:
            generator("order", self.seed, epoch).shuffle(order)
        for position, index in enumerate(order.tolist()):
            yield Draw.of(index, (self.seed, epoch, position))

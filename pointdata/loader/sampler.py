"""The order of an epoch, and each rank's part of it."""

import os
from collections.abc import Iterator, Mapping, Sized
from typing import Any

import numpy as np
import torch.distributed
from torch.utils.data import Sampler

from pointdata.arguments import flag, whole_number
from pointdata.datasets.base import is_test_mode
from pointdata.errors import ConfigError
from pointdata.randomness import Draw, generator

STATE_VERSION = 1


def rank_and_world_size() -> tuple[int, int]:
    """From the process group or, before that is made, from what `torchrun` sets."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


class EpochSampler(Sampler[int]):
    """Yields indices that carry (seed, epoch, position). Each pass is the next epoch.

    Rank r takes every `world_size`-th position from r. In training, the last few positions are
    left out so that all ranks get equally many. In test mode, or unshuffled, none is.
    """

    kind = "plain"  # a saved place is one in this kind of order only

    def __init__(
        self,
        dataset: Sized,
        shuffle: bool | None = None,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self.length = len(dataset)
        self.shuffle = not is_test_mode(dataset) if shuffle is None else flag("shuffle", shuffle)
        self.is_training = self.shuffle and not is_test_mode(dataset)
        if (rank is None) != (world_size is None):
            raise ConfigError("rank and world_size go together.")
        self.seed = whole_number("seed", seed)
        found_rank, found_size = rank_and_world_size()
        self.rank = whole_number("rank", found_rank if rank is None else rank)
        size = found_size if world_size is None else world_size
        self.world_size = whole_number("world_size", size, self.rank + 1)
        self.epoch = 0
        self.done = 0  # positions of this epoch that all ranks together have been given
        self.finished = False
        self._next_pass_continues = True
        self._is_restored = False

    def order(self) -> np.ndarray:
        """The indices of the current epoch, for all ranks."""
        order = np.arange(self.length)
        if self.shuffle:
            generator("order", self.seed, self.epoch).shuffle(order)
        return order

    def _positions(self, start: int) -> range:
        spare = (self.length - start) % self.world_size if self.is_training else 0
        return range(start + self.rank, self.length - spare, self.world_size)

    def __len__(self) -> int:
        return len(self._positions(0))

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. Naming a restored epoch keeps its place."""
        if not (self._is_restored and epoch == self.epoch):
            self.epoch, self.done, self.finished = whole_number("epoch", epoch), 0, False
        self._next_pass_continues = True

    def start_pass(self) -> Iterator[Draw]:
        if not self._next_pass_continues:
            self.epoch, self.done, self.finished = self.epoch + 1, 0, False
        self._next_pass_continues = self._is_restored = False
        order, seed, epoch = self.order(), self.seed, self.epoch
        positions = self._positions(self.done)[: self.remaining()]
        return (Draw.of(order.item(position), (seed, epoch, position)) for position in positions)

    def samples_of(self, draws: list[Draw]) -> list[Draw]:
        """The samples of a batch of draws."""
        return draws

    def remaining(self) -> int:
        """How many indices of the current epoch this rank has yet to be given."""
        return 0 if self.finished else len(self._positions(self.done))

    def advance(self, epoch: int, done: int, finished: bool) -> None:
        """Record a pass's progress, unless `set_epoch` has chosen the next pass meanwhile."""
        if epoch == self.epoch and not self._next_pass_continues:
            self.done, self.finished = min(done, self.length), finished

    def __iter__(self) -> Iterator[int]:
        """A generator, because torch makes iterators that it never uses."""
        for draw in self.start_pass():
            _, epoch, position = draw.key
            self.advance(epoch, position - self.rank + self.world_size, self.remaining() == 1)
            yield draw

    def state_dict(self) -> dict[str, Any]:
        keys = ("kind", "length", "shuffle", "seed", "epoch", "done", "finished")
        return {"version": STATE_VERSION, **{key: getattr(self, key) for key in keys}}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state.get("version") != STATE_VERSION:
            raise ConfigError("This is no loader state, or it needs a newer pointdata.")
        for key in ("kind", "length", "shuffle"):
            if state[key] != getattr(self, key):
                raise ConfigError(
                    f"The state was saved with {key}={state[key]}, and this loader has "
                    f"{getattr(self, key)}. Start the epoch anew: set_epoch({state['epoch']})."
                )
        self.seed, self.epoch = state["seed"], state["epoch"]
        self.done, self.finished = state["done"], state["finished"]
        self._next_pass_continues, self._is_restored = not self.finished, True

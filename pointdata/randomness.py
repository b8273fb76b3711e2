"""Where random numbers come from: a sample's are a function of (seed, epoch, position)."""

import hashlib
import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.random.bit_generator import ISeedSequence


class Draw(int):
    """A dataset index that also says which draw it is. Our sampler yields these."""

    key: tuple[int, int, int]  # seed, epoch, position in the epoch

    @classmethod
    def of(cls, index: int, key: tuple[int, int, int]) -> "Draw":
        draw = cls(index)
        draw.key = key
        return draw


def redirect(index: int, new_index: int) -> int:
    """`new_index`, as the same draw that `index` is."""
    return Draw.of(new_index, index.key) if isinstance(index, Draw) else new_index


class _HashedSeed(ISeedSequence):
    """A tenth of the cost of NumPy's `SeedSequence`."""

    def __init__(self, key: tuple) -> None:
        self.key = key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        digest = hashlib.blake2b(repr(self.key).encode()).digest()
        return np.frombuffer(digest, dtype, n_words)


def generator(*key: int | str) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(_HashedSeed(key)))  # type: ignore[arg-type]


def fresh_generator() -> np.random.Generator:
    """Seeded from torch's generator, which `DataLoader` seeds for each worker and epoch."""
    return generator(int(torch.empty((), dtype=torch.int64, device="cpu").random_()))


def kernel_seed(rng: np.random.Generator) -> int:
    return rng.bit_generator.random_raw() >> 1  # fits int64


_globals_lock = threading.RLock()


def _renew_lock() -> None:
    global _globals_lock
    _globals_lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # the thread that holds it does not exist in a child
    os.register_at_fork(after_in_child=_renew_lock)


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the generators of NumPy, torch and `random` for a user's code, then put them back."""
    seed = kernel_seed(rng)
    with _globals_lock:
        states = np.random.get_state(), torch.get_rng_state(), random.getstate()
        np.random.seed([seed >> 32, seed & 0xFFFFFFFF])
        torch.default_generator.manual_seed(seed)
        random.seed(seed + 1)  # the same key would give NumPy's very numbers
        try:
            yield
        finally:
            np.random.set_state(states[0])
            torch.set_rng_state(states[1])
            random.setstate(states[2])

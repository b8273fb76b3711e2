"""A seeded split in which each class has its share of each part."""

import hashlib
from collections.abc import Sequence

import numpy as np

from pointdata.errors import ConfigError

PARTS = ("train", "val", "test", "unused")


def part_sizes(total: int, shares: Sequence[float], are_counts: bool) -> list[int]:
    """For each of `PARTS`. Two or three counts or fractions, which need not use up all."""
    ends = np.cumsum(shares) * (1 if are_counts else total)
    if len(shares) not in (2, 3) or not min(shares) >= 0 or not ends[-1] <= total + 1e-6:
        whole = f"the {total} samples" if are_counts else "1"
        raise ConfigError(
            f"Give two or three numbers that add up to at most {whole}, not {list(shares)}."
        )
    bounds = [0, *np.rint(ends).astype(int).tolist()]
    return np.diff([*bounds, *bounds[-1:] * (3 - len(shares)), total]).tolist()


def stratified_parts(
    names: Sequence[str], labels: Sequence[str], sizes: Sequence[int], seed: int
) -> list[str]:
    """Each sample's part. It depends on the names and the seed, and not on their order.

    The parts are dealt evenly along the samples, which are sorted by class and shuffled within.
    """
    lots = [hashlib.blake2b(f"{seed}:{name}".encode()).digest() for name in names]
    order = sorted(range(len(names)), key=lambda row: (labels[row].casefold(), lots[row]))
    turns = sorted(
        ((k + 0.5) / size, part)
        for part, size in zip(PARTS, sizes, strict=True)
        for k in range(size)
    )
    parts = dict(zip(order, (part for _, part in turns), strict=True))
    return [parts[row] for row in range(len(names))]

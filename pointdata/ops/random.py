"""Random numbers inside kernels: the n-th is a function of (seed, n), by SplitMix64."""

import math

import numpy as np

from pointdata.ops.jit import scalar


@scalar
def random_bits(seed: int, n: int) -> np.uint64:
    state = np.uint64(seed) + np.uint64(n + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@scalar
def random_below(seed: int, n: int, bound: int) -> np.uint64:
    """Uniform over 0 to `bound` - 1, for a bound below 2**32: the top of a 96-bit product."""
    bits, limit, half = random_bits(seed, n), np.uint64(bound), np.uint64(32)
    carry = ((bits & np.uint64(0xFFFFFFFF)) * limit) >> half
    return ((bits >> half) * limit + carry) >> half


@scalar
def random_uniform(seed: int, n: int) -> float:
    """Uniform over [0, 1)."""
    return np.float64(random_bits(seed, n) >> np.uint64(11)) / 9007199254740992.0


@scalar
def random_normal(seed: int, n: int) -> float:
    """Standard normal, by Box and Muller. Uses the numbers n and n + 1."""
    radius = math.sqrt(-2.0 * math.log(1.0 - random_uniform(seed, n)))
    return radius * math.cos(2.0 * math.pi * random_uniform(seed, n + 1))

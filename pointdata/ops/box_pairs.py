"""The CPU's loop over all pairs of two sets of boxes."""

import numpy as np

from pointdata.ops.geometry import (
    footprint_table,
    heights,
    may_overlap,
    pair_measure,
    stored_footprint,
)
from pointdata.ops.jit import kernel, scalar

_BLOCK = 8  # pairs whose cheap tests are looked at together, as one word


@scalar
def fill_pairs(kind: int, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    shapes_a, shapes_b = footprint_table(a), footprint_table(b)
    blocks = np.zeros((len(b) + _BLOCK - 1) // _BLOCK, np.uint64)
    is_near = blocks.view(np.uint8)
    for i in range(len(a)):
        shape = stored_footprint(shapes_a, i)
        for j in range(len(b)):  # a loop of its own, so that it is vectorised
            is_near[j] = may_overlap(shape, stored_footprint(shapes_b, j))
            out[i, j] = 0
        for block in range(len(blocks)):
            if blocks[block]:
                for j in range(block * _BLOCK, (block + 1) * _BLOCK):
                    if is_near[j]:
                        other = stored_footprint(shapes_b, j)
                        out[i, j] = pair_measure(kind, shape, other, heights(a[i]), heights(b[j]))


@kernel
def measure_pairs(kind: int, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    fill_pairs(kind, a, b, out)

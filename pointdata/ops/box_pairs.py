"""CPU kernels over all pairs of two sets of boxes."""

import numpy as np

from pointdata.ops.geometry import footprint_table, may_overlap, overlap, stored_footprint
from pointdata.ops.jit import kernel, scalar


@scalar
def collide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, M) booleans: whether the boxes overlap when seen from above."""
    shapes_a, shapes_b = footprint_table(a), footprint_table(b)
    hits = np.empty((len(a), len(b)), np.bool_)
    for i in range(len(a)):
        shape = stored_footprint(shapes_a, i)
        for j in range(len(b)):  # a loop of its own, so that it is vectorised
            hits[i, j] = may_overlap(shape, stored_footprint(shapes_b, j))
        for j in range(len(b)):
            if hits[i, j]:
                hits[i, j] = overlap(shape, stored_footprint(shapes_b, j))
    return hits


@kernel
def collision_matrix(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return collide(a, b)

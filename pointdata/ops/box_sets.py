"""Selecting and joining the few dozen boxes of a sample, without NumPy's cost per call."""

import numpy as np

from pointdata.ops.jit import scalar, short_kernel


@scalar
def copy_row(source: np.ndarray, i: int, target: np.ndarray, j: int) -> None:
    """Columns that `source` lacks become 0."""
    for column in range(target.shape[1]):
        target[j, column] = source[i, column] if column < source.shape[1] else 0


@scalar
def stack(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The boxes of both, as wide as `top`."""
    both = np.empty((len(top) + len(bottom), top.shape[1]), np.float32)
    for i in range(len(top)):
        copy_row(top, i, both, i)
    for i in range(len(bottom)):
        copy_row(bottom, i, both, len(top) + i)
    return both


@short_kernel
def stack_boxes(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return stack(top, bottom)


@short_kernel
def centres_within(boxes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Whether each centre is strictly within the x and y limits of six `bounds`."""
    within = np.empty(len(boxes), np.bool_)
    for i in range(len(boxes)):
        within[i] = bounds[0] < boxes[i, 0] < bounds[3] and bounds[1] < boxes[i, 1] < bounds[4]
    return within


@short_kernel
def split_boxes(
    boxes: np.ndarray, keep: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes to keep, and `others` followed by the rest."""
    count = 0
    for i in range(len(boxes)):
        count += keep[i]
    kept = np.empty((count, boxes.shape[1]), np.float32)
    rest = np.empty((len(boxes) - count, boxes.shape[1]), np.float32)
    count = 0
    for i in range(len(boxes)):
        if keep[i]:
            copy_row(boxes, i, kept, count)
            count += 1
        else:
            copy_row(boxes, i, rest, i - count)
    return kept, stack(others, rest)

"""Choosing database objects for a scene, and pasting their points into it."""

import numpy as np

from pointdata.ops.box_pairs import fill_pairs
from pointdata.ops.box_sets import copy_row, stack
from pointdata.ops.geometry import COLLISION
from pointdata.ops.jit import kernel, scalar, short_kernel
from pointdata.ops.layout import Columns, as_rows, copy_kept, flat
from pointdata.ops.membership import GROUP, members
from pointdata.ops.random import random_below

# The columns of a table with one row for each class that is sampled.
FIRST, AVAILABLE, TARGET, LABEL = range(4)


@short_kernel
def draw_candidates(
    groups: np.ndarray, rate: float, scene_labels: np.ndarray, seed: int
) -> np.ndarray:
    """For each class in turn, as many different objects as the scene is short of."""
    room = 0
    for g in range(len(groups)):
        room += min(int(rate * groups[g, TARGET]) + 1, groups[g, AVAILABLE])
    drawn = np.empty(room, np.int64)
    count = draws = 0
    for g in range(len(groups)):
        missing = groups[g, TARGET]
        for label in scene_labels:
            missing -= label == groups[g, LABEL]
        start = count
        wanted = min(int(np.rint(rate * missing)), groups[g, AVAILABLE])
        while count - start < wanted:
            drawn[count] = groups[g, FIRST] + np.int64(
                random_below(seed, draws, groups[g, AVAILABLE])
            )
            draws += 1
            is_new = True
            for earlier in range(start, count):
                is_new &= drawn[earlier] != drawn[count]
            count += is_new
    return drawn[:count]


@scalar
def _take(boxes: np.ndarray, indices: np.ndarray) -> np.ndarray:
    taken = np.empty((len(indices), boxes.shape[1]), np.float32)
    for i in range(len(indices)):
        copy_row(boxes, indices[i], taken, i)
    return taken


@short_kernel
def candidates_and_scene(
    database: np.ndarray, candidates: np.ndarray, boxes: np.ndarray, obstacles: np.ndarray
) -> np.ndarray:
    """The boxes of the candidates, then the scene's, then the obstacles."""
    return stack(stack(_take(database, candidates), boxes), obstacles)


@short_kernel
def candidate_hits(boxes: np.ndarray, count: int) -> np.ndarray:
    """Whether each of the first `count` boxes collides with each box."""
    hits = np.empty((count, len(boxes)), np.bool_)
    fill_pairs(COLLISION, boxes[:count], boxes, hits)
    return hits


@short_kernel
def accept_candidates(
    candidates: np.ndarray, hits: np.ndarray, groups: np.ndarray, scene_labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates that stay, by mmdet3d's rule, and the scene's labels followed by theirs.

    In turn, each is dropped if it hits the scene, an accepted object of an earlier class, or a
    candidate of its own class that has not been dropped yet.
    """
    count = len(candidates)
    standing = np.ones(hits.shape[1], np.bool_)
    accepted, labels = np.empty(count, np.int64), np.empty(len(scene_labels) + count, np.int64)
    for i in range(len(scene_labels)):
        labels[i] = scene_labels[i]
    g = kept = 0
    for i in range(count):
        while candidates[i] >= groups[g, FIRST] + groups[g, AVAILABLE]:
            g += 1
        end = groups[g, FIRST] + groups[g, AVAILABLE]
        for j in range(hits.shape[1]):
            if hits[i, j] and standing[j] and j != i and (j >= count or candidates[j] < end):
                standing[i] = False
        if standing[i]:
            accepted[kept], labels[len(scene_labels) + kept] = candidates[i], groups[g, LABEL]
            kept += 1
    return accepted[:kept], labels[: len(scene_labels) + kept]


@short_kernel
def place_boxes(database: np.ndarray, chosen: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """The chosen objects' boxes, standing on `plane` unless that is empty."""
    boxes = _take(database, chosen)
    if len(plane):
        for i in range(len(boxes)):
            boxes[i, 2] = -(plane[0] * boxes[i, 0] + plane[1] * boxes[i, 1] + plane[3]) / plane[2]
    return boxes


def paste(
    scene: np.ndarray, source: np.ndarray, spans: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """The objects' points, then the scene's points that are in none of the objects' boxes.

    Object k has `spans[k, 1]` rows of `source` from row `spans[k, 0]`, relative to `boxes[k]`.
    """
    out = np.empty((len(scene) + _count_rows(spans), scene.shape[1]), np.float32)
    return out[: _paste(*flat(scene), as_rows(scene), as_rows(source), spans, boxes, as_rows(out))]


@short_kernel
def _count_rows(spans: np.ndarray) -> int:
    total = 0
    for k in range(len(spans)):
        total += spans[k, 1]
    return total


@kernel
def _paste(
    values: np.ndarray,
    columns: Columns,
    scene: np.ndarray,
    source: np.ndarray,
    spans: np.ndarray,
    boxes: np.ndarray,
    out: np.ndarray,
) -> int:
    count = np.uint64(0)
    for k in range(len(boxes)):
        x, y, z = boxes[k, 0], boxes[k, 1], boxes[k, 2]
        rows = source[spans[k, 0] : spans[k, 0] + spans[k, 1]]
        for i in range(len(rows)):
            out[count] = rows[i]
            out[count].x, out[count].y, out[count].z = rows[i].x + x, rows[i].y + y, rows[i].z + z
            count += np.uint64(1)
    keep = np.ones(len(scene), np.bool_)
    for first in range(0, len(boxes), GROUP):
        for index in members(values, columns, boxes[first : first + GROUP])[0]:
            keep[index] = False
    return int(np.int64(count)) + copy_kept(scene, keep, out[count:])

"""Matching detections to labelled objects, by KITTI's rules.

Only pairs that overlap are kept: object g's are `pair_starts[g]` to `pair_starts[g + 1]`, with
their detections in file order. So no loop here needs to know of frames.
"""

import math

import numpy as np

from pointdata.ops.geometry import (
    IOU_3D,
    IOU_BEV,
    footprint_table,
    heights,
    pair_measure,
    stored_footprint,
)
from pointdata.ops.jit import kernel, scalar

ABSENT, COUNTED, IGNORED = -1, 0, 1
IMAGE, BEV, VOLUME = range(3)  # the rows of the overlaps


@scalar
def _area(box: np.ndarray) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@scalar
def _shared(a: np.ndarray, b: np.ndarray) -> float:
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return width * height if width > 0 and height > 0 else 0.0


@kernel
def overlapping_pairs(
    truth: tuple[np.ndarray, np.ndarray, np.ndarray],
    found: tuple[np.ndarray, np.ndarray, np.ndarray],
    is_dont_care: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each side is its frames' starts, its 3D boxes and its 2D boxes.

    Gives the pair starts; the pairs' detections; their (pairs, 3) IoUs; and for each detection,
    the greatest share of its 2D box that one DontCare region covers.
    """
    (starts, boxes, outlines), (found_starts, found_boxes, found_outlines) = truth, found
    shapes, found_shapes = footprint_table(boxes), footprint_table(found_boxes)
    pair_starts, covered = np.zeros(len(boxes) + 1, np.int64), np.zeros(len(found_boxes))
    detections, overlaps = np.empty(0, np.int64), np.empty((0, 3))
    for is_filling in (False, True):  # the first pass only counts
        count = 0
        for frame in range(len(starts) - 1):
            for g in range(starts[frame], starts[frame + 1]):
                shape, vertical = stored_footprint(shapes, g), heights(boxes[g])
                for d in range(found_starts[frame], found_starts[frame + 1]):
                    shared, other = (
                        _shared(outlines[g], found_outlines[d]),
                        stored_footprint(found_shapes, d),
                    )
                    if is_dont_care[g]:
                        covered[d] = max(
                            covered[d], shared / _area(found_outlines[d]) if shared else 0.0
                        )
                        continue
                    bev = pair_measure(IOU_BEV, shape, other, vertical, heights(found_boxes[d]))
                    if (shared or bev) and is_filling:
                        union = _area(outlines[g]) + _area(found_outlines[d]) - shared
                        detections[count], overlaps[count, BEV] = d, bev
                        overlaps[count, IMAGE] = shared / union if shared else 0.0
                        overlaps[count, VOLUME] = pair_measure(
                            IOU_3D, shape, other, vertical, heights(found_boxes[d])
                        )
                    count += shared > 0 or bev > 0
                pair_starts[g + 1] = count
        if not is_filling:
            detections, overlaps = np.empty(count, np.int64), np.empty((count, 3))
    return pair_starts, detections, overlaps, covered


@kernel
def eligible_pairs(
    pair_starts: np.ndarray,
    detections: np.ndarray,
    overlaps: np.ndarray,
    states: tuple[np.ndarray, np.ndarray],
    least: float,
) -> tuple[np.ndarray, np.ndarray]:
    """(K, 2) objects and detections, not absent, that overlap by over `least`; and by how much."""
    pairs, values, count = np.empty((len(detections), 2), np.int64), np.empty(len(detections)), 0
    for g in range(len(pair_starts) - 1):
        for p in range(pair_starts[g], pair_starts[g + 1] if states[0][g] != ABSENT else 0):
            if overlaps[p] > least and states[1][detections[p]] != ABSENT:
                pairs[count, 0], pairs[count, 1], values[count] = g, detections[p], overlaps[p]
                count += 1
    return pairs[:count], values[:count]


@kernel
def matched_scores(
    pairs: np.ndarray, states: tuple[np.ndarray, np.ndarray], scores: np.ndarray
) -> np.ndarray:
    """Each object in turn takes its best-scored free detection. Gives the counted scores."""
    is_used, matched = np.zeros(len(scores), np.bool_), np.empty(len(pairs))
    count, best = 0, -1
    for p in range(len(pairs)):
        g, d = pairs[p, 0], pairs[p, 1]
        if not is_used[d] and (best < 0 or scores[d] > scores[best]):
            best = d
        if best >= 0 and (p + 1 == len(pairs) or pairs[p + 1, 0] != g):
            is_used[best], matched[count] = True, scores[best]
            count += states[0][g] == COUNTED and states[1][best] == COUNTED
            best = -1
    return matched[:count]


@kernel
def tally(
    pairs: np.ndarray,
    overlaps: np.ndarray,
    states: tuple[np.ndarray, np.ndarray],
    scores: np.ndarray,
    is_liable: np.ndarray,
    angles: tuple[np.ndarray, np.ndarray],
    thresholds: np.ndarray,
) -> np.ndarray:
    """At each score threshold: the true positives, their summed likeness of angle, and how many
    detections were taken that would otherwise be false positives (`is_liable`).

    Each object takes its free counted detection of the greatest overlap, or else its first free
    ignored one.
    """
    totals, used_at = np.zeros((3, len(thresholds)), np.float64), np.full(len(scores), -1, np.int64)
    likeness = np.empty(len(pairs))
    for p in range(len(pairs)):
        likeness[p] = (1 + math.cos(angles[0][pairs[p, 0]] - angles[1][pairs[p, 1]])) / 2
    for t in range(len(thresholds)):
        best, best_overlap = -1, -1.0
        for p in range(len(pairs)):
            g, d = pairs[p, 0], pairs[p, 1]
            overlap = overlaps[p] if states[1][d] == COUNTED else 0.0
            if used_at[d] != t and scores[d] >= thresholds[t] and overlap > best_overlap:
                best, best_overlap = p, overlap
            if best >= 0 and (p + 1 == len(pairs) or pairs[p + 1, 0] != g):
                d = pairs[best, 1]
                used_at[d] = t
                totals[2, t] += is_liable[d]
                if states[0][g] == COUNTED and states[1][d] == COUNTED:
                    totals[0, t] += 1
                    totals[1, t] += likeness[best]
                best, best_overlap = -1, -1.0
    return totals

"""Noticing labels whose boxes would hold far more points under another convention."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any

import numpy as np

from pointdata.converters.raw_tree import Job, RawTree, Reading, spread
from pointdata.errors import DataError
from pointdata.formats.label_convention import ORIGINS, UNITS, LabelConvention
from pointdata.ops.ground import is_above_ground
from pointdata.ops.layout import flat
from pointdata.ops.membership import count_points_in

_FRAMES, _BOXES_A_FRAME, _POINTS_A_FRAME = 24, 16, 30_000
_THICKEST = 25  # metres
_SEEN = 8  # points with which a box is evidence
_PRICE_OF_A_CHANGE = 0.03  # of the score, so that the simplest explanation wins
_MEANINGS = {
    "box_origin": "the position is the box's {}",
    "size_order": "the sizes are in the order {}",
    "label_axes": "the axes are swapped or mirrored ({})",
    "label_units": "the labels' units are {}",
    "negate_yaw": "the yaw has the opposite sign",
    "yaw_degrees": "the yaw is in another unit (degrees or radians)",
    "yaw_offset": "the yaw starts {:g} degrees off",
}


class _Evidence:
    """Some frames' boxes, and those of their points that are not ground: a box that has sunk
    into the road would otherwise hold the most."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._frames = []
        for reading in readings:
            objects, points = reading.frame.objects, reading.points
            if (
                reading.labels
                and objects
                and objects.solid_rows
                and points is not None
                and len(points)
            ):
                rows = spread(objects.solid_rows, _BOXES_A_FRAME)
                points = np.ascontiguousarray(points[:: len(points) // (4 * _POINTS_A_FRAME) + 1])
                corners = np.array([[-120, -120], [120, 120]], np.float32)
                points = points[is_above_ground(*flat(points), corners)]
                points = np.ascontiguousarray(points[:: len(points) // _POINTS_A_FRAME + 1])
                self._frames.append((reading.labels.select(rows), reading.place, points))

    def __bool__(self) -> bool:
        return bool(self._frames)

    def counts(self, conventions: Sequence[LabelConvention]) -> np.ndarray:
        """(conventions, boxes): the points in each box under each."""
        counts = []
        for labels, place, points in self._frames:
            boxes = labels.boxes_under(conventions, *place).reshape(len(conventions), -1, 7)
            by_box = np.ascontiguousarray(boxes.swapaxes(0, 1)).reshape(-1, 7)  # near ones together
            counts.append(count_points_in(*flat(points), by_box).reshape(-1, len(conventions)).T)
        return np.hstack(counts)

    def sizes(self, convention: LabelConvention) -> np.ndarray:
        return np.vstack(
            [labels.boxes_under([convention], *place)[:, 3:6] for labels, place, _ in self._frames]
        )


def _scores(counts: np.ndarray) -> np.ndarray:
    """The mean share that boxes hold of the most that each ever holds."""
    most = counts.max(axis=0)
    return (counts / np.maximum(most, 1))[:, most >= _SEEN].sum(axis=1) / max(
        (most >= _SEEN).sum(), 1
    )


def _placements(evidence: _Evidence, used: LabelConvention) -> list[LabelConvention]:
    """`used`, and if its boxes mostly miss, the axes and units under which they mostly do not."""
    if (evidence.counts([used]) >= _SEEN).mean() >= 0.5:
        return [used]
    orders = product(permutations("xyz"), product(("", "-"), repeat=3))
    others = [
        replace(used, label_axes=",".join(map(str.__add__, signs, axes))) for axes, signs in orders
    ]
    others += [replace(used, label_units=units) for units in UNITS]
    held = (evidence.counts(others) >= _SEEN).mean(axis=1)
    return list(
        dict.fromkeys(
            [used, *(others[i] for i in np.argsort(-held, kind="stable")[:2] if held[i] > 0.4)]
        )
    )


def better_convention(
    readings: Sequence[Reading], used: LabelConvention
) -> tuple[LabelConvention, str] | None:
    """The convention, and in words the evidence for it."""
    if not (evidence := _Evidence(readings)):
        return None
    shapes = product(ORIGINS, map("".join, permutations("lwh")), (False, True), (False, True))
    names = ("box_origin", "size_order", "negate_yaw", "yaw_degrees")
    changes: list[dict[str, Any]] = [dict(zip(names, values, strict=True)) for values in shapes]
    tried = [
        replace(placed, **change) for placed in _placements(evidence, used) for change in changes
    ]
    counts = evidence.counts(tried)
    prices = [_PRICE_OF_A_CHANGE * len(other.changes(used)) for other in tried]
    scores, own = _scores(counts), tried.index(used)
    best = int(np.argmax(scores - prices))
    before, after = counts[own], counts[best]
    wins, losses = (after > 1.15 * before + 3).sum(), (before > 1.15 * after + 3).sum()
    # Among a few loosely drawn boxes, some convention always gains a little by chance.
    is_clear = scores[best] > 1.5 * scores[own] and wins >= 3
    is_common = scores[best] > 1.1 * scores[own] and wins >= max(4, 0.2 * len(before))
    if (
        not (is_clear or is_common)
        or wins < 3 + 4 * losses
        or scores[best] < 0.85
        or (after > 0).mean() < 0.5
    ):
        return None
    proof = (
        f"{wins} of {len(before)} sampled boxes gain points and {losses} lose, "
        f"{after.sum()} against {before.sum()} in all"
    )
    return _long_side_first(tried[best], evidence), proof


def _long_side_first(found: LabelConvention, evidence: _Evidence) -> LabelConvention:
    """A quarter turn and a swap of length and width hold the same points. Things go lengthwise."""
    length, width, _ = evidence.sizes(found).T
    if (width > 1.5 * length).sum() <= (length > 1.5 * width).sum():
        return found
    swapped = found.size_order.translate(str.maketrans("lw", "wl"))
    return replace(found, size_order=swapped, yaw_offset=(found.yaw_offset - 90 + 180) % 360 - 180)


def convention_fault(tree: RawTree, jobs: Sequence[Job]) -> DataError | None:
    readings = [tree.read(job) for job in spread([job for job in jobs if job.is_labelled], _FRAMES)]
    sizes = [o.boxes[o.solid_rows, 3:6].min(axis=1) for r in readings if (o := r.frame.objects)]
    if len(thinnest := np.concatenate([np.zeros(0), *sizes])) and np.median(thinnest) > _THICKEST:
        doubt = f"most boxes are over {_THICKEST} m thick. Give --units if these are no metres"
        if not better_convention(readings, tree.convention):
            return DataError.at(
                tree.root / tree.labelled.labels.name, f"{doubt}, or --trust-labels."
            )
    if (verdict := better_convention(readings, tree.convention)) is None:
        return None
    found, proof = verdict
    meaning = " and ".join(
        _MEANINGS[key].format(v) for key, v in found.changes(tree.convention).items()
    )
    options = found.options(tree.stated_convention)
    remedy = f"Use {options}" if options else "Leave out the options for labels"
    if found.yaw_offset != tree.convention.yaw_offset:
        remedy += " (or the opposite offset: points do not tell front from back)"
    return DataError.at(
        tree.root / tree.labelled.labels.name,
        f"boxes hold far more points if {meaning}: {proof}. "
        f"{remedy}, or --trust-labels to keep them as they are.",
    )

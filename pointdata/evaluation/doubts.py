"""Reasons not to take a score at face value."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from pointdata.evaluation.annotations import Annotations
from pointdata.evaluation.protocols import POINTS, Kitti, Protocol, States
from pointdata.formats import kitti_labels
from pointdata.ops.matching import COUNTED

_SIZES = ("length", "width", "height")


def about_results(found: Annotations, classes: Sequence[str]) -> Iterator[str]:
    scored = {name.casefold() for name in (*classes, "DontCare")}
    if others := [name for name in found.classes if name.casefold() not in scored]:
        yield f"The results also have {', '.join(others)}, which is not scored."
    if len(found.names) > 1 and not np.ptp(found.column(kitti_labels.SCORE)):
        yield "All detections have the same score, or none. The curves need one for each."


def about_class(
    name: str, truth: Annotations, found: Annotations, protocol: Protocol, levels: dict[str, States]
) -> Iterator[str]:
    is_own, is_found = truth.are(name), found.are(name)
    is_official = isinstance(protocol, Kitti) and name in (
        *kitti_labels.CLASSES[:4],
        "Person_sitting",
    )
    if name.casefold() not in protocol.stated and not is_official:
        yield f"{name} has no IoU threshold of its own, and gets {protocol.threshold(name)}."
    if not is_own.any():
        yield f"{name} is unknown to the labels, and scores 0. They have {truth.classes}."
        return
    if not is_found.any():
        yield f"There is no detection of {name}."
    elif order := _other_order(truth.boxes[is_own, 3:6], found.boxes[is_found, 3:6]):
        yield f"The sizes of {name} look permuted: length, width, height fit the labels' {order}."
    if isinstance(protocol, Kitti):
        yield from _about_levels(name, truth.outlines[is_own], is_found.sum(), levels)


def _about_levels(
    name: str, outlines: np.ndarray, found: int, levels: dict[str, States]
) -> Iterator[str]:
    remedy = "For data without 2D boxes, use the protocol 'lidar'."
    if (outlines[:, 3] - outlines[:, 1] <= kitti_labels.LEVELS[-1][0]).all():
        yield f"All {len(outlines)} objects of {name} were ignored for their 2D height. {remedy}"
        return
    if found and not (levels["hard"][1] == COUNTED).any():
        yield f"All {found} detections of {name} were ignored for their 2D height. {remedy}"
    counts = {level: int((states[0] == COUNTED).sum()) for level, states in levels.items()}
    if few := [f"{count} {level}" for level, count in counts.items() if count < POINTS]:
        yield (
            f"{name} has too few objects ({', '.join(few)}): with under {POINTS}, KITTI's protocol "
            "keeps even perfect detections below 100. The protocol 'lidar' does not."
        )


def _other_order(labelled: np.ndarray, found: np.ndarray) -> str | None:
    own, other = (np.log(np.maximum(np.median(sizes, axis=0), 1e-3)) for sizes in (labelled, found))
    misfits = {order: abs(other - own[list(order)]).sum() for order in permutations(range(3))}
    best = min(misfits, key=misfits.__getitem__)
    is_clear = misfits[0, 1, 2] > max(0.4, 3 * misfits[best])
    return ", ".join(_SIZES[axis] for axis in best) if is_clear else None

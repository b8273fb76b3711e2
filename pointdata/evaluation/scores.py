"""Precision-recall curves, and the averages of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pointdata.errors import ConfigError
from pointdata.evaluation import doubts
from pointdata.evaluation.annotations import Annotations
from pointdata.evaluation.protocols import POINTS, Protocol, States, protocol_named
from pointdata.formats.kitti_labels import ALPHA, CLASSES, SCORE
from pointdata.ops import matching
from pointdata.structures.frame import DONT_CARE

_ROWS = {"2D": matching.IMAGE, "BEV": matching.BEV, "3D": matching.VOLUME}
SAMPLINGS = {"AP11": slice(0, None, 4), "AP40": slice(1, None)}


class Case(NamedTuple):
    name: str
    overlaps: str  # "strict", "loose", or "" where there is one set
    kind: str  # "2D", "BEV", "3D" or "AOS"
    level: str


@dataclass
class Scores:
    """`curves` hold the precision at 41 recalls. Read `notes` before the figures."""

    curves: dict[Case, np.ndarray] = field(default_factory=dict)
    thresholds: dict[Case, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def average(self, case: Case, sampling: str) -> float:
        return 100 * float(self.curves[case][SAMPLINGS[sampling]].mean())

    def flat(self) -> dict[str, float]:
        """Under mmdet3d 1.x's keys. `Overall` is the mean of two or more classes, when strict."""
        figures: dict[str, float] = {}
        overall: dict[str, list[float]] = {}
        for case, sampling in ((case, sampling) for case in self.curves for sampling in SAMPLINGS):
            middle, value = f"{case.kind}_{sampling}_{case.level}", self.average(case, sampling)
            figures["_".join(filter(None, (case.name, middle, case.overlaps)))] = round(value, 4)
            if case.overlaps != "loose":
                overall.setdefault(f"Overall_{middle}", []).append(value)
        if len({case.name for case in self.curves}) > 1:
            figures |= {key: round(sum(values) / len(values), 4) for key, values in overall.items()}
        return figures

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows. Each cell has the levels' figures side by side."""
        levels = list(dict.fromkeys(case.level for case in self.curves))
        rows: dict[tuple, list[str]] = {}
        for case in self.curves:
            cells = [
                " ".join(
                    f"{self.average(own, sampling):6.2f}" if own in self.curves else "     -"
                    for own in (case._replace(level=level) for level in levels)
                )
                for sampling in ("AP40", "AP11")
            ]
            threshold = f"{self.thresholds[case]:g}"
            rows[case.name, case.kind, threshold] = [case.name, case.kind, threshold, *cells]
        return [
            "class",
            "kind",
            "IoU",
            *(f"{s}\n{' '.join(levels)}" for s in ("AP40", "AP11")),
        ], list(rows.values())


def evaluate(
    truth: Annotations,
    found: Annotations,
    classes: Sequence[str] | None = None,
    protocol: str = "kitti",
    iou_thresholds: Mapping[str, float] | None = None,
    distance_bands: Sequence[float] | None = None,
) -> Scores:
    """Score the detections `found` against the labels of the same frames. Inputs stay as they are.

    By default the classes are those detected or given a threshold. See docs/evaluation.md.
    """
    rules = protocol_named(protocol, iou_thresholds, distance_bands)
    if len(truth.starts) != len(found.starts):
        raise ConfigError(
            f"{len(truth.starts) - 1} frames have labels, and {len(found.starts) - 1} results."
        )
    if not np.isfinite(found.values).all():
        raise ConfigError("A detection holds a NaN or an infinity.")
    spellings = {
        name.casefold(): name
        for name in (*(CLASSES if protocol == "kitti" else ()), *truth.classes)
    }
    if classes is None:
        names = (*found.classes, *(rules.stated.keys() & spellings.keys()))
        classes = sorted({spellings.get(name.casefold(), name) for name in names} - {DONT_CARE})
    if not classes:
        raise ConfigError(
            "The results hold no detection, so there is no class to score. Name the classes."
        )
    if unknown := rules.stated.keys() - {*spellings, *map(str.casefold, classes)}:
        raise ConfigError(f"There is an IoU threshold for {min(unknown)}, which is no class here.")
    scores, matcher = (
        Scores(notes=list(doubts.about_results(found, classes))),
        _Matcher(truth, found, rules),
    )
    left_out = [
        n for n in truth.classes if n.casefold() not in map(str.casefold, (*classes, DONT_CARE))
    ]
    if left_out and protocol != "kitti":
        scores.notes.append(f"The labels also have {', '.join(left_out)}, which is not scored.")
    for name in classes:
        levels = dict(rules.levels(name, truth, found))
        scores.notes += doubts.about_class(name, truth, found, rules, levels)
        for overlaps, by_kind in rules.overlaps(name).items():
            for (kind, least), (level, states) in (
                (k, s) for k in by_kind.items() for s in levels.items()
            ):
                precision, orientation = matcher.curves(kind, least, states)
                curves = {kind: precision} | (
                    {"AOS": orientation} if kind == "2D" and matcher.has_angles else {}
                )
                for shown, curve in curves.items():
                    case = Case(name, overlaps, shown, level)
                    scores.curves[case], scores.thresholds[case] = curve, least
    return scores


class _Matcher:
    def __init__(self, truth: Annotations, found: Annotations, rules: Protocol) -> None:
        own, other = ((np.asarray(s.starts, np.int64), s.boxes, s.outlines) for s in (truth, found))
        *self._pairs, overlaps, self._covered = matching.overlapping_pairs(
            own, other, truth.are(DONT_CARE)
        )
        self._overlaps = np.ascontiguousarray(overlaps.T)
        self._scores, self._rules = found.column(SCORE), rules
        self._angles = truth.column(ALPHA), found.column(ALPHA)
        self.has_angles = all((angles != -10).any() for angles in self._angles)

    def curves(self, kind: str, least: float, states: States) -> np.ndarray:
        """The precision, and the same weighted by the likeness of angles, at each recall."""
        starts, detections = self._pairs
        pairs, overlaps = matching.eligible_pairs(
            starts, detections, self._overlaps[_ROWS[kind]], states, float(least)
        )
        matched = np.sort(matching.matched_scores(pairs, states, self._scores))[::-1]
        curves = np.zeros((2, POINTS))
        if len(matched):
            thresholds = self._rules.score_thresholds(
                matched, int((states[0] == matching.COUNTED).sum())
            )
            is_liable = (states[1] == matching.COUNTED) & (
                (self._covered <= least) | (kind != "2D")
            )
            totals = matching.tally(
                pairs, overlaps, states, self._scores, is_liable, self._angles, thresholds
            )
            liable = np.sort(self._scores[is_liable])
            false = len(liable) - liable.searchsorted(thresholds) - totals[2]
            curves[:, : len(thresholds)] = totals[:2] / np.maximum(totals[0] + false, 1)
        return np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]

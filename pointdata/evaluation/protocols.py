"""Who counts, by how much boxes must overlap, and where the curve is sampled."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from pointdata.errors import ConfigError
from pointdata.evaluation.annotations import Annotations
from pointdata.formats import kitti_labels
from pointdata.ops.matching import ABSENT, COUNTED, IGNORED

POINTS = 41  # of recall, from 0 to 1
States = tuple[np.ndarray, np.ndarray]  # of the labelled objects, and of the detections

_LARGE = ("car", "van", "truck", "tram", "bus")
_NEIGHBOURS = {"car": "Van", "pedestrian": "Person_sitting"}


def _states(is_counted: np.ndarray, is_ignored: np.ndarray) -> np.ndarray:
    return np.where(is_counted, COUNTED, np.where(is_ignored, IGNORED, ABSENT)).astype(np.int8)


class Protocol:
    kinds: tuple[str, ...]

    def __init__(self, iou_thresholds: Mapping[str, float] | None) -> None:
        self.stated = {name.casefold(): value for name, value in (iou_thresholds or {}).items()}
        if not all(
            isinstance(value, int | float) and 0 <= value < 1 for value in self.stated.values()
        ):
            raise ConfigError(f"IoU thresholds lie from 0 to below 1, unlike {iou_thresholds}.")

    def threshold(self, name: str) -> float:
        return self.stated.get(name.casefold(), 0.7 if name.casefold() in _LARGE else 0.5)

    def overlaps(self, name: str) -> dict[str, dict[str, float]]:
        """For each set of thresholds, by its name in the keys: the IoU to exceed for each kind."""
        return {"": dict.fromkeys(self.kinds, self.threshold(name))}

    def levels(
        self, name: str, truth: Annotations, found: Annotations
    ) -> Iterator[tuple[str, States]]:
        raise NotImplementedError

    def score_thresholds(self, scores: np.ndarray, count: int) -> np.ndarray:
        """From the matched scores, highest first, and the number of objects that count."""
        raise NotImplementedError


class Kitti(Protocol):
    """The official one."""

    kinds = ("2D", "BEV", "3D")

    def overlaps(self, name: str) -> dict[str, dict[str, float]]:
        strict = self.threshold(name)
        loose = {0.7: 0.5, 0.5: 0.25}.get(strict, strict)
        return {
            "strict": dict.fromkeys(self.kinds, strict),
            "loose": {"2D": strict, "BEV": loose, "3D": loose},
        }

    def levels(
        self, name: str, truth: Annotations, found: Annotations
    ) -> Iterator[tuple[str, States]]:
        is_own, is_found = truth.are(name), found.are(name)
        is_related = is_own | truth.are(_NEIGHBOURS.get(name.casefold(), name))
        height, found_height = (
            side.outlines[:, 3] - side.outlines[:, 1] for side in (truth, found)
        )
        occluded, truncated = (
            truth.column(kitti_labels.OCCLUDED),
            truth.column(kitti_labels.TRUNCATED),
        )
        for level, limits in zip(("easy", "moderate", "hard"), kitti_labels.LEVELS, strict=True):
            meets = (height > limits[0]) & (occluded <= limits[1]) & (truncated <= limits[2])
            is_small = abs(found_height) < limits[0]  # ignored, whatever its class
            yield (
                level,
                (_states(is_own & meets, is_related), _states(is_found & ~is_small, is_small)),
            )

    def score_thresholds(self, scores: np.ndarray, count: int) -> np.ndarray:
        """For each recall in turn, the next score that is not followed by one nearer to it."""
        here, following = (
            np.arange(1, len(scores) + 1) / count,
            np.arange(2, len(scores) + 2) / count,
        )
        chosen: list[int] = []
        start, recall = 0, 0.0
        while start < len(scores) and len(chosen) < POINTS:
            window = slice(start, start + count // (POINTS - 1) + 3)
            is_nearest = following[window] - recall >= recall - here[window]
            start = start + int(is_nearest.argmax()) if is_nearest.any() else len(scores) - 1
            chosen.append(start)
            start, recall = start + 1, recall + 1 / (POINTS - 1)
        return scores[chosen]


class Lidar(Protocol):
    """For data with no camera: bands of distance for difficulty, and no cap on small sets."""

    kinds = ("BEV", "3D")

    def __init__(
        self, iou_thresholds: Mapping[str, float] | None, edges: Sequence[float] | None
    ) -> None:
        super().__init__(iou_thresholds)
        bounds = sorted({0, *((30, 50) if edges is None else edges), math.inf})
        if not all(edge >= 0 for edge in bounds):
            raise ConfigError(f"Distance bands are cut at so many metres, not at {edges}.")
        self.bands = {"all": (0.0, math.inf)}
        for low, high in pairwise(bounds) if len(bounds) > 2 else ():
            self.bands[f"{low:g}-{high:g}m" if high < math.inf else f"{low:g}m+"] = low, high

    def levels(
        self, name: str, truth: Annotations, found: Annotations
    ) -> Iterator[tuple[str, States]]:
        sides = [
            (side.are(name), np.hypot(side.boxes[:, 0], side.boxes[:, 1]))
            for side in (truth, found)
        ]
        for band, (low, high) in self.bands.items():
            first, second = (_states(own & (far >= low) & (far < high), own) for own, far in sides)
            if band == "all" or (first == COUNTED).any():
                yield band, (first, second)

    def score_thresholds(self, scores: np.ndarray, count: int) -> np.ndarray:
        """For each recall, the score at which it is first reached."""
        needed = np.maximum(-(-np.arange(POINTS) * count // (POINTS - 1)), 1)
        return scores[needed[needed <= len(scores)] - 1]


def protocol_named(
    name: str, iou_thresholds: Mapping[str, float] | None, distance_bands: Sequence[float] | None
) -> Protocol:
    if name == "lidar":
        return Lidar(iou_thresholds, distance_bands)
    if name != "kitti" or distance_bands is not None:
        raise ConfigError("The protocol is 'kitti', or 'lidar', which alone has distance bands.")
    return Kitti(iou_thresholds)

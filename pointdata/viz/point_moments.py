"""The mean and the deviation of each column of a dataset's points."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pointdata.datasets import build_dataset
from pointdata.datasets.base import parts_of
from pointdata.errors import ConfigError
from pointdata.parallel import Progress
from pointdata.randomness import Draw
from pointdata.registry import TRANSFORMS
from pointdata.transforms import LoadPoints, PointsRangeFilter
from pointdata.transforms.sample import final_points


def unaugmented(settings: Any) -> list[Any]:
    """The datasets within a config, with only the steps that read and crop points."""

    def trimmed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(trimmed, value))
        if not isinstance(value, Mapping):
            return value
        own = {
            key: trimmed(item) if key.startswith("dataset") else item for key, item in value.items()
        }
        if own.get("pipeline"):
            kinds = (
                TRANSFORMS.resolve(step["type"]) if isinstance(step, Mapping) else type(step)
                for step in own["pipeline"]
            )
            own["pipeline"] = [
                s for s, kind in zip(own["pipeline"], kinds, strict=True) if _reads_or_crops(kind)
            ]
        return own

    return [
        part for part in parts_of(build_dataset(trimmed(settings))) if hasattr(part, "pipeline")
    ]


def _reads_or_crops(kind: Any) -> bool:
    return kind is PointsRangeFilter or kind is LoadPoints or kind.__name__.startswith("LoadPoints")


def _clouds(datasets: list[Any]) -> Iterator[np.ndarray]:
    for dataset in map(copy.copy, datasets):
        dataset.filter_empty_gt = False  # each frame once
        for index in range(len(dataset)):
            yield final_points(dataset[Draw.of(index, (0, 0, index))]).array


def point_moments(datasets: list[Any], progress: Progress) -> tuple[int, np.ndarray, np.ndarray]:
    """The points' number, mean and deviation. Sums are taken about the first point."""
    count, sums, squares, origin = 0, 0.0, 0.0, None
    for done, points in enumerate(_clouds(datasets), 1):
        if len(points):
            origin = points[0].astype(np.float64) if origin is None else origin
            offsets = np.ascontiguousarray(points.T, np.float64) - origin[:, None]
            count, sums, squares = (
                count + len(points),
                sums + offsets.sum(axis=1),
                squares + np.square(offsets).sum(axis=1),
            )
        progress(done, sum(map(len, datasets)))
    if origin is None:
        raise ConfigError("The training split has no point.")
    return (
        count,
        origin + sums / count,
        np.sqrt(np.maximum(squares / count - (sums / count) ** 2, 0)),
    )

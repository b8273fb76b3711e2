"""Keeping what a pipeline's first, deterministic steps make of each scan."""

import hashlib
import pickle
from contextlib import suppress

import numpy as np

from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath
from pointdata.stores import FolderStore
from pointdata.structures import LiDARPoints
from pointdata.transforms.base import Transform
from pointdata.transforms.compose import Compose
from pointdata.transforms.filters import PointsRangeFilter
from pointdata.transforms.load_annotations import LoadAnnotations3D
from pointdata.transforms.load_points import LoadPoints, scan_of
from pointdata.transforms.sample import Sample, store_of

FORMAT_VERSION = 1  # raised when a cached step comes to give other points
_HEADER = 48  # bytes: a digest of the key, then the points' shape as two int64


class CachedPoints(Transform):
    """An entry is named by the steps and the scan's path, and holds for one state of the scan."""

    def __init__(self, transforms: Compose, folder: FilePath) -> None:
        self.transforms = transforms
        self._cache = FolderStore(folder)
        settings = [
            (type(s).__name__, {k: np.asarray(v).tolist() for k, v in vars(s).items()})
            for s in transforms.transforms
        ]
        self._steps = repr((FORMAT_VERSION, settings))

    def __call__(self, sample: Sample) -> Sample:
        path, record = scan_of(sample)
        name = hashlib.blake2b(f"{self._steps}{path}".encode(), digest_size=20).hexdigest()
        state = store_of(sample).fingerprint(path), record
        key = hashlib.blake2b(pickle.dumps(state), digest_size=32).digest()
        with suppress(DataError, ValueError):  # missing or cut short
            entry = self._cache.read(f"{self._cache.root}/{name}")
            if entry[:32].tobytes() == key:
                points = entry[_HEADER:].view("<f4").reshape(entry[32:_HEADER].view("<i8"))
                sample.update(
                    points=LiDARPoints.wrap(points), points_loader=self.transforms.transforms[0]
                )
                return sample
        points = self.transforms(sample)["points"].array
        self._cache.write(name, key + np.array(points.shape, "<i8").tobytes() + points.tobytes())
        return sample


def with_cache(pipeline: Compose, folder: FilePath | None) -> Compose:
    """Cached are `LoadPoints` and the range filters that follow it, up to the first other step.
    `LoadAnnotations3D` touches no point, and is stepped over."""
    if folder is None:
        return pipeline
    steps = list(pipeline.transforms)
    if not steps or type(steps[0]) is not LoadPoints:
        raise ConfigError("cache_dir needs a pipeline that starts with LoadPoints.")
    end = 1
    while end < len(steps) and type(steps[end]) in (PointsRangeFilter, LoadAnnotations3D):
        end += 1
    passed = [step for step in steps[:end] if type(step) is LoadAnnotations3D]
    cached = Compose(step for step in steps[:end] if step not in passed)
    return Compose([CachedPoints(cached, folder), *passed, *steps[end:]])

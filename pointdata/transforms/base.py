"""What every transform is."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from pointdata.transforms.sample import Sample, rng_of

Parameters = TypeVar("Parameters")


@dataclass(frozen=True)
class Source:
    """What a dataset tells its transforms when it is built."""

    name: str
    classes: tuple[str, ...]
    point_widths: frozenset[int]
    frames_without_plane: int


class Transform:
    """One step. It changes the sample in place and returns it, and keeps no state of its own."""

    def __call__(self, sample: Sample) -> Any:
        raise NotImplementedError

    def check(self, source: Source) -> None:
        """Raise `ConfigError` if this step cannot work on that dataset."""

    def __repr__(self) -> str:
        settings = (f"{key}={value!r}" for key, value in vars(self).items() if key[0] != "_")
        return f"{type(self).__name__}({', '.join(settings)})"


class RandomTransform(Transform, Generic[Parameters]):
    """Draws its parameters from the sample's generator, then applies and records them."""

    def __call__(self, sample: Sample) -> Sample:
        self.apply(sample, self.draw(sample, rng_of(sample)))
        return sample

    def draw(self, sample: Sample, rng: np.random.Generator) -> Parameters:
        raise NotImplementedError

    def apply(self, sample: Sample, parameters: Parameters) -> None:
        raise NotImplementedError

"""Adding earlier sweeps to a key frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.ops.sweeps import LAG_COLUMN, merge_sweeps
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import RandomTransform
from pointdata.transforms.load_points import LoadPoints, read_points
from pointdata.transforms.sample import Sample, points_of

_RAW = LoadPoints()


@TRANSFORMS.register_module()
class LoadPointsFromMultiSweeps(RandomTransform[Sequence[int]]):
    """Appends up to `sweeps_num` sweeps, moved into the key frame. Column 4 becomes the time lag.

    Of more than that, test mode takes the newest, and training a random choice.
    pad_empty_sweeps: a frame with none gets copies of itself.
    remove_close: drop the sweeps' points within a metre of the sensor along x and y.
    """

    def __init__(
        self,
        sweeps_num: int = 10,
        load_dim: int = 5,
        use_dim: int | Sequence[int] = (0, 1, 2, 4),
        pad_empty_sweeps: bool = False,
        remove_close: bool = False,
        test_mode: bool = False,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        self.sweeps_num = arguments.whole_number("sweeps_num", sweeps_num)
        self.load_dim = arguments.whole_number("load_dim", load_dim, LAG_COLUMN + 1)
        self._columns = LoadPoints(load_dim=load_dim, use_dim=use_dim)  # also for pasted objects
        self.pad_empty_sweeps, self.remove_close, self.test_mode = (
            pad_empty_sweeps,
            remove_close,
            test_mode,
        )

    def draw(self, sample: Sample, rng: np.random.Generator) -> Sequence[int]:
        if "sweeps" not in sample:
            raise ConfigError("the dataset has no sweeps.")
        count = len(sample["sweeps"].files)
        if count <= self.sweeps_num or self.test_mode or sample.get("test_mode"):
            return range(min(count, self.sweeps_num))
        return rng.permutation(count)[: self.sweeps_num].tolist()

    def apply(self, sample: Sample, chosen: Sequence[int]) -> None:
        points, (paths, matrices, lags) = points_of(sample), sample["sweeps"]
        is_raw = sample.get("points_loader", _RAW).keeps_as_is(self.load_dim)
        if points.points_dim != self.load_dim or not is_raw or sample.get("motions"):
            raise ConfigError(
                f"it must follow a LoadPoints that keeps all {self.load_dim} columns as they are."
            )
        sweeps = [
            (read_points(sample, paths[i], self.load_dim), matrices[i], lags.item(i))
            for i in chosen
        ]
        padding = self.sweeps_num * self.pad_empty_sweeps
        points.array = merge_sweeps(
            points.array, sweeps, self._columns.use_dim or (), self.remove_close, padding
        )
        sample.update(points_loader=self._columns, sweep_choices=chosen)

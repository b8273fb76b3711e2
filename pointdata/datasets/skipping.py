"""Keeping count of the frames whose scans turn out damaged."""

import warnings
from typing import Any

import numpy as np
import torch

from pointdata.errors import DataError
from pointdata.transforms.sample import Sample


class SkippedFrames:
    def __init__(self, frames: int) -> None:
        self._flags = torch.zeros(frames, dtype=torch.bool).share_memory_()  # with the workers

    def positions(self) -> np.ndarray:
        return np.flatnonzero(self._flags.numpy())

    def has_all(self, positions: Any) -> bool:
        return bool(self._flags.numpy()[positions].all())

    def take(self, position: int, sample: Sample, fault: DataError) -> bool:
        """Only a fault in the frame's own scans is taken: any other would recur in every frame."""
        own = {sample["pts_filename"], *(sample["sweeps"].files if "sweeps" in sample else ())}
        if not any(path in own for path, _, _ in fault.places):
            return False
        if not self._flags[position]:
            self._flags[position] = True
            count = f"{len(self.positions())} of {len(self._flags)}"
            warnings.warn(f"Skipped {count} frames so far. {fault}", stacklevel=2)
        return True

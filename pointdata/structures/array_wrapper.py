"""What points and boxes share: rows of float32 in NumPy, shown to plugins as a tensor."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from pointdata.ops.motion import FLIPS, Motion, rotation_matrix, similarity

if TYPE_CHECKING:
    import torch

Self = TypeVar("Self", bound="ArrayWrapper")


def as_tensor(array: Any) -> torch.Tensor:
    """A tensor on the same memory."""
    import torch  # here, because the converter uses this package without torch

    return torch.from_numpy(array)


class ArrayWrapper:
    """`array` is a C-contiguous (N, C) float32 array, and `tensor` is the same memory."""

    MIN_COLUMNS: ClassVar[int]
    array: np.ndarray

    @classmethod
    def wrap(cls: type[Self], array: np.ndarray) -> Self:
        """Take over an array that is already as `array` must be, with no check and no copy."""
        wrapper = cls.__new__(cls)
        wrapper.array = array
        return wrapper

    @classmethod
    def cat(cls: type[Self], parts: Sequence[Self]) -> Self:
        return parts[0]._holding(np.concatenate([part.array for part in parts]))

    def _checked(self, rows: Any, columns_if_empty: int) -> np.ndarray:
        array = np.require(np.asarray(rows), np.float32, ["C", "W"])
        if array.size == 0 and array.ndim < 2:
            array = array.reshape(0, columns_if_empty)
        if array.ndim != 2 or array.shape[1] < self.MIN_COLUMNS:
            raise ValueError(
                f"{type(self).__name__} needs the shape (N, {self.MIN_COLUMNS} or more), "
                f"not {array.shape}."
            )
        return array

    def _holding(self: Self, rows: Any) -> Self:
        other = copy.copy(self)
        other.tensor = rows
        return other

    @property
    def tensor(self) -> torch.Tensor:
        return as_tensor(self.array)

    @tensor.setter
    def tensor(self, rows: Any) -> None:
        self.array = self._checked(rows, self.array.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def device(self) -> torch.device:
        return self.tensor.device

    def numpy(self) -> np.ndarray:
        return self.array

    def clone(self: Self) -> Self:
        return self._holding(self.array.copy())

    def cpu(self: Self) -> Self:
        return self

    detach = cpu

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.array.astype(dtype or np.float32, copy=bool(copy))

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[torch.Tensor]:
        return iter(self.tensor)

    def __getitem__(self: Self, item: Any) -> Self:
        """A copy of the chosen rows, and of the same class even for one."""
        if hasattr(item, "numpy"):  # NumPy would take a tensor of one element for an integer
            item = item.numpy()
        return self._holding(np.array(self.array[item], ndmin=2))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(\n{self.array})"

    def move(self, motion: Motion) -> None:
        raise NotImplementedError

    def translate(self, shift: Any) -> None:
        """Shift by one vector, or by one for each row."""
        self.array[:, :3] += np.asarray(shift, np.float32)

    def scale(self, factor: float) -> None:
        self.move(similarity(scale=factor))

    def _flip(self, direction: str) -> None:
        if direction not in FLIPS:
            raise ValueError(f"A flip is 'horizontal' or 'vertical', not {direction!r}.")
        self.move(FLIPS[direction])

    def _rotate(self, rotation: Any) -> torch.Tensor:
        """Turn about z by an angle, or by a matrix that row vectors are multiplied with."""
        given = np.asarray(rotation, np.float64)
        angle = given.item() if given.size == 1 else np.arctan2(given[0, 1], given[0, 0])
        matrix = rotation_matrix(angle)
        if given.size != 1 and not np.allclose(given, matrix, atol=1e-5):
            raise ValueError("Only turns about the z axis keep boxes upright.")
        self.move(similarity(angle))
        return as_tensor(matrix)

    @staticmethod
    def _within(positions: np.ndarray, bounds: Sequence[float]) -> torch.Tensor:
        low, high = np.asarray(bounds, np.float32).reshape(2, -1)
        return as_tensor(((positions > low) & (positions < high)).all(axis=1))

    def in_range_bev(self, bounds: Sequence[float]) -> torch.Tensor:
        """Whether x and y are strictly within (x min, y min, x max, y max)."""
        return self._within(self.array[:, :2], bounds)

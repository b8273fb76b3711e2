"""A value together with the way to batch it."""

from typing import Any, NoReturn


class DataContainer:
    """mmcv's `DataContainer`: tells `collate` what to do with `data`.

    With `stack`, tensors are padded at the end of their last `pad_dims` axes with
    `padding_value`, and stacked. Otherwise they are listed. `cpu_only` data is listed too, and
    is not meant for the GPU.
    """

    __slots__ = ("_cpu_only", "_data", "_pad_dims", "_padding_value", "_stack")

    def __init__(
        self,
        data: Any,
        stack: bool = False,
        padding_value: float = 0,
        cpu_only: bool = False,
        pad_dims: int | None = 2,
    ) -> None:
        if pad_dims not in (None, 1, 2, 3):
            raise ValueError(f"pad_dims must be None, 1, 2 or 3, not {pad_dims!r}.")
        self._data = data
        self._stack = stack
        self._padding_value = padding_value
        self._cpu_only = cpu_only
        self._pad_dims = pad_dims

    @property
    def data(self) -> Any:
        return self._data

    @property
    def stack(self) -> bool:
        return self._stack

    @property
    def padding_value(self) -> float:
        return self._padding_value

    @property
    def cpu_only(self) -> bool:
        return self._cpu_only

    @property
    def pad_dims(self) -> int | None:
        return self._pad_dims

    @property
    def datatype(self) -> Any:
        """A tensor's type name, such as "torch.FloatTensor"; otherwise the data's class."""
        return self._data.type() if hasattr(self._data, "is_cuda") else type(self._data)

    def size(self, *axis: int) -> Any:
        return self._data.size(*axis)

    def dim(self) -> int:
        return self._data.dim()

    def holding(self, data: Any) -> "DataContainer":
        """A container with the same settings around other data."""
        return DataContainer(data, self._stack, self._padding_value, self._cpu_only, self._pad_dims)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, item: Any) -> NoReturn:
        raise TypeError(
            "A DataContainer cannot be indexed. Use pointdata.unwrap(batch, device) to get "
            "plain tensors, or .data for what it holds (.data[0] after collate)."
        )

    def __repr__(self) -> str:
        return f"DataContainer({self._data!r})"

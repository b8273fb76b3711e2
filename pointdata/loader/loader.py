"""Batches from a dataset."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch.utils.data import BatchSampler

from pointdata.arguments import whole_number
from pointdata.datasets import build_dataset
from pointdata.loader.batching import collate
from pointdata.loader.sampler import EpochSampler
from pointdata.parallel import ordered_map
from pointdata.registry import construct


class DataLoader:
    """Each pass over it is an epoch, made by `num_workers` threads."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        shuffle: bool | None = None,
        drop_last: bool = False,
        seed: int = 0,
    ) -> None:
        self.dataset = build_dataset(dataset)
        self.num_workers = whole_number("num_workers", num_workers)
        if shuffle is None:
            shuffle = not getattr(self.dataset, "test_mode", False)
        self.sampler = EpochSampler(self.dataset, shuffle, seed)
        self._batches = BatchSampler(
            self.sampler, whole_number("batch_size", batch_size, 1), drop_last
        )

    def set_epoch(self, epoch: int) -> None:
        self.sampler.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self._batches)

    def _make(self, indices: list[int]) -> Any:
        return collate([self.dataset[index] for index in indices])

    def __iter__(self) -> Iterator[Any]:
        if self.num_workers:
            return ordered_map(self._make, self._batches, self.num_workers, ahead=2)
        return map(self._make, self._batches)


def build_dataloader(source: Any, **settings: Any) -> DataLoader:
    """A loader from a config's `train_dataloader`, or from a dataset. `settings` win."""
    config = source if isinstance(source, Mapping) and "dataset" in source else {"dataset": source}
    return construct(DataLoader, {**config, **settings})

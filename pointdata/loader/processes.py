"""Making batches in worker processes, through torch's `DataLoader`."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import torch
import torch.utils.data

from pointdata.loader.packing import Packer, unpack

Job = list[int]


class _Work(torch.utils.data.Dataset):
    def __init__(self, make: Callable[[Job], Any], packer: Packer) -> None:
        self._make, self._packer = make, packer

    def __getitem__(self, job: Job) -> Any:
        return self._packer.pack(self._make(job))


class _Jobs:
    """A sampler whose content is replaced for each epoch."""

    current: Iterable[Job] = ()

    def __iter__(self) -> Iterator[Job]:
        return iter(self.current)


def _as_is(packed: Any) -> Any:
    return packed


class ProcessPool:
    """With `persistent`, the processes outlive an epoch that was read to its end."""

    def __init__(
        self, make: Callable[[Job], Any], workers: int, ahead: int, persistent: bool, context: Any
    ) -> None:
        self._jobs = _Jobs()
        self._persistent = persistent
        self._buffers = workers * (ahead + 2)
        self._iterator: Any = None
        # torch gives a worker its next job just before it hands us the oldest batch.
        self._loader = torch.utils.data.DataLoader(
            _Work(make, Packer(ahead + 1, workers)),
            batch_size=None,
            sampler=self._jobs,
            num_workers=workers,
            collate_fn=_as_is,
            prefetch_factor=ahead,
            persistent_workers=persistent,
            multiprocessing_context=context,
            generator=torch.Generator(),  # or it would draw from the trainer's
        )

    def run(self, jobs: Iterable[Job], count: int) -> Generator[Any, None, None]:
        self._jobs.current = jobs
        recent: deque[Any] = deque(maxlen=self._buffers)  # torch maps a living buffer only once
        is_complete = False
        try:
            self._iterator = iter(self._loader)
            for number, packed in enumerate(self._iterator, 1):
                recent.append(packed)
                is_complete = number == count
                yield unpack(packed)
        finally:
            if not (is_complete and self._persistent):
                self.close()

    def close(self) -> None:
        if self._iterator is not None:
            self._iterator._shutdown_workers()  # torch has no public way but garbage collection
        self._iterator = self._loader._iterator = None

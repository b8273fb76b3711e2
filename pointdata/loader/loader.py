"""Batches from a dataset."""

import multiprocessing
import weakref
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice, starmap
from typing import Any

import torch

from pointdata.arguments import flag, whole_number
from pointdata.datasets import build_dataset
from pointdata.datasets.base import Dataset, fetch, is_test_mode, parts_of, steps_of
from pointdata.errors import ConfigError, PipelineError, suggestion
from pointdata.loader.batching import collate
from pointdata.loader.dense import collate_dense
from pointdata.loader.orders import choose_sampler
from pointdata.loader.processes import Job, ProcessPool
from pointdata.loader.turns import in_turns
from pointdata.loader.upload import Uploader, pinned
from pointdata.ops.devices import cuda_device, is_cpu
from pointdata.parallel import ordered_map, usable_cores
from pointdata.randomness import generator, seeded_globals
from pointdata.transforms.compose import is_thread_safe

Collate = Callable[[list[Any]], Any]

COLLATES: dict[str, Collate] = {
    "collate": collate,
    "pseudo_collate": collate,
    "collate_dense": collate_dense,
}


@dataclass
class BatchMaker:
    dataset: Any
    collate_fn: Collate

    def samples(self, job: Job) -> tuple[Job, list[Any]]:
        try:
            return job, [fetch(self.dataset, index) for index in job]
        except StopIteration as error:  # it would pass for the end of the epoch
            raise PipelineError(f"The dataset raised StopIteration on one of {job}.") from error

    def collate(self, job: Any, samples: list[Any]) -> Any:
        if is_thread_safe(self.collate_fn):
            return self.collate_fn(samples)
        with seeded_globals(generator("collate", *job[0].key)):
            return self.collate_fn(samples)

    def __call__(self, job: Job) -> Any:
        is_direct = self.collate_fn is collate and hasattr(self.dataset, "whole_batch")
        return (is_direct and self.dataset.whole_batch(job)) or self.collate(*self.samples(job))


class DataLoader:
    """Each pass over it is an epoch. docs/loader.md has the arguments."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        shuffle: bool | None = None,
        shuffle_window: int | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        drop_last: bool = False,
        seed: int = 0,
        collate_fn: Collate | str | Mapping[str, Any] | None = None,
        worker_type: str | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        multiprocessing_context: Any = None,
        pin_memory: bool = False,
        device: Any = "cpu",
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self.batch_size = whole_number("batch_size", batch_size, 1)
        self.num_workers = whole_number("num_workers", num_workers)
        self.prefetch_factor = whole_number("prefetch_factor", prefetch_factor or 2, 1)
        self.drop_last = flag("drop_last", drop_last)
        self.collate_fn = _collate_named(collate_fn or collate)
        self._uploader = None if is_cpu(device) else Uploader(cuda_device(device))
        self._pins = pin_memory and self._uploader is None and torch.cuda.is_available()
        self.dataset = build_dataset(dataset)
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ConfigError(
                "a batch_sampler makes the batches, so leave out batch_size and drop_last."
            )
        self.sampler = choose_sampler(
            self.dataset,
            shuffle,
            shuffle_window,
            sampler,
            batch_sampler,
            seed=seed,
            rank=rank,
            world_size=world_size,
        )
        if drop_last and is_test_mode(self.dataset):
            raise ConfigError("drop_last would hide frames from the evaluation. Leave it out.")
        if self.sampler.is_training and not len(self):
            raise ConfigError(
                f"{len(self.dataset)} samples make no batch of {batch_size} for each of "
                f"{self.sampler.world_size} ranks with drop_last={drop_last}."
            )
        if worker_type not in (None, "thread", "process"):
            raise ConfigError(f"worker_type is 'thread' or 'process', not {worker_type!r}.")
        if worker_type == "thread" and multiprocessing_context:
            raise ConfigError("multiprocessing_context is for processes, not for threads.")
        needs_processes = multiprocessing_context or not is_thread_safe(self.dataset)
        self.worker_type = worker_type or ("process" if needs_processes else "thread")
        self._make = BatchMaker(self.dataset, self.collate_fn)
        self._pool = None
        if self.num_workers and self.worker_type == "process":
            if _start_method(multiprocessing_context) == "fork":
                _prepare_fork(self.dataset)
            self._pool = ProcessPool(
                self._make,
                num_workers,
                self.prefetch_factor,
                persistent_workers,
                multiprocessing_context,
            )
        self._running: Callable[[], Generator[Any, None, bool] | None] = lambda: None

    def __len__(self) -> int:
        return self._batch_count(len(self.sampler))

    def _batch_count(self, samples: int) -> int:
        return samples // self.batch_size if self.drop_last else -(-samples // self.batch_size)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. Without it, passes count up from 0."""
        self.sampler.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was handed out, as a few plain values."""
        return self.sampler.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass start at that place, with the seed that it was saved with."""
        self._end_pass()
        self.sampler.load_state_dict(state)

    def close(self) -> None:
        """End all workers. The next pass starts new ones."""
        self._end_pass()
        if self._pool is not None:
            self._pool.close()

    def _end_pass(self) -> None:
        if (running := self._running()) is not None:
            running.close()

    def __iter__(self) -> Iterator[Any]:
        self._end_pass()
        batches = self._epoch()
        self._running = weakref.ref(batches)  # weak, so that `break` ends it
        return _to_its_end(batches)

    def _epoch(self) -> Generator[Any, None, bool]:
        sampler = self.sampler
        draws = sampler.start_pass()
        epoch, done, count = sampler.epoch, sampler.done, self._batch_count(sampler.remaining())
        jobs: Any = (sampler.samples_of(list(islice(draws, self.batch_size))) for _ in range(count))
        made = self._batches(jobs, count)
        batches = made if self._uploader is None else self._uploader.deliver(made)
        if self._pins:
            batches = ordered_map(
                partial(pinned, device=cuda_device("cuda")), made, workers=1, ahead=1
            )
        with closing(made), closing(batches):
            for number, batch in enumerate(batches, 1):
                given = number * self.batch_size * sampler.world_size
                sampler.advance(epoch, done + given, number == count)
                yield batch
        return True

    def _batches(self, jobs: Iterator[Job], count: int) -> Generator[Any, None, None]:
        threads = min(self.num_workers, max(usable_cores(), 2))  # more only fight for the GIL
        if self._pool is not None:
            yield from self._pool.run(jobs, count)
        elif not threads:
            yield from map(self._make, jobs)
        elif is_thread_safe(self.collate_fn):
            yield from ordered_map(in_turns(self._make), jobs, threads, self.prefetch_factor)
        else:  # a user's collate may use the global generators, so it runs in the caller's thread
            with closing(
                ordered_map(in_turns(self._make.samples), jobs, threads, self.prefetch_factor)
            ) as made:
                yield from starmap(self._make.collate, made)


def _to_its_end(epoch: Generator[Any, None, bool]) -> Iterator[Any]:
    if not (yield from epoch):
        raise PipelineError("This pass was cut off: the loader was closed, or began another.")


def _start_method(context: Any) -> str:
    if context is None:  # a plain get_start_method() would settle it for the whole program
        chosen = multiprocessing.get_start_method(allow_none=True)
        return chosen or multiprocessing.get_all_start_methods()[0]
    return context if isinstance(context, str) else context.get_start_method()


def _prepare_fork(dataset: Any) -> None:
    if any(getattr(step, "uses_cuda", False) for step in steps_of(dataset)):
        raise ConfigError(
            "the pipeline uses CUDA, which forked workers cannot. Use worker_type='thread' or "
            "multiprocessing_context='spawn', or give db_sampler device='cpu'."
        )
    for part in parts_of(dataset):
        if isinstance(part, Dataset):
            part.warm_up()


def _collate_named(setting: Any) -> Collate:
    if callable(setting):
        return setting
    options = dict(setting) if isinstance(setting, Mapping) else {"type": setting}
    name = options.pop("type", None)
    if name not in COLLATES:
        raise ConfigError(f"there is no collate_fn {name!r}. {suggestion(str(name), COLLATES)}")
    if not options:
        return COLLATES[name]
    bound: Any = partial(COLLATES[name], **options)
    bound.thread_safe = True
    return bound

"""Measuring where a loader's time goes."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from pointdata.datasets.base import pipelines_of
from pointdata.loader.building import build_dataloader
from pointdata.loader.loader import DataLoader
from pointdata.transforms.cache import CachedPoints
from pointdata.transforms.compose import Step, is_thread_safe, step_name
from pointdata.transforms.load_points import LoadPoints


@dataclass
class StepTimes:
    """Seconds for each sample, on one thread."""

    steps: dict[str, float]
    reading: float
    total: float


@dataclass
class Throughput:
    workers: int
    worker_type: str
    samples_per_second: float
    wait: float  # seconds that the caller waits for each batch


class _Timed:
    def __init__(self, step: Step, name: str, seconds: dict[str, float]) -> None:
        self.step, self.name, self.seconds = step, name, seconds
        self.thread_safe, self.__name__ = is_thread_safe(step), step_name(step)

    def __call__(self, sample: Any) -> Any:
        start = time.perf_counter()
        result = self.step(sample)
        self.seconds[self.name] += time.perf_counter() - start
        return result


def _consume(
    loader: DataLoader, seconds: float, step_seconds: float
) -> tuple[int, int, float, float]:
    """Samples and batches taken, the time that took, and the part of it spent waiting."""
    sizes = [loader.batch_size] * len(loader)
    sizes[-1] = min(sizes[-1], len(loader.sampler) - sum(sizes[:-1]))
    stream = chain.from_iterable(zip(sizes, loader, strict=False) for _ in repeat(None))
    next(stream)  # starts the workers
    samples = batches = 0
    waited, start = 0.0, time.perf_counter()
    while not batches or time.perf_counter() - start < seconds:
        asked = time.perf_counter()
        samples += next(stream)[0]
        waited += time.perf_counter() - asked
        batches += 1
        if step_seconds:
            time.sleep(step_seconds)
    elapsed = time.perf_counter() - start
    loader.close()
    return samples, batches, elapsed, waited


def time_steps(config: Mapping[str, Any], seconds: float) -> StepTimes:
    loader = build_dataloader(config, num_workers=0)
    _consume(loader, seconds / 4, 0)  # compiles the kernels
    spent: dict[str, float] = defaultdict(float)
    readers = set()
    originals = {pipeline: pipeline.transforms for pipeline in pipelines_of(loader.dataset)}
    for pipeline, steps in originals.items():
        names = [f"{number}. {step_name(step)}" for number, step in enumerate(steps, 1)]
        readers |= {
            name
            for name, step in zip(names, steps, strict=True)
            if isinstance(step, LoadPoints | CachedPoints)
        }
        pipeline.transforms = [_Timed(*pair, spent) for pair in zip(steps, names, strict=True)]
    try:
        start = time.perf_counter()
        samples = _consume(loader, seconds, 0)[0] + min(loader.batch_size, len(loader.sampler))
        total = time.perf_counter() - start
    finally:
        for pipeline, steps in originals.items():
            pipeline.transforms = steps
    each = {name: value / samples for name, value in spent.items()}
    return StepTimes(each, sum(each[name] for name in readers), total / samples)


def time_workers(
    config: Mapping[str, Any], workers: int, seconds: float, step_seconds: float = 0
) -> Throughput:
    """`step_seconds` is a pause after each batch, which stands for a training step."""
    loader = build_dataloader(config, num_workers=workers)
    samples, batches, elapsed, waited = _consume(loader, seconds, step_seconds)
    return Throughput(
        workers, loader.worker_type if workers else "-", samples / elapsed, waited / batches
    )

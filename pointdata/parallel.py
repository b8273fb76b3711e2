"""Running jobs on threads, with the results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
_THREAD_NAME = "pointdata"

# Told how many of how many jobs are done.
Progress = Callable[[int, int], None]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None, ahead: int = 4
) -> Generator[Result, None, None]:
    """Each thread works at most `ahead` jobs in advance. Closing the generator ends them."""
    workers = workers or usable_cores()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers, _THREAD_NAME)
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # The garbage collector may close the generator in a worker, which cannot wait for itself.
        is_worker = threading.current_thread().name.startswith(_THREAD_NAME)
        pool.shutdown(wait=not is_worker, cancel_futures=True)

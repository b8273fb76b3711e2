"""Threads take turns while samples are light."""

import threading
import time
from collections.abc import Callable, Sized
from typing import Any

# Seconds. A quicker sample is mostly Python, and two threads that pass the GIL back and forth
# make it up to half as slow again.
_LIGHT = 0.4e-3
_PATIENCE = 0.01  # seconds behind that pace, from which the threads work side by side


def in_turns(make: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`make`, for one epoch. What it gives does not change, only how many threads run it."""
    lock, behind = threading.Lock(), 0.0

    def take_turn(job: Sized) -> Any:
        nonlocal behind
        allowed = _LIGHT * len(job)
        if behind < _PATIENCE and lock.acquire(timeout=allowed + _PATIENCE):
            try:
                if behind < _PATIENCE:
                    start, batch = time.perf_counter(), make(job)
                    behind = max(behind + time.perf_counter() - start - allowed, 0)
                    return batch
            finally:
                lock.release()
        return make(job)

    return take_turn

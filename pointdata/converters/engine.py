"""Where the work on frames and shards runs: on this machine's threads, or on a Ray cluster."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any

from pointdata.errors import ConfigError, PipelineError
from pointdata.extras import require
from pointdata.parallel import ordered_map

_RETRIES = 10  # of a task whose worker dies. A task that runs twice writes the same bytes
_loaded: dict[Any, Callable] = {}  # in a Ray worker: the latest work, which is costly to unpickle


@dataclass
class Engine:
    name: str = "local"
    address: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.name not in ("local", "ray"):
            raise ConfigError(f"--engine is local or ray, not {self.name!r}.")
        if self.address and self.name != "ray":
            raise ConfigError("--address needs --engine ray.")

    def map(self, work: Callable[[Any], Any], jobs: Iterable[Any]) -> Generator[Any, None, None]:
        """The results in order. Closing the generator waits for the jobs that have begun."""
        if self.name == "local":
            return ordered_map(work, jobs, self.workers)
        return self._on_ray(work, jobs)

    def _on_ray(self, work: Callable, jobs: Iterable[Any]) -> Generator[Any, None, None]:
        from pointdata.converters.ray_cluster import connected  # slow to import

        pending: deque[Any] = deque()
        with connected(self.address) as ray:
            try:
                shared, task = [ray.put(work)], ray.remote(max_retries=_RETRIES)(_run)
                most = self.workers or 3 * int(ray.cluster_resources().get("CPU", 1))
                for job in jobs:
                    pending.append(task.remote(shared, os.getcwd(), job))
                    if len(pending) >= most:
                        yield pickle.loads(ray.get(pending.popleft()))
                while pending:
                    yield pickle.loads(ray.get(pending.popleft()))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
            except ray.exceptions.RayError as error:
                raise PipelineError(f"Ray failed: {error}. Run the command again.") from error
            finally:
                if pending:
                    ray.wait(list(pending), num_returns=len(pending), timeout=60)


def _run(shared: list[Any], folder: str, job: Any) -> bytes:
    """Pickled, since Ray would hand over arrays as views of memory that it later reuses."""
    os.chdir(folder)  # paths are as the user typed them
    if shared[0] not in _loaded:
        _loaded.clear()
        _loaded[shared[0]] = require("ray", "ray").get(shared[0])
    return pickle.dumps(_loaded[shared[0]](job), 4)

"""The hidden folder in which a run builds its files, and from which a killed run goes on."""

import filecmp
import os
import stat
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pointdata.converters.engine import Engine
from pointdata.converters.journal import Files, Journal, pickled, unpickled
from pointdata.errors import DataError, PipelineError
from pointdata.stores.commit import OWN, discard, is_sealed, make_subfolder, seal

_job = threading.local()  # `files`: those of the job that this thread is running


class Staging:
    """Enter it under a lock. What a run that was cut off has left is taken over.

    published: the folder of an earlier run's outputs. Those that would not change are kept.
    journal: the name under which the journal is published with them, if it is.
    """

    def __init__(
        self, folder: Path, published: Path | None = None, journal: str | None = None
    ) -> None:
        self.folder, self._published = folder, published
        self._journal = journal or f"{OWN}/journal"
        self.files: dict[str, bool] = {}  # true for those that are here, false for the kept
        self._made: set[str] = set()
        self._is_published: dict[str, bool] = {}  # by subfolder

    def __enter__(self) -> "Staging":
        self._is_taken_over = is_sealed(self.folder)
        if not self._is_taken_over:
            discard(self.folder)
            seal(self.folder)
        return self

    def __exit__(self, kind: type | None, *_: Any) -> None:
        """Work is kept after Ctrl-C or the loss of a cluster. Other errors free its room."""
        if not self._is_taken_over and kind not in (KeyboardInterrupt, PipelineError):
            discard(self.folder)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "files": {}}

    def path(self, name: str) -> str:
        """Where to write the file with this relative name. Any thread may call it."""
        subfolder = name.rpartition("/")[0]
        if subfolder not in self._made:
            make_subfolder(self.folder, subfolder)
            self._made.add(subfolder)
        getattr(_job, "files", self.files)[name] = True
        return f"{self.folder}/{name}"

    def write(self, name: str, data: Any) -> None:
        if self._is_unchanged(name, data):
            getattr(_job, "files", self.files)[name] = False
        else:
            with open(self.path(name), "wb") as file:
                file.write(data)

    def keep_if_unchanged(self, name: str) -> None:
        """As `write` does, for a file that was written through `path`."""
        here, there = self.folder / name, Path(f"{self._published}/{name}")
        if there.is_file() and not there.is_symlink() and filecmp.cmp(here, there, shallow=False):
            here.unlink()
            self.files[name] = False

    def _is_unchanged(self, name: str, data: Any) -> bool:
        subfolder = name.rpartition("/")[0]
        if subfolder not in self._is_published:
            is_there = self._published is not None and (self._published / subfolder).is_dir()
            self._is_published[subfolder] = is_there
        if self._is_published[subfolder]:
            with suppress(OSError):
                status = os.lstat(path := f"{self._published}/{name}")
                if stat.S_ISREG(status.st_mode) and status.st_size == memoryview(data).nbytes:
                    with open(path, "rb", buffering=0) as file:
                        return file.read() == bytes(data)
        return False

    def remove_leftovers(self) -> None:
        """Of the run that was cut off: what is no output of this one."""
        if self._is_taken_over:
            for folder, _, names in os.walk(self.folder, topdown=False, followlinks=True):
                inner = Path(folder).relative_to(self.folder)
                for name in ((inner / name).as_posix() for name in names if inner.name != OWN):
                    if not self.files.get(name) and name != self._journal:
                        os.unlink(f"{self.folder}/{name}")
                if not os.listdir(folder):
                    os.rmdir(os.path.realpath(folder))
                    Path(folder).unlink(missing_ok=True)  # the link, if it was on another disk

    def map(
        self, work: Callable[[Any], Any], jobs: Sequence[Any], keys: Sequence[str], engine: Engine
    ) -> Generator[Any, None, None]:
        """Each job's result in order, or the `DataError` that it raised.

        `work` writes through `path` and `write`. A job is not run if a journal has its key, and
        its files are as it left them. Without `keys`, and after a fault, nothing is recorded.
        """
        with ExitStack() as stack:
            journals = [stack.enter_context(closing(Journal(self.folder / self._journal, True)))]
            if self._published is not None and (self._published / self._journal).is_file():
                earlier = Journal(self._published / self._journal, is_writable=False)
                journals.append(stack.enter_context(closing(earlier)))
            found = [self._find(key, journals) for key in keys] or [None] * len(jobs)
            left = [job for job, journal in zip(jobs, found, strict=True) if journal is None]
            size = min(32, len(left) // 64 + 1)
            batches = (left[start : start + size] for start in range(0, len(left), size))
            fresh = chain.from_iterable(
                stack.enter_context(closing(engine.map(partial(self._run, work), batches)))
            )
            is_recording = bool(keys)
            for number, journal in enumerate(found):
                if journal is None:
                    result, places, files = next(fresh)
                    self.files.update(places)
                    is_recording &= not isinstance(result, DataError)
                    data = pickled(result) if is_recording else b""
                else:
                    data, files = journal.pickled_result(keys[number]), journal.files(keys[number])
                    result = unpickled(data)
                if is_recording and journal is not journals[0]:
                    journals[0].append(keys[number], files, data)
                yield result

    def _run(self, work: Callable, batch: Sequence[Any]) -> list[tuple[Any, dict, Files]]:
        outcomes = []
        for job in batch:
            places = _job.files = {}
            try:
                result = work(job)
            except DataError as fault:
                result = fault.with_traceback(None)  # which would hold the scan
            finally:
                del _job.files
            statuses = ((name, self._status(name, is_here)) for name, is_here in places.items())
            files = {name: [status.st_size, status.st_mtime_ns] for name, status in statuses}
            outcomes.append((result, places, files))
        return outcomes

    def _status(self, name: str, is_here: bool) -> os.stat_result:
        return os.lstat(f"{self.folder if is_here else self._published}/{name}")

    def _find(self, key: str, journals: list[Journal]) -> Journal | None:
        """The journal that has this job done. Its files are then counted as ours."""
        for journal in journals:
            if key in journal:
                files = journal.files(key)
                places = {n: self._place(n, own, journal.changed_ns) for n, own in files.items()}
                if None not in places.values():
                    self.files.update((name, bool(place)) for name, place in places.items())
                    return journal
        return None

    def _place(self, name: str, recorded: list[int], recorded_ns: int) -> bool | None:
        """Whether the file is here or published. None if it is in neither place as recorded."""
        for is_here in [True] * self._is_taken_over + [False] * (self._published is not None):
            with suppress(OSError):
                status = self._status(name, is_here)
                is_same = [status.st_size, status.st_mtime_ns] == recorded
                if is_same and status.st_ctime_ns <= recorded_ns:
                    return is_here
        return None

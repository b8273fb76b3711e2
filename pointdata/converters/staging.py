"""The hidden folder in which a run builds its files, and from which a killed run goes on."""

import hashlib
import os
import pickle
import shutil
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from pointdata.converters.engine import Engine
from pointdata.errors import ConfigError, DataError, PipelineError, PointdataError
from pointdata.formats.files import FilePath, fingerprint
from pointdata.formats.pickles import load_allowed
from pointdata.structures import Calibration, Frame, Objects

_OWN = ".progress"  # holds the run's key and its journals
_batch = threading.local()  # `files`: those that this thread's batch has written


def state_of(settings: Any, paths: Iterable[FilePath]) -> str:
    """A digest that changes with the settings, and whenever one of the files does."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in paths:
        try:
            digest.update(b"%d %d %d," % fingerprint(path))
        except DataError:
            digest.update(b",")
    return digest.hexdigest()


def run_key(settings: Any, inputs: Iterable[FilePath]) -> str:
    """Two runs with the same key write the same bytes. Our own code is among the inputs."""
    return state_of(
        (settings, state_of("", sorted(Path(__file__).parents[1].rglob("*.py")))), inputs
    )


@contextmanager
def locked(lock: Path, target: Path) -> Iterator[None]:
    """One run at a time writes `target`. The system frees the lock of a run that is killed."""
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        lock.touch()
        held = filelock.FileLock(lock, timeout=0).acquire()
    except filelock.Timeout:
        raise ConfigError(f"Another run is writing to {target}. Wait for it to end.") from None
    except OSError as error:
        raise ConfigError(
            f"Cannot write to {target} ({error.strerror}). Give another --out-dir."
        ) from None
    with held:
        try:
            yield
        except OSError as error:
            raise PointdataError(
                f"Writing to {target} failed ({error}). Mend that, and run the command again."
            ) from error
        finally:
            with suppress(OSError):
                lock.unlink()


class Staging:
    """Enter it under `locked`. What a run with the same `key` left is taken over.

    The folder is removed on leaving, except after Ctrl-C or the loss of a cluster.
    """

    def __init__(self, folder: Path, key: str | None) -> None:
        self.folder, self._key = folder, key
        self.files: set[str] = set()
        self._subfolders: set[str] = set()

    def __enter__(self) -> "Staging":
        mark = self.folder / _OWN / f"{self._key}"
        if self._key is None or not mark.exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            mark.parent.mkdir(parents=True)
            mark.touch()
        return self

    def __exit__(self, kind: type | None, *_: Any) -> None:
        if self._key is None or kind not in (KeyboardInterrupt, PipelineError):
            shutil.rmtree(self.folder, ignore_errors=True)

    def path(self, name: str) -> str:
        """Where to write the file with this relative name. Any thread may call it."""
        subfolder = name.rpartition("/")[0]
        if subfolder not in self._subfolders:
            os.makedirs(f"{self.folder}/{subfolder}", exist_ok=True)
            self._subfolders.add(subfolder)
        getattr(_batch, "files", self.files).add(name)
        return f"{self.folder}/{name}"

    def forget_progress(self) -> None:
        shutil.rmtree(self.folder / _OWN)

    def map(
        self, name: str, work: Callable[[Any], Any], jobs: Sequence[Any], engine: Engine
    ) -> Generator[Any, None, None]:
        """Each job's result, in order. `work` writes its files through `path`.

        Results go into the journal `name` batch by batch, and are read from there after a kill.
        """
        size = min(32, len(jobs) // 64 + 1)
        batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        with open(self.folder / _OWN / name, "a+b") as journal:
            done = 0
            for results, sizes in self._finished(journal):
                done += 1
                self.files.update(sizes)
                yield from results
            if done == len(batches):
                return
            with closing(engine.map(partial(self._run, work), batches[done:])) as fresh:
                for results, sizes in fresh:
                    pickle.dump((results, sizes), journal, 4)
                    journal.flush()
                    self.files.update(sizes)
                    yield from results

    def _run(self, work: Callable, batch: Sequence[Any]) -> tuple[list, dict[str, int]]:
        _batch.files = set()
        try:
            return list(map(work, batch)), self._sizes(_batch.files)
        finally:
            del _batch.files

    def _sizes(self, names: Iterable[str]) -> dict[str, int]:
        return {name: os.stat(f"{self.folder}/{name}").st_size for name in names}

    def _finished(self, journal: BinaryIO) -> Iterator[tuple[list, dict[str, int]]]:
        """Up to the first record that is cut short, holds a fault, or whose files are not whole."""
        end = journal.seek(0)
        while True:
            try:
                results, sizes = load_allowed(journal, Frame, Objects, Calibration)
                if self._sizes(sizes) != sizes:
                    break
            except Exception:  # half a pickle can raise nearly anything
                break
            end = journal.tell()
            yield results, sizes
        journal.truncate(end)
        journal.seek(end)

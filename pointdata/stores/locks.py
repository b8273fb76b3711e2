"""One process at a time writes a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pointdata.errors import ConfigError, PointdataError


class BusyError(ConfigError):
    """Another process holds the lock."""


@contextmanager
def locked(lock: Path, target: Path) -> Iterator[None]:
    """The system frees the lock of a process that is killed."""
    import filelock  # slow to import, and readers seldom need it

    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        lock.touch()
        held = filelock.FileLock(lock, timeout=0).acquire()
    except filelock.Timeout:
        raise BusyError(f"Another run is writing to {target}. Wait for it to end.") from None
    except OSError as error:
        raise ConfigError(
            f"Cannot write to {target} ({error.strerror}). Write to another folder."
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

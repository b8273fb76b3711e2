"""How a pack keeps its records."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

from pointdata.errors import ConfigError, suggestion

# Found without the registry, which would bring mmengine.
BUILT_IN = {"lmdb": "lmdb_backend:LMDBBackend", "hdf5": "hdf5_backend:HDF5Backend"}


class Backend:
    """Numbered records of bytes. An instance must survive pickling and forks, and serve threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def write(cls, folder: Path, records: Iterable[bytes], classes: Sequence[str]) -> None:
        """Put all the records into files directly in `folder`."""
        raise NotImplementedError

    def read(self, number: int) -> np.ndarray:
        """As uint8, which the caller may change."""
        raise NotImplementedError

    def shards(self, numbers: np.ndarray) -> np.ndarray:
        """For each record, a number that is the same for those that lie together on the disk."""
        return numbers // 256


class ShardedBackend(Backend):
    """One whose files are written apart, so that packing can resume and be spread over machines."""

    @classmethod
    def shard_bytes(cls, total: int) -> int:
        """How much of `total` goes into one shard."""
        raise NotImplementedError

    @classmethod
    def write_shard(
        cls,
        place: Callable[[str], str],
        number: int,
        records: Iterable[bytes],
        classes: Sequence[str],
    ) -> None:
        """`place` gives the path at which to write a file of some name."""
        raise NotImplementedError

    @classmethod
    def finish(cls, place: Callable[[str], str], shards: int) -> None:
        """Write what ties the shards together, if anything does."""


def backend_named(name: str) -> type[Backend]:
    if name in BUILT_IN:
        module, _, kind = BUILT_IN[name].partition(":")
        return getattr(import_module(f"pointdata.stores.{module}"), kind)
    registry = import_module("pointdata.registry")
    registry.load_plugins()
    if name not in registry.STORES.module_dict:
        hint = suggestion(name, registry.STORES.module_dict)
        raise ConfigError(f"There is no store named {name!r}. {hint}")
    return registry.STORES.module_dict[name]

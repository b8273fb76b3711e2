"""Records in HDF5 shards."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from pointdata.formats.files import check_identity, identity, read_bytes
from pointdata.formats.text import read_text
from pointdata.stores.backend import ShardedBackend
from pointdata.stores.hdf5_arrays import opened
from pointdata.stores.hdf5_writer import (
    OFFSETS,
    SHARD_LIST,
    shard_name,
    write_shard,
    write_shard_list,
)

_ARRAY = "records"


class HDF5Backend(ShardedBackend):
    """h5py says where each record lies, and a plain read fetches it: HDF5's own reads hold a
    global lock, and its handles do not survive a fork."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._paths = [str(folder / name) for name in read_text(folder / SHARD_LIST).split()]
        self._identities = list(map(identity, self._paths))
        places = [np.zeros((0, 3), np.int64)]
        for shard, path in enumerate(self._paths):
            with opened(path) as file:
                offsets = file[_ARRAY + OFFSETS][:] + (file[_ARRAY].id.get_offset() or 0)
            places.append(
                np.column_stack([np.full(len(offsets) - 1, shard), offsets[:-1], np.diff(offsets)])
            )
        self._places = np.vstack(places)

    @classmethod
    def shard_bytes(cls, total: int) -> int:
        return 30 << 20  # each is built in memory

    @classmethod
    def write_shard(
        cls,
        place: Callable[[str], str],
        number: int,
        records: Iterable[bytes],
        classes: Sequence[str],
    ) -> None:
        rows = [{_ARRAY: np.frombuffer(record, np.uint8)} for record in records]
        write_shard(place(shard_name(number)), rows, classes, ragged=[_ARRAY])

    @classmethod
    def finish(cls, place: Callable[[str], str], shards: int) -> None:
        write_shard_list(Path(place(SHARD_LIST)), shards)

    def read(self, number: int) -> np.ndarray:
        shard, start, size = self._places[number].tolist()
        data = read_bytes(self._paths[shard], start, size)
        check_identity(self._paths[shard], self._identities[shard])
        return data

    def shards(self, numbers: np.ndarray) -> np.ndarray:
        return self._places[numbers, 0]

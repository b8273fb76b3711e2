"""Records in HDF5 shards."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pointdata.formats.files import check_identity, identity, read_bytes
from pointdata.formats.text import read_text
from pointdata.stores.backend import Backend
from pointdata.stores.hdf5_arrays import opened
from pointdata.stores.hdf5_writer import OFFSETS, SHARD_LIST, HDF5Writer

_ARRAY = "records"


class HDF5Backend(Backend):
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
    def write(cls, folder: Path, records: Iterable[bytes], classes: Sequence[str]) -> None:
        with HDF5Writer(folder, classes, ragged=[_ARRAY], shard_bytes=30 << 20) as writer:
            for record in records:
                writer.append({_ARRAY: np.frombuffer(record, np.uint8)})

    def read(self, number: int) -> np.ndarray:
        shard, start, size = self._places[number].tolist()
        data = read_bytes(self._paths[shard], start, size)
        check_identity(self._paths[shard], self._identities[shard])
        return data

    def shards(self, numbers: np.ndarray) -> np.ndarray:
        return self._places[numbers, 0]

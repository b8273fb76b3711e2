"""Writing rows of arrays as HDF5 shards, with a list of them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import ConfigError
from pointdata.extras import require
from pointdata.formats.files import FilePath

FORMAT_VERSION = 1
SHARD_LIST = "shards.txt"
OFFSETS = "_offsets"  # after the name of a ragged array


def _own_copy(value: Any) -> np.ndarray:
    is_frozen = (
        isinstance(value, np.ndarray)
        and isinstance(value.base, bytes | memoryview)
        and not value.flags.writeable
    )
    return value if is_frozen else np.array(value)


class HDF5Writer:
    """Buffers rows, and writes a shard whenever they reach `shard_bytes`.

        with HDF5Writer("out", classes=["chair", "table"]) as writer:
            writer.append(data=points, label=1)

    A shard has an array for each name, with a row for each `append`, and the attributes
    `classes` and `format_version`. Arrays named in `ragged` may differ in length: they are
    joined, and NAME_offsets says where each starts. The list is written last, and not after an
    error. `compression` is h5py's, such as "gzip".
    """

    def __init__(
        self,
        folder: FilePath,
        classes: Sequence[str] = (),
        ragged: Collection[str] = (),
        shard_bytes: int = 64 << 20,
        compression: str | None = None,
    ) -> None:
        self._h5py = require("h5py", "hdf5")
        self.folder = Path(folder)
        if (self.folder / SHARD_LIST).exists() or any(self.folder.glob("shard_*.h5")):
            raise ConfigError(f"{folder} holds shards already. Remove them, or write elsewhere.")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._classes, self._ragged = list(classes), set(ragged)
        self._shard_bytes, self._compression = shard_bytes, compression
        self._layout: dict[str, tuple] | None = None
        self._rows: list[dict[str, np.ndarray]] = []
        self._buffered = 0
        self.shards: list[str] = []

    def append(self, row: Mapping[str, Any] | None = None, /, **arrays: Any) -> None:
        """The arrays are copied, so the caller may use them again."""
        own = {name: _own_copy(value) for name, value in {**(row or {}), **arrays}.items()}
        if texts := [name for name, array in own.items() if array.dtype.kind in "UO"]:
            raise ValueError(f"{texts[0]} is no array of numbers. Give text as fixed-length bytes.")
        layout = {n: (a.dtype, a.shape[n in self._ragged :]) for n, a in own.items()}
        self._layout = self._layout or layout
        if layout != self._layout:
            raise ValueError(
                f"This row is {layout}, and the first was {self._layout}. Is one `ragged`?"
            )
        self._rows.append(own)
        self._buffered += sum(array.nbytes + 200 for array in own.values())
        if self._buffered >= self._shard_bytes:
            self._flush()

    def _flush(self) -> None:
        self.shards.append(f"shard_{len(self.shards):05d}.h5")
        with self._h5py.File(self.folder / self.shards[-1], "w") as file:
            file.attrs["format_version"] = FORMAT_VERSION
            file.attrs["classes"] = np.array(self._classes, self._h5py.string_dtype())
            for name in self._rows[0]:
                parts = [row[name] for row in self._rows]
                if name in self._ragged:
                    file[name + OFFSETS] = np.cumsum([0, *map(len, parts)])
                joined = np.concatenate(parts) if name in self._ragged else np.stack(parts)
                file.create_dataset(
                    name, data=joined, compression=self._compression if joined.size else None
                )
        self._rows, self._buffered = [], 0

    def close(self) -> None:
        if self._rows:
            self._flush()
        (self.folder / SHARD_LIST).write_text("".join(f"{name}\n" for name in self.shards))

    def __enter__(self) -> "HDF5Writer":
        return self

    def __exit__(self, kind: type | None, *_: Any) -> None:
        if kind is None:
            self.close()

"""Writing rows of arrays as HDF5 shards, with a list of them."""

import io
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


def shard_name(number: int) -> str:
    return f"shard_{number:05d}.h5"


def write_shard(
    path: FilePath,
    rows: Sequence[Mapping[str, np.ndarray]],
    classes: Sequence[str],
    ragged: Collection[str],
    compression: str | None = None,
) -> None:
    h5py = require("h5py", "hdf5")
    image = io.BytesIO()  # HDF5 does not recover from a write that fails, as on a full disk
    with h5py.File(image, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["classes"] = np.array(classes, h5py.string_dtype())
        for name in rows[0]:
            parts = [row[name] for row in rows]
            if name in ragged:
                file[name + OFFSETS] = np.cumsum([0, *map(len, parts)])
            joined = np.concatenate(parts) if name in ragged else np.stack(parts)
            file.create_dataset(name, data=joined, compression=compression if joined.size else None)
    Path(path).write_bytes(image.getvalue())


def write_shard_list(path: Path, shards: int) -> None:
    path.write_text("".join(f"{shard_name(i)}\n" for i in range(shards)))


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
        require("h5py", "hdf5")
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
        own = {name: np.array(value) for name, value in {**(row or {}), **arrays}.items()}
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
        path = self.folder / shard_name(len(self.shards))
        write_shard(path, self._rows, self._classes, self._ragged, self._compression)
        self.shards.append(path.name)
        self._rows, self._buffered = [], 0

    def close(self) -> None:
        if self._rows:
            self._flush()
        write_shard_list(self.folder / SHARD_LIST, len(self.shards))

    def __enter__(self) -> "HDF5Writer":
        return self

    def __exit__(self, kind: type | None, *_: Any) -> None:
        if kind is None:
            self.close()

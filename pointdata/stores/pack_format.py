"""A pack's own two files: its description, and the index of its records."""

import json
import os
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.manifest import CONFIG_SUFFIX
from pointdata.formats.text import read_text
from pointdata.parallel import ordered_map

FORMAT_VERSION = 2  # version 1 had one LMDB file at most, and reads the same
_BLOCK = 4 << 20
_AGAIN = "Copy it again, or delete the pack and pack again."
DESCRIPTION, INDEX = "pack.json", "pack_index.npy"


@dataclass
class Description:
    """`files` gives the size and the `checksum` of every other file in the pack's folder."""

    backend: str
    compressed: bool
    classes: list[str]
    files: dict[str, tuple[int, int]]

    def write(self, folder: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        (folder / DESCRIPTION).write_text(json.dumps(content, indent=1))

    @classmethod
    def read(cls, folder: Path) -> "Description":
        path = folder / DESCRIPTION
        text = read_text(path)
        try:
            content = json.loads(text)
            if (version := content.pop("format_version")) in (1, FORMAT_VERSION):
                return cls(
                    **content | {"files": {n: (s, c) for n, (s, c) in content["files"].items()}}
                )
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise DataError.at(path, f"it is damaged ({error}). Pack again.") from None
        raise DataError.at(
            path, f"its format version, {version}, needs a newer pointdata. Upgrade."
        )

    def faults(self, folder: Path, with_checksums: bool) -> list[DataError]:
        faults = []
        for name, (size, crc) in self.files.items():
            path = folder / name
            if name.endswith(CONFIG_SUFFIX):  # the user's to edit
                continue
            if not path.is_file():
                faults.append(DataError.at(path, f"this part of the pack is missing. {_AGAIN}"))
            elif path.stat().st_size != size or (with_checksums and checksum(path) != crc):
                faults.append(DataError.at(path, f"this part of the pack is damaged. {_AGAIN}"))
        return faults


def checksum(path: FilePath, workers: int | None = None) -> int:
    """The CRC-32 of the little-endian CRC-32s of the file's 4 MiB blocks, which threads share."""
    size = os.path.getsize(path)

    def of_block(start: int) -> int:
        return zlib.crc32(read_bytes(path, start, min(_BLOCK, size - start)).data)

    starts = range(0, size, _BLOCK)
    sums = ordered_map(of_block, starts, workers) if size > _BLOCK else map(of_block, starts)
    return zlib.crc32(np.fromiter(sums, "<u4").data)


def index_of(names: list[str]) -> np.ndarray:
    """Sorted by name, with the number of each one's record."""
    encoded = np.array([name.encode() for name in names], bytes)
    order = np.argsort(encoded)
    index = np.empty(len(names), [("name", encoded.dtype), ("number", "<i8")])
    index["name"], index["number"] = encoded[order], order
    return index


def compress(data: np.ndarray) -> bytes:
    """Bytes of the same rank in their float32 go together first, which nearly halves the result."""
    whole = len(data) // 4 * 4
    return zlib.compress(data[:whole].reshape(-1, 4).T.tobytes() + data[whole:].tobytes(), 1)


def decompress(record: np.ndarray) -> np.ndarray:
    data = np.frombuffer(zlib.decompress(record.data), np.uint8)
    whole, out = len(data) // 4 * 4, data.copy()
    for rank, values in enumerate(data[:whole].reshape(4, -1)):
        out[rank:whole:4] = values
    return out

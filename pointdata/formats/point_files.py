"""Scans in formats that describe themselves: .npy, PCD, PLY and LAS, as named columns."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePath

import numpy as np

from pointdata import limits
from pointdata.errors import DataError, PointdataError
from pointdata.extras import require
from pointdata.formats.files import FilePath
from pointdata.formats.las import las_columns

Columns = dict[str, np.ndarray]

_FAR = 100.0  # metres from the origin, at which coordinates are taken for a map's
_INTENSITY = ("intensity", "i", "reflectance", "reflectivity", "remission", "scalar_intensity")
_PADDING = "padding"
_PLY_COUNT = re.compile(rb"([\r\n][ \t]*element\s+\S+)\s+(\d+)")


def check_count(points: int, path: FilePath) -> None:
    if points > limits.POINTS:
        raise DataError.at(
            path, f"{points:,} points are over the limit of {limits.POINTS:,}. Split it."
        )


def _npy(data: bytes) -> Columns:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    if array.dtype.names:
        return _named(array)
    if array.ndim != 2 or not 3 <= array.shape[1] <= 256:
        raise ValueError(f"its shape is {array.shape}, where (points, 3 or more) is expected")
    return dict(zip(default_names(array.shape[1]), array.T, strict=True))


def _named(records: np.ndarray) -> Columns:
    names = [name for name in records.dtype.names or () if records.dtype[name].kind in "fiub"]
    return {name: records[name].ravel() for name in names}


def _tidy_pcd(data: bytes) -> bytes:
    """pypcd4 refuses padding fields of COUNT 0, and ASCII rows with runs of spaces."""
    end = re.search(rb"^DATA[ \t]+(\w+)[ \t]*\r?(\n|$)", data, re.MULTILINE)
    if end is None:
        raise ValueError("its header has no DATA line")
    lines = (line.split() for line in data[: end.end()].decode("utf-8-sig").splitlines())
    header = {words[0]: words[1:] for words in lines if words and words[0][0] != "#"}
    limits.check_claimed_points(header.get("POINTS", ()))
    header.setdefault("COUNT", ["1"] * len(header["FIELDS"]))
    header["FIELDS"] = [f"{_PADDING}{i}" if n == "_" else n for i, n in enumerate(header["FIELDS"])]
    used = [count != "0" for count in header["COUNT"]]
    for key in ("FIELDS", "SIZE", "TYPE", "COUNT"):
        header[key] = [value for value, is_used in zip(header[key], used, strict=True) if is_used]
    header["DATA"], body = header.pop("DATA"), data[end.end() :]
    if header["DATA"] == ["ascii"]:
        body = b"\n".join(b" ".join(row.split()) for row in body.splitlines())
    return "".join(f"{key} {' '.join(values)}\n" for key, values in header.items()).encode() + body


def _pcd(data: bytes) -> Columns:
    cloud = require("pypcd4", "pcd").PointCloud.from_fileobj(io.BytesIO(_tidy_pcd(data)))
    if cloud.pc_data.size != cloud.metadata.points:
        raise ValueError(f"it has {cloud.pc_data.size} of its {cloud.metadata.points} points")
    columns = {k: v for k, v in _named(cloud.pc_data).items() if not k.startswith(_PADDING)}
    for key in columns.keys() & {"rgb", "rgba"}:  # bytes that pose as one number, often as a NaN
        channels = np.ascontiguousarray(columns.pop(key)).view(np.uint8).reshape(-1, 4)
        columns.update(red=channels[:, 2], green=channels[:, 1], blue=channels[:, 0])
    return columns


def _ply(data: bytes) -> Columns:
    """plyfile reads bytes in memory value by value. So where it can, it gets only the header."""
    read = partial(require("plyfile", "ply").PlyData.read, mmap=False)
    if (found := re.match(rb"ply(\r\n|\n|\r).*?\1end_header\1", data, re.DOTALL)) is None:
        raise ValueError("it has no header from `ply` to `end_header`")
    counts = [int(count) for _, count in _PLY_COUNT.findall(found[0])]
    limits.check_claimed_points(counts)
    header = read(io.BytesIO(_PLY_COUNT.sub(rb"\1 0", found[0])))
    kind, body = header["vertex"].dtype(header.byte_order), data[found.end() :]
    if header.elements[0].name != "vertex" or kind.hasobject:  # it has lists
        return _named(read(io.BytesIO(data))["vertex"].data)
    if header.text and counts[0]:
        records = np.loadtxt(body.splitlines(), kind, max_rows=counts[0], ndmin=1)
    else:
        records = np.frombuffer(body, kind, min(counts[0], len(body) // kind.itemsize))
    if len(records) != counts[0]:
        raise ValueError(f"it has {len(records)} of its {counts[0]} points")
    return _named(records)


READERS: dict[str, Callable[[bytes], Columns]] = {
    ".npy": _npy,
    ".pcd": _pcd,
    ".ply": _ply,
    ".las": las_columns,
    ".laz": las_columns,
}


def default_names(width: int) -> list[str]:
    return ["x", "y", "z", "intensity", *(f"column_{i}" for i in range(4, width))][:width]


def parse_columns(data: np.ndarray, path: FilePath) -> Columns:
    """x, y and z, then any intensity, then the rest in the file's order. Types are kept."""
    try:
        found = READERS[PurePath(path).suffix.lower()](data.tobytes())
    except PointdataError:
        raise
    except Exception as error:  # each library has errors of its own
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise DataError.at(path, f"cannot be read as a scan ({cause}). Export it again.") from None
    columns = {name.lower(): values for name, values in found.items()}
    if not columns.keys() >= {"x", "y", "z"}:
        raise DataError.at(path, f"it has the fields {list(columns)}, without x, y and z.")
    check_count(len(columns["x"]), path)
    first = ["x", "y", "z", *[name for name in _INTENSITY if name in columns][:1]]
    return {name: columns[name] for name in (*first, *columns)}


def is_time(name: str) -> bool:
    return name == "t" or "time" in name


def default_columns(names: Iterable[str]) -> list[str]:
    """All but clock times, which are no feature of a point, and in real files often garbage."""
    return [name for name in names if not is_time(name)]


def map_origin(columns: Columns, scale: float = 1) -> np.ndarray:
    """The middle of a scan in map coordinates, from which it is counted. Zero for other scans."""
    step = len(columns["x"]) // 1000 + 1
    some = np.column_stack([columns[axis][::step] for axis in "xyz"]).astype(float) * scale
    some = some[np.isfinite(some).all(axis=1)]
    middle = np.median(some, axis=0).round() if len(some) else np.zeros(3)
    return middle if abs(middle).max() > _FAR else np.zeros(3)


@np.errstate(over="ignore", invalid="ignore")  # such points are dropped and counted later
def to_points(
    columns: Columns, names: Sequence[str], origin: Sequence[float] = (0, 0, 0), scale: float = 1
) -> np.ndarray:
    """(N, C) float32. Positions are scaled and counted from `origin` before they are rounded,
    and clock times from the scan's first, since float32 cannot hold either."""
    points = np.empty((len(columns["x"]), len(names)), np.float32)
    for place, name in enumerate(names):
        values = columns[name]
        if place < 3 and (scale != 1 or origin[place]):
            values = values.astype(np.float64) * scale - origin[place]
        elif is_time(name) and np.isfinite(values).any():
            values = values - np.nanmin(values)
        points[:, place] = values
    return points

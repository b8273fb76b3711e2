"""The index of the object database: class name -> one entry for each labelled object."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.conventions import CENTRED, OURS, from_ours
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.pickles import parse_pickle
from pointdata.formats.scans import read_scan
from pointdata.formats.schemas import Schema
from pointdata.structures import Frame
from pointdata.structures.frame import sample_idx

PATCH_SUFFIX = ".png"  # after the name of an object's point file


def frame_key(frame: str, schema: Schema) -> int | str:
    return frame if schema.database_boxes == CENTRED else sample_idx(frame)


def object_file(frame: str, name: str, index: int, schema: Schema) -> str:
    """A class name is quoted, so that it can hold no path."""
    return f"{frame_key(frame, schema)}_{quote(name, safe='')}_{index}.bin"


def to_index(frames: Iterable[Frame], folder: str, schema: Schema) -> dict[str, list[dict]]:
    """`group_id` counts the objects in frame order, then label order."""
    index: dict[str, list[dict]] = {}
    count = 0
    is_openpcdet = schema.database_boxes == CENTRED
    for frame in frames:
        if not frame.objects:
            continue
        objects, fields = frame.objects, frame.objects.fields
        boxes = from_ours(
            objects.boxes.astype("f8" if is_openpcdet else "f4"), schema.database_boxes
        )
        for number, row in enumerate(objects.solid_rows):
            name = objects.names[row]
            score = fields["score"].item(row) if "score" in fields else 0.0
            optional = {"group_id": count, "score": -1.0 if is_openpcdet and not score else score}
            if is_openpcdet:
                optional["bbox"] = fields["gt_bboxes"][row].astype(np.float32)
            entry = {
                "name": name,
                "path": f"{folder}/{object_file(frame.name, name, number, schema)}",
                "image_idx": frame_key(frame.name, schema),
                "gt_idx": number,
                "box3d_lidar": boxes[row],
                "num_points_in_gt": fields["num_lidar_pts"].item(row),
                "difficulty": fields["difficulty"].item(row) if "difficulty" in fields else 0,
                **{key: optional[key] for key in schema.entry_keys},
            }
            index.setdefault(name, []).append(entry)
            count += 1
    return index


@dataclass
class DatabaseIndex:
    """The entries as columns. `kinds` holds positions in `class_names`."""

    class_names: list[str]
    kinds: np.ndarray
    paths: np.ndarray  # UTF-8, which takes a quarter of the room
    boxes: np.ndarray
    point_counts: np.ndarray
    difficulties: np.ndarray
    group_ids: np.ndarray
    convention: str | None  # of `boxes`, where the keys tell it

    def point_width(self, root: Path) -> int:
        """From the file of the first object that has points. 0 if none has."""
        for row in np.flatnonzero(self.point_counts > 0)[:1]:
            path, count = root / self.paths[row].decode(), self.point_counts[row]
            size = len(read_bytes(path))
            if size % (4 * count) or size < 12 * count:
                raise DataError.at(path, f"{size} bytes are not its {count} points.")
            return int(size // (4 * count))
        return 0


def read_object(path: str, width: int, count: int, lift: float) -> np.ndarray:
    """`lift` raises points that are relative to the middle of their box, as OpenPCDet's are."""
    points = read_scan(path, width)
    if len(points) != count or not np.isfinite(points).all():
        raise DataError.at(
            path,
            f"it does not hold the {count} finite points that the index promises. "
            "Rebuild the database with --only-gt-database.",
        )
    if lift:
        points[:, 2] += lift
    return points


def parse_index(data: np.ndarray, path: FilePath) -> DatabaseIndex:
    index = parse_pickle(data, path)
    try:
        return _columns(index)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise DataError.at(
            path,
            f"this is not the index of an object database ({type(error).__name__}: {error}). "
            "Its name usually ends in _dbinfos_train.pkl.",
        ) from None


def _columns(index: dict[str, list[dict[str, Any]]]) -> DatabaseIndex:
    entries = [entry for group in index.values() for entry in group]
    boxes = [entry["box3d_lidar"] for entry in entries]
    keys = entries[0].keys() if entries else {"score"}
    return DatabaseIndex(
        convention=CENTRED if "bbox" in keys else OURS if "score" in keys else None,
        class_names=list(map(str, index)),
        kinds=np.repeat(np.arange(len(index)), [len(group) for group in index.values()]),
        paths=np.array([entry["path"].replace("\\", "/").encode() for entry in entries], bytes),
        boxes=np.array(boxes, np.float32) if boxes else np.zeros((0, 7), np.float32),
        point_counts=np.array([entry["num_points_in_gt"] for entry in entries], np.int64),
        difficulties=np.array([entry.get("difficulty", 0) for entry in entries], np.int64),
        group_ids=np.array([entry.get("group_id", 0) for entry in entries], np.int64),
    )

"""Choosing which objects of the database to paste."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, suggestion
from pointdata.formats.conventions import OLD, to_ours
from pointdata.formats.database import DatabaseIndex, parse_index
from pointdata.formats.database_convention import settle_convention
from pointdata.formats.files import FilePath, read_bytes
from pointdata.ops import pasting
from pointdata.ops.devices import cuda_back_end, is_cpu
from pointdata.registry import TRANSFORMS
from pointdata.stores.commit import settle
from pointdata.stores.watch import Watch
from pointdata.transforms.base import Source
from pointdata.transforms.load_points import LoadPoints
from pointdata.transforms.object_points import ObjectPoints, our_record
from pointdata.transforms.sample import labels_by_name


@TRANSFORMS.register_module()
class DataBaseSampler:
    """Draws objects so that a scene has up to `sample_groups[name]` of each class.

    rate: the share of the shortfall to draw.
    prepare: `filter_by_difficulty` lists levels to leave out, and `filter_by_min_points` gives
        each class's least number of points.
    classes: the labels' order for samples that come from no dataset. A dataset's order wins.
    points_loader: how to select the objects' columns. By default as the scan's were.
    device: "cuda" checks collisions there, and pastes the same objects.
    box_convention: that of the database, where neither its keys nor its points tell it.
    """

    def __init__(
        self,
        info_path: FilePath,
        sample_groups: Mapping[str, int],
        data_root: FilePath | None = None,
        rate: float = 1.0,
        prepare: Mapping[str, Any] | None = None,
        classes: Sequence[str] | None = None,
        points_loader: Mapping[str, Any] | None = None,
        device: Any = "cpu",
        box_convention: str | None = None,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        if not 0 <= rate < 1000:
            raise ConfigError(f"rate is a share, usually 1.0, not {rate}.")
        self.rate = float(rate)
        self.gpu = None if is_cpu(device) else cuda_back_end().kernel_device(device)
        self.names = arguments.class_names("sample_groups", list(sample_groups))
        self.classes = None if classes is None else arguments.class_names("classes", classes)
        self.points_loader = TRANSFORMS.build(points_loader) if points_loader else None
        if not isinstance(self.points_loader, LoadPoints | None):
            raise ConfigError("points_loader must be a LoadPoints, or be left out.")

        path = Path(info_path).absolute()
        settle(path.parent)
        self.watch = watch = Watch(path)
        data = read_bytes(path)
        index = parse_index(data, path)
        _check_rules(prepare or {}, (*index.class_names, *self.names))
        members = [_usable_rows(index, name, prepare or {}) for name in self.names]
        rows = np.concatenate([np.zeros(0, np.int64), *members])
        root = path.parent if data_root is None else Path(data_root).absolute()
        record = our_record(path, data)
        index.convention = record.get("box_convention", index.convention)
        index.convention = settle_convention(index, root, box_convention)
        self.boxes = to_ours(index.boxes[rows], index.convention)
        np.nan_to_num(self.boxes[:, 7:], copy=False)  # an unknown velocity
        self.points = ObjectPoints(index, rows, root, path.parent, record, watch)
        watch.check(path)
        self.root = root
        has_no_levels = index.convention == OLD and not (record or index.difficulties.any())
        if has_no_levels and (prepare or {}).get("filter_by_difficulty"):
            warnings.warn(
                f"mmdet3d 0.x stored every difficulty as 0 in {path.name}, so filter_by_difficulty "
                "cannot work. `create-data --only-gt-database` writes the real levels.",
                stacklevel=2,
            )
        if self.points_loader is not None and self.points.width:
            self.points_loader.file_width(self.points.width)

        counts = [len(part) for part in members]
        self._groups = np.zeros((len(members), 4), np.int64)
        self._groups[:, pasting.AVAILABLE] = counts
        self._groups[:, pasting.FIRST] = np.cumsum(counts) - counts
        self._groups[:, pasting.TARGET] = [
            arguments.whole_number(f"sample_groups[{name!r}]", target)
            for name, target in sample_groups.items()
        ]
        self._labelled_groups: dict[tuple[str, ...], np.ndarray] = {}

    def check(self, source: Source) -> None:
        for name, label in zip(self.names, labels_by_name(self.names, source.classes), strict=True):
            if label < 0:
                _warn(f"{name} is not among the dataset's classes {list(source.classes)}", name)

    def groups(self, classes: tuple[str, ...]) -> np.ndarray:
        """The table that the kernels take, with each class's label among `classes`."""
        if classes not in self._labelled_groups:
            groups = self._groups.copy()
            groups[:, pasting.LABEL] = labels_by_name(self.names, classes)
            groups[groups[:, pasting.LABEL] < 0, pasting.TARGET] = 0
            self._labelled_groups[classes] = groups
        return self._labelled_groups[classes]

    def collisions(
        self, candidates: np.ndarray, boxes: np.ndarray, obstacles: np.ndarray
    ) -> np.ndarray:
        """Each candidate against the candidates, then the scene's boxes, then the obstacles."""
        every = pasting.candidates_and_scene(self.boxes, candidates, boxes, obstacles)
        if self.gpu is None:
            return pasting.candidate_hits(every, len(candidates))
        return cuda_back_end().candidate_hits(every, len(candidates), self.gpu)

    def __repr__(self) -> str:
        return f"DataBaseSampler({len(self.boxes)} objects of {list(self.names)})"


def _check_rules(prepare: Mapping[str, Any], known: tuple[str, ...]) -> None:
    arguments.known_keys("prepare", prepare, ["filter_by_difficulty", "filter_by_min_points"])
    names = tuple(prepare.get("filter_by_min_points", ()))
    for name, label in zip(names, labels_by_name(names, known), strict=True):
        if label < 0:
            cause = f"filter_by_min_points names {name!r}, which the database lacks."
            warnings.warn(f"{cause} {suggestion(name, known)}", stacklevel=2)


def _usable_rows(index: DatabaseIndex, name: str, prepare: Mapping[str, Any]) -> np.ndarray:
    kinds = np.flatnonzero(np.array(labels_by_name(tuple(index.class_names), (name,))) == 0)
    rows = np.flatnonzero(np.isin(index.kinds, kinds))
    if not len(rows):
        hint = f" ({suggestion(name, index.class_names)})" if index.class_names else ""
        _warn(f"The database has no {name}{hint}", name)
    for rule, setting in prepare.items():
        if rule == "filter_by_difficulty":
            left = rows[~np.isin(index.difficulties[rows], list(setting))]
        else:
            least = {key.casefold(): count for key, count in setting.items()}
            left = rows[index.point_counts[rows] >= least.get(name.casefold(), 0)]
        if len(rows) and not len(left):
            _warn(f"{rule}={setting} leaves no {name} in the database", name)
        rows = left
    return rows


def _warn(cause: str, name: str) -> None:
    warnings.warn(f"{cause}, so no {name} will be pasted.", stacklevel=2)

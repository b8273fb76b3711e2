"""Classification datasets in HDF5 files, such as ModelNet40's."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pointdata.datasets.classification import ClassificationDataset
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import read_text
from pointdata.registry import DATASETS
from pointdata.stores.hdf5_arrays import ShardedArray, opened
from pointdata.stores.hdf5_writer import SHARD_LIST
from pointdata.structures import LiDARPoints
from pointdata.transforms.sample import Sample, labels_by_name


@DATASETS.register_module()
class HDF5Dataset(ClassificationDataset):
    """files: `.h5` files, a text file that lists them, or a folder that `HDF5Writer` wrote.
    points_key, label_key, extra_keys: the arrays to serve. The extra ones keep their names.
    classes: by default the files' own, or those of a `shape_names.txt` beside them.
    """

    def __init__(
        self,
        files: FilePath | Sequence[FilePath],
        data_root: FilePath | None = None,
        points_key: str = "data",
        label_key: str = "label",
        extra_keys: Sequence[str] = (),
        classes: Sequence[str] | None = None,
        pipeline: Iterable[Any] | None = None,
        target_transform: Callable[[int], Any] | None = None,
        test_mode: bool = False,
    ) -> None:
        self.paths = _listed(files, Path(data_root or ""))
        self.extra_keys = tuple(extra_keys)
        self._arrays = {key: ShardedArray(self.paths, key) for key in self.extra_keys}
        self._arrays["points"], labels = (
            ShardedArray(self.paths, key) for key in (points_key, label_key)
        )
        for array in self._arrays.values():
            if array.counts != labels.counts:
                raise DataError(
                    f"The arrays of {self.paths} differ in length: {array.counts}, {labels.counts}."
                )
            array.load()
        self._shard_of = np.repeat(np.arange(len(self.paths)), labels.counts)
        self._starts = np.cumsum([0, *labels.counts])
        stored, numbers = (
            list(map(_classes, self.paths)),
            [_labels(p, label_key) for p in self.paths],
        )
        classes = classes or list(dict.fromkeys(name for names in stored for name in names))
        classes = classes or list(map(str, range(np.concatenate(numbers).max(initial=-1) + 1)))
        self.targets = np.concatenate(
            [
                _renumbered(path, own, names or classes, classes)
                for path, own, names in zip(self.paths, numbers, stored, strict=True)
            ]
        )
        super().__init__(classes, pipeline, target_transform, test_mode)

    def shards(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self)), self._starts[1:-1])

    def get_data_info(self, index: int) -> Sample:
        shard = self._shard_of.item(index)
        row = index - self._starts.item(shard)
        sample: Sample = {key: array.row(shard, row) for key, array in self._arrays.items()}
        sample["points"] = LiDARPoints(sample["points"])
        return sample | {
            "label": self.targets.item(index),
            "frame_id": f"{self.paths[shard]}[{row}]",
        }

    def whole_batch(self, indices: Sequence[int]) -> dict[str, torch.Tensor] | None:
        """With no step to run, rows go straight into the batch."""
        is_plain = not self.pipeline.transforms and self.thread_safe
        if not is_plain or not all(array.is_regular for array in self._arrays.values()):
            return None
        chosen = np.array(indices, np.int64)
        shards = self._shard_of[chosen]
        places = list(zip(shards.tolist(), (chosen - self._starts[shards]).tolist(), strict=True))
        batch = {key: array.rows(places) for key, array in self._arrays.items()}
        batch.update(
            points=batch["points"].astype(np.float32, copy=False), label=self.targets[chosen]
        )
        return {key: torch.from_numpy(values) for key, values in batch.items()}


def _listed(files: Any, root: Path) -> list[str]:
    if isinstance(files, list | tuple):
        paths = [root / name for name in files]
    elif (path := root / files).suffix.lower() in (".h5", ".hdf5"):
        paths = [path]
    else:
        path = path / SHARD_LIST if path.is_dir() else path
        lines = filter(None, map(str.strip, read_text(path).replace("\\", "/").split("\n")))
        paths = [path.parent / line for line in lines]
        # ModelNet40's lists name its files by where its authors kept them.
        if (
            not any(listed.parent.is_dir() for listed in paths)
            and len({p.parent for p in paths}) == 1
        ):
            paths = [path.parent / listed.name for listed in paths]
    if not paths:
        raise ConfigError(f"{files} names no file.")
    return [str(path.absolute()) for path in paths]


def _labels(path: str, key: str) -> np.ndarray:
    with opened(path) as file:
        values = file[key][:]
    if (
        values.size != len(values)
        or values.dtype.kind not in "iuf"
        or not ((values >= 0) & (values % 1 == 0)).all()
    ):
        raise DataError.at(
            path, f"{key!r} is not one label a row. Name per-point arrays in extra_keys."
        )
    return values.ravel().astype(np.int64)


def _renumbered(
    path: str, labels: np.ndarray, own: Sequence[str], classes: Sequence[str]
) -> np.ndarray:
    """A file's labels count its `own` classes, whose order may differ."""
    if (most := labels.max(initial=-1)) >= len(own):
        raise ConfigError(f"{path} has the label {most}, but there are {len(own)} classes.")
    targets = np.array(labels_by_name(tuple(own), tuple(classes)), np.int64)[labels]
    if (targets < 0).any():
        raise ConfigError(f"{path} has {own[labels[targets.argmin()]]}, which is not in classes.")
    return targets


def _classes(path: str) -> list[str]:
    with opened(path) as file:
        stored = [
            n.decode() if isinstance(n, bytes) else str(n) for n in file.attrs.get("classes", ())
        ]
    beside = Path(path).with_name("shape_names.txt")
    return stored or (read_text(beside).split() if beside.exists() else [])

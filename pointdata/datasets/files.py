"""Classification datasets with a file for each cloud."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from pointdata.datasets.base import shards_by_place
from pointdata.datasets.classification import ClassificationDataset
from pointdata.errors import ConfigError, DataError, suggestion
from pointdata.formats.files import FilePath
from pointdata.formats.manifest_csv import Listing, listings_beside, read_listing
from pointdata.formats.point_files import READERS
from pointdata.formats.text import is_number
from pointdata.registry import DATASETS
from pointdata.stores import FolderStore, open_store
from pointdata.transforms import LoadPoints
from pointdata.transforms.cache import with_cache
from pointdata.transforms.sample import Sample, labels_by_name


class FileDataset(ClassificationDataset):
    """`loader` takes a path, or in a pack an open file, and gives (N, 3 or more) points. Without
    one, `LoadPoints` reads the file: the pipeline's own, or one that is put first."""

    def __init__(
        self,
        store: FolderStore,
        files: Sequence[str],
        labels: Sequence[int],
        classes: Sequence[str],
        pipeline: Iterable[Any] | None = None,
        loader: Callable[[Any], Any] | None = None,
        target_transform: Callable[[int], Any] | None = None,
        test_mode: bool = False,
        cache_dir: FilePath | None = None,
    ) -> None:
        super().__init__(classes, pipeline, target_transform, test_mode)
        self.store, self.loader = store, loader
        self.files, self.targets = np.array(files, str), np.array(labels, np.int64)
        loads = any(isinstance(step, LoadPoints) for step in self.pipeline.transforms)
        if loader is not None and loads:
            raise ConfigError("give either a loader or a LoadPoints step.")
        if loader is not None and cache_dir is not None:
            raise ConfigError("cache_dir cannot tell when a loader changes. Give only one of them.")
        if loader is None and not loads:
            self.pipeline.transforms.insert(0, LoadPoints())
        self.pipeline = with_cache(self.pipeline, cache_dir)

    @property
    def thread_safe(self) -> bool:
        return super().thread_safe and self.loader is None

    @property
    def samples(self) -> list[tuple[str, int]]:
        """Paths and labels, as in torchvision."""
        return [(self._path(index), label) for index, label in enumerate(self.targets.tolist())]

    def _path(self, index: int) -> str:
        name = self.files.item(index)
        return name if os.path.isabs(name) else f"{self.store.root}/{name}"

    def shards(self) -> list[np.ndarray]:
        return shards_by_place(*self.store.places([path for path, _ in self.samples]))

    def get_data_info(self, index: int) -> Sample:
        path = self._path(index)
        sample = {"frame_id": self.files.item(index), "pts_filename": path, "store": self.store}
        sample["label"] = self.targets.item(index)
        if self.loader is not None:
            is_file = self.store.backend == "folder"
            sample["points"] = self.loader(
                path if is_file else io.BytesIO(self.store.read(path).data)
            )
        return sample


def _labels(
    names: Sequence[str], classes: Sequence[str] | None
) -> tuple[Sequence[str], np.ndarray]:
    """By default the classes are those found, sorted. -1 marks a name that is none of them."""
    found = tuple(sorted(set(names)))
    classes = classes or list({name.casefold(): name for name in found[::-1]}.values())[::-1]
    numbers = dict(zip(found, labels_by_name(found, tuple(classes)), strict=True))
    return classes, np.array([numbers[name] for name in names], np.int64)


@DATASETS.register_module()
class FolderDataset(FileDataset):
    """One folder for each class, as in torchvision. docs/classification.md has the arguments."""

    def __init__(
        self,
        data_root: FilePath,
        classes: Sequence[str] | None = None,
        class_pattern: str | None = None,
        extensions: str | Sequence[str] | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
        split: str | None = None,
        backend: str | None = None,
        **settings: Any,
    ) -> None:
        store = open_store(data_root, backend)
        extensions = [extensions] if isinstance(extensions, str) else extensions
        suffixes = tuple(
            s.lower() for s in extensions or ([""] if is_valid_file else [".bin", *READERS])
        )
        files = [name for name in store.files() if name.lower().endswith(suffixes)]
        files = [
            name for name in files if is_valid_file is None or is_valid_file(f"{store.root}/{name}")
        ]
        if not files:
            raise DataError.at(
                data_root, f"it holds no valid file that ends in {', '.join(suffixes)}."
            )
        try:
            names = [_class_of(store.root, name, class_pattern) for name in files]
        except re.error as error:
            raise ConfigError(f"class_pattern is no regular expression: {error}.") from None
        if {"train"} < {name.lower() for name in names} <= {"train", "val", "test"}:
            raise ConfigError(f"{data_root} has a folder for each split. Name one as data_root.")
        classes, labels = _labels(names, classes)
        for label in sorted(set(range(len(classes))) - set(labels.tolist())):
            warnings.warn(
                f"{data_root} has no {classes[label]}. {suggestion(classes[label], names)}",
                stacklevel=2,
            )
        rows = [r for r in _rows_of_split(_parts(files), split, len(files)) if labels[r] >= 0]
        super().__init__(
            store, [files[r] for r in rows], labels[rows].tolist(), classes, **settings
        )


def _parts(files: list[str]) -> list[str] | None:
    """Each file's split, in ModelNet's layout of `chair/train/...`."""
    parts = ["".join(name.lower().split("/")[1:-1][:1]) for name in files]
    return parts if set(parts) <= {"train", "val", "test"} else None


def _class_of(root: Path, file: str, pattern: str | None) -> str:
    if pattern is None:
        if "/" not in file:
            cause = "it is in no class's folder. Move it, or give a class_pattern for file names."
            raise DataError.at(root / file, cause)
        return file.partition("/")[0]
    if (match := re.match(pattern, PurePosixPath(file).name)) is None:
        raise DataError.at(root / file, f"its name does not match the class_pattern {pattern!r}.")
    return match[match.re.groups and 1]


@DATASETS.register_module()
class ManifestDataset(FileDataset):
    """A CSV of `path`, `label` and further columns, which become keys of the sample."""

    def __init__(
        self,
        ann_file: FilePath,
        data_root: FilePath | None = None,
        classes: Sequence[str] | None = None,
        split: str | None = None,
        backend: str | None = None,
        **settings: Any,
    ) -> None:
        path = Path(data_root or "", ann_file)
        listing = read_listing(path if path.exists() else ann_file)
        store = open_store(data_root or Path(listing.path).parent, backend)
        names, numbers = listing.columns["label"], listing.label_numbers()
        if numbers is not None:
            classes = classes or list(map(str, range(max(numbers) + 1)))
            are_names = any(map(is_number, classes))
            names = [
                classes[n] if not are_names and 0 <= n < len(classes) else str(n) for n in numbers
            ]
        elif not classes and "split" not in listing.columns:
            _check_neighbours(listing)
        classes, labels = _labels(names, classes)  # from all rows, so that the splits agree
        for row in np.flatnonzero(labels < 0)[:1]:
            cause = f"{names[row]!r} is not among the classes. {suggestion(names[row], classes)}"
            raise DataError.at(listing.path, cause, listing.lines[row])
        rows = _rows_of_split(listing.columns.get("split"), split, len(names))
        files = [listing.columns["path"][row] for row in rows]
        super().__init__(store, files, labels[rows].tolist(), classes, **settings)
        for index, row in enumerate(rows):
            if not store.has(self._path(index)):
                raise DataError.at(
                    listing.path, f"there is no file {self._path(index)}.", listing.lines[row]
                )
        self.extra_keys = tuple(
            key for key in listing.columns if key not in ("path", "label", "split")
        )
        if taken := {"points", "rng", "epoch", "store", "test_mode", "pts_filename"} & set(
            self.extra_keys
        ):
            raise DataError.at(listing.path, f"a column cannot be named {min(taken)}. Rename it.")
        self._extras = {k: listing.values(k)[rows] for k in self.extra_keys}

    def get_data_info(self, index: int) -> Sample:
        return super().get_data_info(index) | {
            k: values.item(index) for k, values in self._extras.items()
        }


def _check_neighbours(listing: Listing) -> None:
    """A val.csv that lacks a class would number the others unlike the train.csv beside it."""
    own = sorted({name.casefold() for name in listing.columns["label"]})
    for other in listings_beside(listing.path):
        theirs = sorted({name.casefold() for name in other.columns["label"]})
        if moved := [n for label, n in enumerate(own) if n in theirs and theirs.index(n) != label]:
            cause = f"{other.path} has other classes, so {moved[0]} has two labels. Give `classes`."
            raise DataError.at(listing.path, cause)


def _rows_of_split(column: list[str] | None, split: str | None, count: int) -> list[int]:
    if column is None and split is None:
        return list(range(count))
    found = [name.lower() for name in column or ()]
    if split != "all" and (split is None or split.lower() not in found):
        raise ConfigError(
            f"split is {split!r}, and the dataset has {sorted(set(found))}. Give one, or 'all'."
        )
    return [row for row in range(count) if split == "all" or found[row] == str(split).lower()]

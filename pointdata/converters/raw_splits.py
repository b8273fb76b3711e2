"""Which frames of a raw dataset are in which split."""

from collections.abc import Mapping
from pathlib import Path

from pointdata.converters.raw_folders import Part, child, in_natural_order
from pointdata.errors import ConfigError, DataError
from pointdata.formats.split_lists import read_split

SPLITS = ("train", "val", "test")
DEFAULT_VAL_FRACTION = 0.2

NO_KITTI_SPLIT = """\
{folder} has no train.txt, val.txt or test.txt. They are not part of the KITTI download.
  The standard split (3712 train, 3769 val) is in data/kitti/ImageSets of
  https://github.com/open-mmlab/OpenPCDet: copy its three files into that folder.
  Or pass --val-fraction 0.2 to make another. On KITTI itself, its scores will be too high,
  because the ids mix drives, so near-identical frames land on both sides."""


def split_lists(root: Path) -> dict[str, Path]:
    paths = {split: child(child(root, "ImageSets"), f"{split}.txt") for split in SPLITS}
    return {split: path for split, path in paths.items() if path.exists()}


def listed_splits(
    lists: Mapping[str, Path], parts: Mapping[str, Part], notes: list[str], faults: list[DataError]
) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = {}
    for split, part in parts.items():
        if not part.scans.files:
            notes.append(f"Skipped the {split} split: there are no scans in {part.scans.name}.")
            continue
        try:
            splits[split], bad_lines = (
                read_split(lists[split], part.scans.files) if split in lists else ([], [])
            )
        except DataError as fault:
            bad_lines = [fault]
        faults += bad_lines
        if not splits.get(split):
            cause = "lists no frames" if split in lists else "is missing"
            notes.append(f"Skipped the {split} split: ImageSets/{split}.txt {cause}.")
    return splits


def made_splits(
    parts: Mapping[str, Part],
    val_fraction: float,
    test: list[str] | None,
    notes: list[str],
    faults: list[DataError],
) -> dict[str, list[str]]:
    """The last frames by name are for validation. Scans without labels are the test split."""
    labelled, other = parts["train"], parts["test"]
    if not labelled.labels.files:
        raise ConfigError(
            f"There are no label files in {labelled.labels.root}, under labels or label_2. "
            "Name their folder with --labels-dir. Labels are read from KITTI text, from lines of "
            "`x y z dx dy dz yaw class`, and from SUSTechPOINTS JSON: export others, such as "
            "tracklet XML, as one of these."
        )
    for name in sorted(labelled.labels.files.keys() - labelled.scans.files.keys()):
        faults.append(
            DataError.at(labelled.labels.path(name), "it has no scan. Add one, or remove it.")
        )
    names = in_natural_order(
        [name for name in labelled.scans.files if name in labelled.labels.files]
    )
    bare = in_natural_order(list(labelled.scans.files.keys() - labelled.labels.files.keys()))
    if other is labelled and test is not None:
        names, bare = in_natural_order(list(set(names) - set(test))), test
    elif other is not labelled:
        faults += [DataError.at(labelled.labels.path(name), "the file is missing") for name in bare]
        bare = in_natural_order(list(other.scans.files)) if test is None else test
    elif bare:
        notes.append(
            f"Scans with no label file, such as {bare[0]}, are the test split: {len(bare)}."
        )
    cut = len(names) - min(max(round(val_fraction * len(names)), 1), len(names) - 1)
    notes.append(
        f"No list names train or val. By name, the first {cut} frames are train and the last "
        f"{len(names) - cut} val, so that neighbouring frames stay together."
    )
    return {"train": names[:cut], "val": names[cut:], "test": bare}

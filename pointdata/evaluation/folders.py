"""Labels and results as folders with a file for each frame."""

from pathlib import Path

import numpy as np

from pointdata.converters.raw_folders import LABEL_SUFFIXES, listed_files
from pointdata.errors import DataError
from pointdata.evaluation.annotations import Annotations, values_of_boxes
from pointdata.formats import kitti_labels, labels
from pointdata.formats.files import FilePath
from pointdata.formats.split_lists import read_split

_MISSING_SHOWN = 5


def read_folders(
    label_folder: Path, result_folder: Path, split: FilePath | None, allow_missing: bool
) -> tuple[Annotations, Annotations, list[str]]:
    """The labels and detections of the split's frames, or of all labelled ones; and notes."""
    truth, found = (
        listed_files(folder, LABEL_SUFFIXES) for folder in (label_folder, result_folder)
    )
    for folder, files in ((label_folder, truth), (result_folder, found)):
        if not files:
            raise DataError.at(
                folder, "it holds no text file for a frame. Name the folder that does."
            )
    names, faults = (list(truth), []) if split is None else read_split(split, truth, "label file")
    notes = []
    if missing := [name for name in names if name not in found]:
        some = ", ".join(missing[:_MISSING_SHOWN])
        cause = f"{len(missing)} of {len(names)} frames have no result file: {some}"
        notes.append(f"{cause}. They count as frames with no detection.")
        if not allow_missing:
            remedy = "Check --split, write empty files, or give --allow-missing."
            faults.append(DataError.at(result_folder, f"{cause}. {remedy}"))
    own, other = (
        [f"{folder}/{files[name]}" if name in files else None for name in names]
        for folder, files in ((label_folder, truth), (result_folder, found))
    )
    forms = [labels.format_of(filter(None, paths)) for paths in (own, other)]
    sides = _read_all(own, forms[0], False, faults), _read_all(other, forms[1], True, faults)
    if forms.count("kitti") == 1 and all(len(side.names) for side in sides):
        cause = (
            f"the results are {forms[1]} lines and the labels {forms[0]} lines, so one is in the "
            "camera's frame and one in the LiDAR's. Write both alike, or score from a trainer."
        )
        faults.append(DataError.at(result_folder, cause))
    if faults:
        raise DataError.of_all(faults)
    return sides[0], sides[1], notes


def _read_all(
    paths: list[str | None], form: str, with_scores: bool, faults: list[DataError]
) -> Annotations:
    frames, unscored = [], []
    for path in paths:
        try:
            if path is None:
                frames.append((list[str](), np.zeros((0, 15))))
            elif form == "kitti":
                names, values, lines = kitti_labels.read_labels(path, np.nan if with_scores else 0)
                for row in np.flatnonzero(np.isnan(values[:, kitti_labels.SCORE])):
                    values[row, kitti_labels.SCORE] = 0
                    unscored.append((path, lines[row]))
                frames.append((names, values))
            else:
                frames.append(_read_in_lidar(path, form, with_scores))
        except DataError as fault:
            faults.append(fault)
    if 0 < len(unscored) < sum(len(names) for names, _ in frames):
        cause = f"this and {len(unscored) - 1} more lines lack the score that others have. Add it."
        faults.append(DataError.at(unscored[0][0], cause, unscored[0][1]))
    return Annotations.of_frames(frames)


def _read_in_lidar(path: str, form: str, with_scores: bool) -> tuple[list[str], np.ndarray]:
    reader, convention = labels.FORMATS[form]
    own, scores = labels.read_plain_results(path) if with_scores else (reader(path), np.zeros(1))
    return own.names, values_of_boxes(convention.standard(own.raw, in_camera=False), scores)


def write_results(
    folder: Path, frames: list[str], found: Annotations, origins: list | None
) -> None:
    """KITTI's lines, or with each frame's origin, lines of `x y z dx dy dz yaw class score`."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames):
        names, values = found.frame(index)
        if origins is None:
            lines = [
                kitti_labels.format_label(*row, decimals=4)
                for row in zip(names, values, strict=True)
            ]
        else:
            boxes = found.boxes[found.starts[index] : found.starts[index + 1]].copy()
            boxes[:, :3] += np.outer(boxes[:, 5], [0, 0, 0.5]) + origins[index]
            rows = zip(boxes, names, values[:, kitti_labels.SCORE], strict=True)
            lines = [
                f"{' '.join(f'{v:.4f}' for v in box)} {name} {score:.6g}\n"
                for box, name, score in rows
            ]
        (folder / f"{frame}.txt").write_text("".join(lines), "utf-8")

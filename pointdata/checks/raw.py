"""Reading every file of a raw dataset."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from difflib import get_close_matches

import numpy as np

from pointdata.checks.findings import Findings
from pointdata.converters.convention_search import convention_fault
from pointdata.converters.raw_splits import split_lists
from pointdata.converters.raw_tree import Job, RawTree, Reading
from pointdata.converters.view_crop import cropped, should_crop
from pointdata.errors import DataError, suggestion
from pointdata.formats import kitti_labels
from pointdata.formats.text import read_rows
from pointdata.ops.layout import flat
from pointdata.ops.membership import count_points_in
from pointdata.parallel import Progress, ordered_map

_SMALLEST = 0.01  # metres
_FAR = 50.0  # metres from which a scan often misses an object
_EMPTY_SHARE = 0.25  # of all boxes, from which empty ones are a fault


def check_raw(
    tree: RawTree,
    findings: Findings,
    classes: Sequence[str] | None,
    trust_labels: bool,
    workers: int | None,
    progress: Progress | None,
) -> list[Job]:
    """Gives the frames that it read."""
    splits = tree.splits(needs_lists=False)
    findings.add("split", [*tree.faults, *_in_two_splits(tree, splits)])
    jobs = list(dict.fromkeys(job for listed in splits.values() for job in listed))
    findings.frames = len(jobs)
    readings, empty, crop = [], [], should_crop(tree, jobs)
    unlisted = (note for note in tree.notes if "no split list" in note)
    findings.add(
        "split", (DataError.at(tree.root / "ImageSets", note) for note in unlisted), "warning"
    )
    with closing(ordered_map(lambda job: _read(tree, job, crop), jobs, workers)) as results:
        for job, (reading, own_empty) in zip(jobs, results, strict=True):
            readings.append(reading)
            empty += own_empty
            findings.add("file", reading.faults)
            findings.add("size", _flat_boxes(reading))
            if reading.dropped:
                cause = f"{reading.dropped} points hold a NaN or an infinity, which are not finite."
                findings.add("points", [DataError.at(tree.part(job).scans.path(job.name), cause)])
            if progress is not None:
                progress(len(readings), len(jobs))
    names = Counter(
        o.names[row] for r in readings if (o := r.frame.objects) for row in o.solid_rows
    )
    findings.add(
        "empty", empty, "fault" if len(empty) > _EMPTY_SHARE * names.total() else "warning"
    )
    _check_classes(tree, readings, names, classes, findings)
    if not trust_labels and (fault := convention_fault(tree, jobs)):
        findings.add("convention", [fault])
    return jobs


def _read(tree: RawTree, job: Job, crop: bool) -> tuple[Reading, list[DataError]]:
    """The frame without its points, and a fault for each box that ought to hold some."""
    reading = tree.read(job)
    points, reading.points = reading.points, None
    objects, labels = reading.frame.objects, reading.labels
    try:
        if crop and points is not None:
            points = cropped(points, reading.frame, tree.part(job).calibrations.path(job.name))
    except DataError as fault:
        reading.faults.append(fault)
    if points is None or not objects or labels is None:
        return reading, []
    is_excused = np.hypot(objects.boxes[:, 0], objects.boxes[:, 1]) > _FAR
    if "occluded" in objects.fields:
        is_excused |= (objects.fields["occluded"] >= 2) | (objects.fields["truncated"] > 0.5)
    counts = count_points_in(*flat(points), objects.boxes)
    if (counts[objects.solid_rows] == 0).sum() > max(2, 0.5 * len(objects.solid_rows)):
        is_excused[:] = False  # too many for chance
    rows = [row for row in objects.solid_rows if not counts[row] and not is_excused[row]]
    return reading, [
        labels.fault(row, f"this {objects.names[row]} holds no point.") for row in rows
    ]


def _flat_boxes(reading: Reading) -> list[DataError]:
    objects, labels = reading.frame.objects, reading.labels
    if not objects or labels is None:
        return []
    return [
        labels.fault(
            row, f"this {objects.names[row]} has a size of {least:.2g} m, which is impossible."
        )
        for row in objects.solid_rows
        if 0 <= (least := objects.boxes[row, 3:6].min()) < _SMALLEST
    ]


def _in_two_splits(tree: RawTree, splits: dict[str, list[Job]]) -> list[DataError]:
    faults, lists = [], split_lists(tree.root)
    first: dict[tuple[str, str], str] = {}
    for split, jobs in splits.items():
        lines: dict[str, int] = {}
        for job in jobs:
            other = first.setdefault((tree.part(job).scans.name, job.name), split)
            if other != split:
                lines = lines or {row.fields[0]: row.line for row in read_rows(lists[split])}
                cause = f"frame {job.name} is in both {other} and {split}. Remove it from one."
                faults.append(DataError.at(lists[split], cause, lines.get(job.name)))
    return faults


def _check_classes(
    tree: RawTree,
    readings: list[Reading],
    counts: Counter[str],
    classes: Sequence[str] | None,
    findings: Findings,
) -> None:
    """Without `classes`, a name is suspect if it is not KITTI's, or is close to a commoner one."""
    known = list(classes or (kitti_labels.CLASSES if tree.kind == "kitti" else ()))
    for name, count in counts.most_common():
        if name.casefold() in map(str.casefold, known):
            continue
        common = [
            other
            for other in counts
            if counts[other] > 4 * count and other.casefold() != name.casefold()
        ]
        close = get_close_matches(name, known + common, n=1, cutoff=0.8)
        if known or close:
            hint = (
                suggestion(name, close or known)
                if close or classes
                else "It is not one of KITTI's."
            )
            labels = next(r.labels for r in readings if r.labels and name in r.labels.names)
            fault = labels.fault(
                labels.names.index(name), f"unknown class {name!r} ({count} in all). {hint}"
            )
            findings.add("class", [fault], "fault" if classes or (close and known) else "warning")

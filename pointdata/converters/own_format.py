"""Converting a dataset of any format, given a function that reads one frame of it."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointdata import arguments, limits
from pointdata.converters.dependencies import Dependencies
from pointdata.converters.engine import Engine
from pointdata.converters.frame_outputs import FrameOutputs
from pointdata.converters.gathering import gather
from pointdata.converters.output import Output
from pointdata.converters.raw_splits import SPLITS
from pointdata.converters.raw_tree import Job
from pointdata.converters.report import Report, raise_faults
from pointdata.converters.states import run_key, state_of
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath, unreadable
from pointdata.formats.manifest import Manifest
from pointdata.formats.point_files import default_names, map_origin, to_points
from pointdata.formats.scans import check_count
from pointdata.formats.text import check_boxes
from pointdata.ops.rows import finite_rows
from pointdata.parallel import Progress
from pointdata.structures import Frame, Objects

# From a split and a frame's name to its points, its boxes and their class names.
Reader = Callable[[str, str], tuple[Any, Any, Sequence[str] | None]]


def convert_frames(
    splits: Mapping[str, Iterable[str]],
    read: Reader,
    out_dir: FilePath,
    extra_tag: str = "custom",
    *,
    depends_on: Callable[[str, str], Iterable[Any]] | None = None,
    workers: int | None = None,
    engine: str = "local",
    address: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write what `CustomDataset` serves. docs/plugins.md has the arguments."""
    runner, report = Engine(engine, address, workers), Report(Path(out_dir))
    listed = _jobs(splits)
    split_of = {job: split for split, jobs in listed.items() for job in jobs}
    jobs = list(split_of)
    keys, inputs = _keys_and_inputs(split_of, read, depends_on, extra_tag, report.notes)
    output = Output(report.out_dir, extra_tag, state_of(keys), keeps_journal=bool(keys))
    if keys and output.is_current():
        return report.unchanged()
    with output.opened():
        outputs = FrameOutputs(
            output, Manifest("own format", ".", {"extra_tag": extra_tag}), listed
        )
        done: list[tuple[Frame, int]] = []
        faults: list[DataError] = []
        results = output.staging.map(
            partial(_convert, read, outputs), [*split_of.items()], keys, runner
        )
        gather(results, len(jobs), done.append, outputs.database, faults, progress)
        frames = [frame for frame, _ in done]
        raise_faults(faults or _unlike(frames))
        report.note_dropped(sum(dropped for _, dropped in done))
        images = dict.fromkeys((True, False), "images")
        outputs.publish(dict(zip(jobs, frames, strict=True)), images, inputs, report)
    return report


def _keys_and_inputs(
    split_of: dict[Job, str], read: Reader, depends_on: Callable | None, tag: str, notes: list[str]
) -> tuple[list[str], list[str]]:
    """Each frame's key, or none where a change might go unseen, and the files that were named."""
    if depends_on is None:
        return [], []
    states, inputs = dict[tuple[Job, str], str](), list[str]()
    given = [list(depends_on(split, job.name)) for job, split in split_of.items()]
    try:
        for task, values in zip(split_of.items(), given, strict=True):
            own = Dependencies(values, with_files=True)
            states[task] = own.state
            inputs += own.files
        shared = run_key((tag, Dependencies(read, with_files=False).state))
    except (pickle.PicklingError, RuntimeError, TypeError) as error:
        notes.append(f"Every frame was read, since a change would go unseen: {error}.")
        return [], inputs
    return [state_of((shared, task, state)) for task, state in states.items()], inputs


def _jobs(splits: Mapping[str, Iterable[str]]) -> dict[str, list[Job]]:
    arguments.known_keys("splits", splits, SPLITS)
    listed = {s: [Job(s != "test", str(n)) for n in splits[s]] for s in SPLITS if s in splits}
    counts = Counter(job for jobs in listed.values() for job in jobs)
    if not counts:
        raise ConfigError("splits names no frame.")
    for (_, name), count in counts.items():
        if count > 1:
            raise ConfigError(f"splits names the frame {name!r} twice. Give each its own name.")
        if not name or name[0] == "." or set(name) & set("/\\\0"):
            raise ConfigError(f"{name!r} cannot be a file's name, so it cannot be a frame's.")
    return {split: jobs for split, jobs in listed.items() if jobs}


def _convert(read: Reader, outputs: FrameOutputs, task: tuple[Job, str]) -> tuple[Any, Any]:
    job, split = task
    where = f"frame {job.name} of {split}"
    try:
        given, boxes, names = read(split, job.name)
    except OSError as error:
        raise unreadable(error.filename or where, error) from None
    scan = np.asarray(given)
    if scan.ndim != 2 or scan.shape[1] < 3:
        raise DataError.at(where, f"its points have the shape {scan.shape}, not (N, 3 or more).")
    check_count(len(scan), where)
    columns = dict(zip(default_names(scan.shape[1]), scan.T, strict=True))
    origin = map_origin(columns)
    points = finite_rows(to_points(columns, list(columns), origin.tolist()))
    frame = Frame(
        job.name, f"{job.name}.bin", len(columns), origin=origin if origin.any() else None
    )
    if job.is_labelled:
        frame.objects = _objects(boxes, names, origin, where)
    return (frame, len(scan) - len(points)), outputs.write(job, frame, points)


def _objects(given: Any, names: Sequence[str] | None, origin: np.ndarray, where: str) -> Objects:
    if given is None or names is None:
        raise DataError.at(where, "it has no labels. Give empty lists, or put it in test.")
    check_boxes(len(names), where)
    if isinstance(names, str) or not all(isinstance(name, str) and name for name in names):
        raise DataError.at(where, "its classes must be a list with a name for each box.")
    boxes = np.array(given, float) if len(given) else np.zeros((0, 7))
    if boxes.shape not in ((len(names), 7), (len(names), 9)):
        raise DataError.at(
            where, f"its {len(names)} boxes have the shape {boxes.shape}, not 7 or 9 numbers each."
        )
    boxes[:, :3] -= origin
    boxes = boxes.astype(np.float32)
    if not np.isfinite(boxes[:, :7]).all() or (boxes[:, 3:6] < 0).any():
        raise DataError.at(where, "a box has a negative size, or a number that is not finite.")
    if (longest := boxes[:, 3:6].max(initial=0)) > limits.BOX_SIZE:
        raise DataError.at(where, f"a box measures {longest:g}. Give sizes in metres.")
    return Objects(list(names), np.nan_to_num(boxes))  # an unknown velocity


def _unlike(frames: list[Frame]) -> list[DataError]:
    widths = {
        "points": {frame.point_width: frame.name for frame in frames},
        "boxes": {frame.objects.boxes.shape[1]: frame.name for frame in frames if frame.objects},
    }
    return [
        DataError(f"The {what} have {' and '.join(f'{n} columns in {own[n]}' for n in own)}.")
        for what, own in widths.items()
        if len(own) > 1
    ]

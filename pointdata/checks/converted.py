"""Reading every output of a conversion."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from pointdata.checks.findings import Findings
from pointdata.converters.frame_outputs import scan_folder
from pointdata.converters.raw_tree import Job
from pointdata.errors import DataError
from pointdata.formats.database import parse_index
from pointdata.formats.files import read_bytes
from pointdata.formats.infos import read_infos
from pointdata.formats.manifest import SUFFIX, Manifest
from pointdata.formats.scans import read_scan
from pointdata.ops.rows import finite_rows
from pointdata.parallel import ordered_map

_AGAIN = "Convert again."
_CLOCK_SLACK = 0.01  # seconds

# A point file, its width, and how many points it must have, if that is known.
_PointFile = tuple[Path, int, int | None]


def check_outputs(path: Path, manifest: Manifest, findings: Findings, workers: int | None) -> None:
    """`path` is the manifest's."""
    if not manifest.complete:
        findings.add("output", [DataError.at(path, f"the conversion was cut off. {_AGAIN}")])
        return
    files = list(dict.fromkeys(_point_files(path.parent, manifest, findings)))
    findings.frames = findings.frames or sum(count is None for _, _, count in files)
    written = {
        path.parent / folder / name: count
        for folder, counts in manifest.point_counts.items()
        for name, count in counts.items()
    }
    files = [(file, width, written.get(file, count)) for file, width, count in files]
    chunks = [files[start : start + 64] for start in range(0, len(files), 64)]
    with closing(ordered_map(_damaged, chunks, workers)) as results:
        for faults in results:
            findings.add("output", faults)
    read = {file for file, _, _ in files} | {
        path.parent / n for n in (*manifest.infos, *manifest.databases)
    }
    others = (path.parent / name for name in manifest.files)
    missing = (file for file in others if file not in read and not file.exists())
    findings.add(
        "output", (DataError.at(file, f"the file is missing. {_AGAIN}") for file in missing)
    )


def _point_files(folder: Path, manifest: Manifest, findings: Findings) -> Iterator[_PointFile]:
    for name in (*manifest.infos, *manifest.databases):
        try:
            if name in manifest.infos:
                recorded = manifest.infos[name].items()
                folders = {
                    key: str(folder / manifest.place_of(own, folder)) for key, own in recorded
                }
                for frame in read_infos(folder / name):
                    yield from (
                        (Path(file), frame.point_width, None)
                        for file in frame.files(folders, False)
                    )
            else:
                index, width = (
                    parse_index(read_bytes(folder / name), folder / name),
                    manifest.databases[name]["point_width"],
                )
                for file, count in zip(index.paths, index.point_counts.tolist(), strict=True):
                    yield folder / file.decode(), width, count
        except DataError as fault:
            findings.add("output", [fault])


def _damaged(files: list[_PointFile]) -> list[DataError]:
    faults = []
    for path, width, count in files:
        try:
            points: np.ndarray = read_scan(path, width)
            if finite_rows(points) is not points or count not in (None, len(points)):
                raise DataError.at(path, f"it is not as it was written. {_AGAIN}")
        except DataError as fault:
            faults.append(fault)
    return faults


def check_age(manifest: Path, sources: Iterable[str | Path], findings: Findings) -> None:
    converted = manifest.stat().st_mtime + _CLOCK_SLACK
    newer = (
        path for path in sources if os.path.exists(path) and os.path.getmtime(path) > converted
    )
    cause = f"it has changed since {manifest.name} was written, so the outputs are older. {_AGAIN}"
    findings.add("stale", (DataError.at(path, cause) for path in newer))


def check_frames(path: Path, manifest: Manifest, jobs: Iterable[Job], findings: Findings) -> None:
    """Whether the raw dataset still has just the frames that were converted."""
    tag = path.name.removesuffix(SUFFIX)
    folders = [scan_folder(manifest.dataset, tag, is_labelled) for is_labelled in (False, True)]
    written = {name for name in manifest.files if name.rpartition("/")[0] in folders}
    differing = sorted(written ^ {f"{folders[job.is_labelled]}/{job.name}.bin" for job in jobs})
    if differing and written:
        cause = f"frames have been added or removed since, such as {differing[0]}. {_AGAIN}"
        findings.add("stale", [DataError.at(path, cause)])

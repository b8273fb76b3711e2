"""Checking a folder: a raw dataset, the output of a conversion, or both in one."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from pointdata.arguments import construct
from pointdata.checks.converted import check_age, check_frames, check_outputs
from pointdata.checks.findings import Findings
from pointdata.checks.raw import check_raw
from pointdata.converters.raw_folders import child
from pointdata.converters.raw_options import RawOptions
from pointdata.converters.raw_splits import split_lists
from pointdata.converters.raw_tree import RawTree
from pointdata.errors import ConfigError, DataError, PointdataError
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import SUFFIX, Manifest, manifests_in
from pointdata.parallel import Progress
from pointdata.stores import PackStore
from pointdata.stores.commit import settle
from pointdata.stores.pack_format import DESCRIPTION, Description


def check_dataset(
    root: FilePath,
    classes: Sequence[str] | None = None,
    trust_labels: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **raw_options: Any,
) -> Findings:
    """A conversion's own options are used again, unless others are given."""
    root, findings = Path(root), Findings()
    if not root.is_dir():
        raise ConfigError(f"There is no folder {root}.")
    if (root / DESCRIPTION).exists():
        if classes or trust_labels or raw_options:
            raise ConfigError("A pack is checked by its checksums, and takes no such options.")
        return _check_pack(root)
    settle(root)
    conversions = manifests_in(root)
    for tag, manifest in (conversions or {"": Manifest(_kind_of(root), ".")}).items():
        source, path = root / manifest.source_root, root / f"{tag}{SUFFIX}"
        stored = {f.name: manifest.options.get(f.name) for f in fields(RawOptions)}
        options = construct(RawOptions, stored | raw_options)
        if conversions and not source.is_dir():
            gone = DataError.at(
                source, "the raw dataset is not there, so only the outputs are checked."
            )
            findings.add("file", [gone], "warning")
        elif manifest.dataset in ("kitti", "custom"):
            is_trusted = trust_labels or manifest.options.get("trust_labels", False)
            try:
                tree = RawTree(manifest.dataset, source, options)
                jobs = check_raw(tree, findings, classes, is_trusted, workers, progress)
                if conversions:
                    check_age(
                        path,
                        [
                            *split_lists(tree.root).values(),
                            *tree.files(jobs),
                        ],
                        findings,
                    )
                    check_frames(path, manifest, jobs, findings)
            except PointdataError as error:
                findings.add("layout", [DataError.at(source, str(error))])
        elif classes or trust_labels or raw_options:
            raise ConfigError(f"Of {path.name} only the outputs are checked, with no such options.")
        if conversions:
            check_outputs(path, manifest, findings, workers)
    findings.items = list(dict.fromkeys(findings.items))
    return findings


def _check_pack(root: Path) -> Findings:
    findings = Findings()
    findings.add("pack", Description.read(root).faults(root, with_checksums=True))
    findings.frames = 0 if findings.items else len(PackStore(root).files())
    return findings


def _kind_of(root: Path) -> str:
    folders = (
        child(base, "calib") for base in (child(root, "training"), child(root, "testing"), root)
    )
    return "kitti" if any(next(folder.glob("*.txt"), None) for folder in folders) else "custom"

"""The manifest that a conversion writes beside its outputs, last of all."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pointdata.errors import DataError
from pointdata.formats.files import file_status, read_bytes
from pointdata.formats.text import read_text

FORMAT_VERSION = 2  # version 1 had no point_counts
SUFFIX, CONFIG_SUFFIX = "_manifest.json", "_config.py"
_START = re.compile(rb'\{\s*"format_version": \d+,\s*"dataset":')
BOX_CONVENTION = "lidar: x y z (bottom centre), length width height, yaw from +x towards +y"


@dataclass
class Manifest:
    """Paths are relative to the manifest's folder, and use `/`.

    source: what was settled about the raw data: its columns, its labels' convention, the crop.
    config_sha256: of the generated config, to tell whether it has been edited.
    infos: for each info file, the folders of its "scans" and "images".
    databases: for each index, its "sha256", its "box_convention" and "point_width", and the
        file that holds all of its objects' "points" in the order of their `group_id`.
    point_counts: by folder and file, of the scans that were written. One that is cut between two
        rows shows no other sign.
    complete: false while a conversion is moving its outputs into place.
    """

    dataset: str
    source_root: str
    options: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    config_sha256: str = ""
    infos: dict[str, dict[str, str]] = field(default_factory=dict)
    databases: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    point_counts: dict[str, dict[str, int]] = field(default_factory=dict)
    complete: bool = True
    box_convention: str = BOX_CONVENTION

    def place_of(self, name: str, base: Path) -> str:
        """A folder of scans or images, from `base`: there, or else in the raw dataset."""
        return name if (base / name).is_dir() else os.path.join(self.source_root, name)

    def to_bytes(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, indent=1).encode()


def infos_name(tag: str, split: str) -> str:
    return f"{tag}_infos_{split}.pkl"


def index_name(tag: str) -> str:
    """Of the object database."""
    return f"{tag}_dbinfos_train.pkl"


def read_manifest(path: Path) -> Manifest:
    text = read_text(path)
    try:
        content = json.loads(text)
        version = content.pop("format_version")
        if version in (1, FORMAT_VERSION):
            return Manifest(**content)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise DataError.at(path, f"damaged ({error}). Delete it, and convert again.") from None
    raise DataError.at(path, f"its format version, {version}, needs a newer pointdata. Upgrade.")


def manifest_path(output: Path) -> Path | None:
    """Where the manifest of an info file or a database index would be."""
    for marker in ("_infos_", "_dbinfos_"):
        if marker in output.name:
            return output.with_name(output.name.rpartition(marker)[0] + SUFFIX)
    return None


def manifest_of(output: Path) -> Manifest | None:
    """The manifest that goes with an info file or a database index, if we wrote that."""
    if (path := manifest_path(output)) is None or not path.is_file():
        return None
    manifest = read_manifest(path)
    if not manifest.complete:
        raise DataError.at(path, "a conversion is still running, or was cut off. Run it again.")
    return manifest


def manifests_in(folder: Path) -> dict[str, Manifest]:
    """By tag. Files of the user's with such a name are passed over."""
    found = {}
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        if path.is_file() and _START.match(
            read_bytes(path, 0, min(64, file_status(path).st_size)).data
        ):
            found[path.name.removesuffix(SUFFIX)] = read_manifest(path)
    return found

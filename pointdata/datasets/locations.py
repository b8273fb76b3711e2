"""Where a converted dataset's files are."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from pointdata import arguments
from pointdata.errors import ConfigError, DataError
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import manifest_of
from pointdata.stores import FolderStore
from pointdata.stores.commit import settle


@dataclass(frozen=True)
class Locations:
    """Absolute paths, so that a change of working directory does no harm."""

    scans: str
    images: str
    sweeps: str
    is_cropped_on_load: bool  # full scans stand in for reduced ones, which OpenPCDet does not keep
    roots: tuple[Path, ...]
    classes: tuple[str, ...]  # of the whole dataset, where a manifest has them


def locate(
    store: FolderStore,
    infos: Path,
    data_prefix: Mapping[str, str],
    source_root: FilePath | None,
    default_prefix: Mapping[str, str],
) -> tuple[Locations, Mapping[str, int]]:
    """A folder is looked for in the store, then under the root that was converted.

    Also gives each scan's number of points, where they are the scans that a conversion wrote.
    """
    arguments.known_keys("data_prefix", data_prefix, list(default_prefix))
    roots = [store.root]
    manifest = manifest_of(infos)
    if source_root is not None:
        roots.append(Path(source_root).absolute())
    elif manifest is not None:
        roots.append((infos.parent / manifest.source_root).resolve())
    recorded = manifest.infos.get(infos.name, {}) if manifest else {}

    def folder(key: str, recorded_key: str) -> str:
        expected = recorded.get(recorded_key) or default_prefix[key]
        prefix = data_prefix.get(key) or expected
        if recorded or any(store.has((root / expected).parent) for root in roots):
            _check_part(key, prefix, expected, infos)
        places = [root / prefix for root in roots]
        if key == "pts" and not recorded and PurePath(prefix).name == "velodyne_reduced":
            places += [place.with_name("velodyne") for place in places]
        found = next((place for place in places if store.has(place)), None)
        if found is None and key == "pts":
            raise DataError(
                f"There is no folder {' or '.join(dict.fromkeys(map(str, places)))}. Check "
                "data_prefix. If the raw data has moved, give a source_root. A pack has full "
                "scans only with --full-scans."
            )
        return os.fspath(found or places[-1])

    scans, asked = folder("pts", "scans"), data_prefix.get("pts") or default_prefix["pts"]
    is_stand_in = not recorded and PurePath(scans).name != PurePath(asked).name
    written = manifest.point_counts.items() if manifest else ()
    counts = next((own for name, own in written if infos.parent / name == Path(scans)), {})
    return Locations(
        scans,
        folder("img", "images") if "img" in default_prefix else scans,
        folder("sweeps", "sweeps") if "sweeps" in default_prefix else scans,
        is_stand_in,
        tuple(roots),
        tuple(manifest.classes if manifest else ()),
    ), counts


def info_file(data_root: FilePath | None, ann_file: FilePath) -> Path:
    """1.x configs give `ann_file` relative to the root, and older ones with the root in front."""
    given = Path(ann_file)
    places = [Path(data_root or "") / given]
    if len(given.parts) > 1:
        places.append(given)
    for place in places:
        settle(place.parent)
        if place.is_file():
            return place.absolute()
    raise DataError.at(
        given if given.is_relative_to(data_root or "") else places[0],
        "the file is missing. Run `pointdata create-data`, or set data_root to its output.",
    )


def _check_part(key: str, prefix: str, recorded: str, infos: Path) -> None:
    """KITTI's ids restart in `testing/`, so the other part would load with no complaint."""
    parts = {PurePath(path).parts[0] for path in (prefix, recorded) if path and path != "."}
    if parts == {"training", "testing"}:
        raise ConfigError(
            f"data_prefix has {key}={prefix!r}, but the frames of {infos.name} are in {recorded}."
        )

"""What a conversion has to say when it ends."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pointdata.errors import DataError
from pointdata.structures import Frame


@dataclass
class Report:
    """`splits` is empty if there was nothing to do."""

    out_dir: Path
    splits: dict[str, list[Frame]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def unchanged(self) -> "Report":
        return Report(self.out_dir, notes=["Nothing has changed since the last conversion."])

    def note_dropped(self, points: int) -> None:
        if points:
            self.notes.append(f"Dropped {points} points that held a NaN or an infinity.")

    def note_oddities(self) -> None:
        frames = [frame for listed in self.splits.values() for frame in listed]
        if any(frame.origin is not None for frame in frames):
            self.notes.append(
                "Scans lie far from the origin, so each is counted from its own middle, with its "
                "boxes. The infos hold that as lidar_points.origin."
            )
        names = {
            s: {n.casefold() for f in listed if f.objects for n in f.objects.names}
            for s, listed in self.splits.items()
        }
        if "train" in names and (unseen := names.get("val", set()) - names["train"] - {"dontcare"}):
            self.notes.append(
                f"Only val has the classes {sorted(unseen)}, so the config lacks them."
            )
        counts = [frame.objects.fields["num_lidar_pts"] for frame in frames if frame.objects]
        points = np.concatenate([np.zeros(0, np.int64), *counts])
        if (empty := int((points == 0).sum())) > 0.1 * (solid := (points >= 0).sum()):
            self.notes.append(
                f"{empty} of {solid} boxes hold no point. `pointdata check` lists them."
            )

    def note_removed(self, files: list[str]) -> None:
        if files:
            named = sorted(files, key=lambda name: name.count("/"))[:4]
            self.notes.append(
                f"Removed {len(files)} earlier outputs that no longer belong: {', '.join(named)}"
                + (", ..." if len(files) > len(named) else "")
            )


def raise_faults(faults: Iterable[DataError]) -> None:
    """One error that lists them all."""
    lines = list(dict.fromkeys(line for fault in faults for line in str(fault).split("\n")))
    if lines:
        count = "1 fault" if len(lines) == 1 else f"{len(lines)} faults"
        raise DataError("\n  ".join([f"{count} in the input. Nothing was written.", *lines]))

"""What a conversion has to say when it ends."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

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

"""Split lists, such as `ImageSets/train.txt`: one frame name a line."""

import re
from collections.abc import Container

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import read_rows


def read_split(
    path: FilePath, scans: Container[str], what: str = "scan"
) -> tuple[list[str], list[DataError]]:
    """The listed frames that are among `scans`, and a fault for each line that names none."""
    lines: dict[str, int] = {}
    faults = []
    for row in read_rows(path):
        listed = " ".join(row.fields)
        name = _scan_named(listed, scans) or _scan_named(re.split(r"[/\\]", listed)[-1], scans)
        if name is None:
            faults.append(
                row.fault(f"there is no {what} named {listed!r}. Add it, or remove the line.")
            )
        elif lines.setdefault(name, row.line) != row.line:
            faults.append(row.fault(f"{name} is on line {lines[name]} already. Remove one."))
    return list(lines), faults


def _scan_named(listed: str, scans: Container[str]) -> str | None:
    """Spreadsheets drop the leading zeros of KITTI's ids, and `ls` adds an extension."""
    spellings = (
        listed,
        listed.zfill(6),
        listed.rpartition(".")[0] if listed[-1:].isalpha() else "",
    )
    return next((name for name in spellings if name and name in scans), None)

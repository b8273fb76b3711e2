"""What a check reports."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from pointdata.errors import DataError

REPORT_VERSION = 1


@dataclass(frozen=True)
class Finding:
    severity: str  # "fault" or "warning"
    kind: str
    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{self.severity}: {place}: {self.message}"


@dataclass
class Findings:
    frames: int = 0
    items: list[Finding] = field(default_factory=list)

    def add(self, kind: str, errors: Iterable[DataError], severity: str = "fault") -> None:
        for error in errors:
            for file, line, cause in error.places or [("", None, str(error))]:
                self.items.append(Finding(severity, kind, file, line, cause))

    @property
    def faults(self) -> list[Finding]:
        return [item for item in self.items if item.severity == "fault"]

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": REPORT_VERSION,
            "ok": not self.faults,
            "frames": self.frames,
            "findings": list(map(asdict, self.items)),
        }

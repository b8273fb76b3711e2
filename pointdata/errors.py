"""The errors that pointdata raises on purpose. Each message names a cause and a remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from os import PathLike


class PointdataError(Exception):
    """Base of every error below."""


class ConfigError(PointdataError, ValueError):
    """A config, argument or option is wrong."""


class DataError(PointdataError, ValueError):
    """A data file is missing or wrong."""

    places: Sequence[tuple[str, int | None, str]] = ()  # file, line and cause, where known

    @classmethod
    def at(cls, path: str | PathLike[str], cause: str, line: int | None = None) -> "DataError":
        error = cls(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")
        error.places = [(str(path), line, cause)]
        return error

    @classmethod
    def of_all(cls, errors: Sequence["DataError"]) -> "DataError":
        error = cls("\n".join(map(str, errors)))
        error.places = [place for each in errors for place in each.places]
        return error


class PipelineError(PointdataError, RuntimeError):
    """A transform failed, or no sample could be made."""


def suggestion(wrong: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest of `names`, or lists them all."""
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from: {', '.join(sorted(by_folded.values()))}."

"""A CSV that lists files with their labels, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import is_number, read_text

_NAMES = {"file": "path", "filename": "path", "file_path": "path", "class": "label"}


@dataclass
class Listing:
    """`columns` has "path" and "label", and any others under their names in lower case."""

    path: FilePath
    lines: list[int]
    columns: dict[str, list[str]]

    def label_numbers(self) -> list[int] | None:
        """The labels, if all are small whole numbers, also as pandas saves them: `2.0`."""
        texts = self.columns["label"]
        if texts and all(re.fullmatch(r"-?\d{1,5}(\.0+)?", text) for text in texts):
            return [int(float(text)) for text in texts]
        return None

    def values(self, name: str) -> np.ndarray:
        """A column as whole numbers, numbers or text. One that mixes the last two is refused."""
        texts = self.columns[name]
        is_id = any(re.fullmatch(r"0\d+|\d{20,}", text) for text in texts)
        if is_id or 2 * sum(is_number(text.replace(",", ".")) for text in texts) <= len(texts):
            return np.array(texts)
        if wrong := [row for row, text in enumerate(texts) if not is_number(text)]:
            cause = f"{name} is {texts[wrong[0]]!r}, among numbers. Write a number, with a point."
            raise DataError.at(self.path, cause, self.lines[wrong[0]])
        try:
            return np.array(list(map(int, texts)), np.int64)
        except OverflowError:
            return np.array(texts)
        except ValueError:
            return np.array(list(map(float, texts)))


def _header(cells: list[str]) -> list[str]:
    names = [cell.lower().replace(" ", "_") for cell in cells]
    return [name if _NAMES.get(name) in names else _NAMES.get(name, name) for name in names]


def read_listing(path: FilePath) -> Listing:
    """The header is the first row that names `path` and `label`. Rows above it are titles."""
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        try:
            header = next(
                (h for _, cells in rows if {"path", "label"} <= set(h := _header(cells))), None
            )
            if header is not None:
                return _listing(path, header, [(line, cells) for line, cells in rows if any(cells)])
        except csv.Error as error:
            raise DataError.at(path, f"this is not CSV ({error}).", reader.line_num) from None
    raise DataError.at(path, "no row has the headings `path` and `label`. Add such a header.")


def listings_beside(path: FilePath) -> Iterator[Listing]:
    """The other CSVs in a listing's folder that are listings too. Scans may be CSVs as well."""
    for other in sorted(set(Path(path).parent.glob("*.[cC][sS][vV]")) - {Path(path)}):
        with suppress(DataError, OSError):
            with open(other, "rb") as file:
                has_heading = re.search(rb"(?i)path|file", file.read(4096))
            if has_heading:
                yield read_listing(other)


def _listing(path: FilePath, header: list[str], rows: list[tuple[int, list[str]]]) -> Listing:
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise DataError.at(path, f"the header names a column twice: {named}.")
    listing = Listing(path, [line for line, _ in rows], {name: [] for name in named})
    for line, cells in rows:
        if any(cells[len(header) :]):
            cause = f"{len(cells)} cells, where the header has {len(header)}. Quote the separator."
            raise DataError.at(path, cause, line)
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if not row["path"] or not row["label"]:
            raise DataError.at(
                path, "the path or the label is empty. Fill it in, or remove the row.", line
            )
        row["path"] = row["path"].replace("\\", "/").removeprefix("./")
        for name in named:
            listing.columns[name].append(row[name])
    for name, texts in listing.columns.items():
        listing.columns[name] = [
            t[1:] if t[:1] == "'" and t[1:2] in tuple("'=+-@") else t for t in texts
        ]
    return listing


def format_listing(columns: dict[str, list[str]]) -> str:
    """Text that a spreadsheet would run gets an apostrophe, which `read_listing` takes off."""
    text = io.StringIO()
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text).writerows(
        [f"'{cell}" if cell[:1] in tuple("'=+-@") and not is_number(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()

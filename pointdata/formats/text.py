"""Rows of fields in text files, as editors and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pointdata import limits
from pointdata.errors import DataError
from pointdata.formats.files import FilePath, checked_size, unreadable

Value = TypeVar("Value")

_COMMENT = re.compile(r"#(?!(N/A|[A-Z/0]+[!?]|#{2,})$)")  # but not a spreadsheet's error value
_NO_VALUE = re.compile(r"(?i)[-+]?(nan|inf|infinity)|n/a|null|none|#n/a|#\S+[!?]")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


@dataclass
class Row:
    path: FilePath
    line: int
    fields: list[str]
    has_cells: bool = False  # commas or semicolons part the fields, so a space parts nothing

    def fault(self, cause: str) -> DataError:
        return DataError.at(self.path, cause, self.line)

    def numbers(self, start: int = 0, stop: int | None = None) -> list[float]:
        """A run of fields, which must all be finite numbers."""
        fields = self.fields[start:stop]
        with suppress(ValueError):
            if math.isfinite(sum(values := list(map(float, fields)))):
                return values
        for position, text in enumerate(fields, start + 1):
            if not is_number(text):
                hint = " Write decimals with a point." if _DECIMAL_COMMA.fullmatch(text) else ""
                raise self.fault(f"field {position} is {text!r}, not a finite number.{hint}")
        return list(map(float, fields))


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def read_text(path: FilePath, limit: int = limits.TEXT_BYTES) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            checked_size(path, file, limit)
            return file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeDecodeError:
        raise DataError.at(path, "this is not UTF-8 text. Save it as UTF-8.") from None


def split_rows(text: str, path: FilePath, with_comments: bool = False) -> list[Row]:
    """The rows that are not empty or `#` comments. Spaces, tabs, `,` or `;` part the fields."""
    lines = text.split("\n")
    if len(text) > limits.LINE and len(longest := max(lines, key=len)) > limits.LINE:
        cause = f"the line is over the limit of {limits.LINE:,} characters. Is this the right file?"
        raise DataError.at(path, cause, lines.index(longest) + 1)
    rows = (Row(path, number, *_fields(line)) for number, line in enumerate(lines, 1) if line)
    return [
        row for row in rows if row.fields and (with_comments or not _COMMENT.match(row.fields[0]))
    ]


def read_rows(path: FilePath) -> list[Row]:
    return split_rows(read_text(path), path)


def check_boxes(count: int, path: FilePath) -> None:
    if count > limits.BOXES:
        cause = f"{count:,} rows are over the limit of {limits.BOXES:,} for a frame. Split it."
        raise DataError.at(path, cause)


def data_rows(path: FilePath) -> tuple[list[Row], list[Row]]:
    """The rows of a table of numbers, and apart the title and header rows above them.

    A title has at most a stray number. A file with nothing below it has no title.
    """
    text = read_text(path, limits.LABEL_BYTES)
    if len(text) > limits.BOXES:
        check_boxes(sum(bool(line.strip(" \t,;")) for line in text.split("\n")), path)
    every = split_rows(text, path, with_comments=True)
    start = next((i for i, row in enumerate(every) if not _is_title(row)), len(every))
    if start == len(every) and all(len(row.fields) < 7 for row in every):
        start = 0
    for row in every[:start]:
        row.fields[:1] = row.fields[0].lstrip("#").split()  # np.savetxt comments its header
    return [row for row in every[start:] if not _COMMENT.match(row.fields[0])], every[:start]


def _is_title(row: Row) -> bool:
    if _COMMENT.match(row.fields[0]):
        return True
    if len(row.fields) > 7 and is_number(row.fields[3]) and is_number(row.fields[4]):
        return False  # the usual case, told quickly
    numbers = sum(is_number(text.replace(",", ".")) for text in row.fields)
    decimals = len(re.findall(r"\d\.\d", " ".join(row.fields)))
    is_broken_row = any(map(_NO_VALUE.fullmatch, row.fields)) or len(row.fields) > 2 * len(
        set(row.fields)
    )
    return (
        not is_broken_row
        and decimals < 3
        and (numbers == 0 or (numbers == 1 and len(row.fields) > 2))
    )


def each_row(rows: Iterable[Row], parse: Callable[[Row], Value]) -> list[Value]:
    """Parse them all, and raise one error that has a line for each bad one."""
    values, faults = [], []
    for row in rows:
        try:
            values.append(parse(row))
        except DataError as fault:
            faults.append(fault)
    if faults:
        raise DataError.of_all(faults)
    return values


def _fields(line: str) -> tuple[list[str], bool]:
    words = line.split()
    if 2 * line.count(";") > line.count(","):
        separator = ";"
    elif "," in line and not (len(words) > 2 and any(map(_DECIMAL_COMMA.fullmatch, words))):
        separator = ","
    elif '"' in line:
        line, separator = " ".join(words), " "
    else:
        return words, False
    cells = [
        cell.strip() for cell in next(csv.reader([line.replace("\0", "")], delimiter=separator))
    ]
    while cells and not cells[-1]:  # a spreadsheet pads short rows
        cells.pop()
    return (cells[0].split(), False) if len(cells) == 1 and separator != " " else (cells, True)

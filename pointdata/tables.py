"""Tables for people to read."""

from collections.abc import Iterable, Sequence
from typing import IO

from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: IO[str] | None = None
) -> None:
    """Cells are printed as they are, never read as markup. The first column holds names."""
    table, console = Table(), Console(file=file)
    for position, title in enumerate(header):
        table.add_column(Text(title), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    if not console.is_terminal:  # a log has no right edge
        console.width = 200
    console.print(table)

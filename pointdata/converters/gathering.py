"""Taking in the results of a converter's work on its frames."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from pointdata.converters.database_writer import DatabaseWriter
from pointdata.errors import DataError
from pointdata.parallel import Progress


def gather(
    results: Generator[Any, None, None],
    total: int,
    keep: Callable[[Any], None],
    database: DatabaseWriter | None,
    faults: list[DataError],
    progress: Progress | None,
) -> None:
    """`results` are from `Staging.map`: a value to `keep` and the points for the `database`."""
    with closing(results):
        for done, result in enumerate(results, 1):
            if isinstance(result, DataError):
                faults.append(result)
            else:
                value, cut = result
                keep(value)
                if database is not None and cut is not None:
                    database.append_points(cut)
            if progress is not None:
                progress(done, total)

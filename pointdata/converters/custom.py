"""A user's own scans and labels, with no camera."""

from typing import Any

from pointdata.converters.conversion import convert
from pointdata.converters.report import Report
from pointdata.formats.files import FilePath


def convert_custom(
    root_path: FilePath = "data/custom", out_dir: FilePath | None = None, **options: Any
) -> Report:
    """The options are those of `create-data custom`: see docs/own-data.md."""
    return convert("custom", root_path, out_dir, **options)

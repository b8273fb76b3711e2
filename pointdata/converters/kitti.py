"""KITTI, and datasets laid out like it."""

from typing import Any

from pointdata.converters.conversion import convert
from pointdata.converters.report import Report
from pointdata.formats.files import FilePath


def convert_kitti(
    root_path: FilePath = "data/kitti", out_dir: FilePath | None = None, **options: Any
) -> Report:
    """The options are those of `create-data kitti`: see docs/converting.md."""
    return convert("kitti", root_path, out_dir, **options)

"""How large an input may be. Each limit is far above real use: see docs/reliability.md."""

from collections.abc import Iterable
from typing import Any

POINTS = 50_000_000  # in a scan
FILE_BYTES = 2 << 30  # of a scan or an image
BOXES = 10_000  # in a frame
BOX_SIZE = 500.0  # metres: no ship is longer
LABEL_BYTES = 16 << 20  # of a frame's labels, calibration or plane
TEXT_BYTES = 1 << 30  # of a list, a CSV or a manifest
LINE = 10_000  # characters
CONFIG_DEPTH = 50
CONFIG_VALUES = 1_000_000


def check_claimed_points(counts: Iterable[Any]) -> None:
    """Before a library makes room for what a header claims."""
    if (most := max(map(int, counts), default=0)) > POINTS:
        raise ValueError(f"it claims {most:,} points, over the limit of {POINTS:,}")

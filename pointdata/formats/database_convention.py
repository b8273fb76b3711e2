"""Settling which box convention a database has. mmdet3d 0.x and 1.0rc write the same keys."""

from collections import Counter
from pathlib import Path

import numpy as np

from pointdata.errors import ConfigError
from pointdata.formats import conventions
from pointdata.formats.conventions import CENTRED, OLD, OURS
from pointdata.formats.database import DatabaseIndex
from pointdata.formats.files import read_bytes
from pointdata.ops import points_in_boxes

_WITNESSES = 200
_MARGIN = 0.02  # metres: OpenPCDet cuts a centimetre beyond its boxes


def settle_convention(index: DatabaseIndex, root: Path, stated: str | None) -> str:
    """The convention under which the objects' points lie inside their boxes."""
    if stated is not None:
        conventions.checked("box_convention", stated, OURS, OLD, CENTRED)
    if index.convention is not None and stated in (None, index.convention):
        return index.convention
    votes = _votes(index, root)
    winner, count = votes.most_common(1)[0] if votes else (None, 0)
    found = winner if count > 0.9 * votes.total() else None
    if stated is not None and found not in (None, stated):
        raise ConfigError(
            f"box_convention is {stated!r}, but the points of {count} objects lie in their boxes "
            f"only under {found!r}. Leave it out."
        )
    if settled := stated or found:
        return settled
    raise ConfigError(
        "the database's objects do not show which box convention it has. Give db_sampler "
        f"box_convention={OLD!r} if mmdet3d 0.x wrote it, or {OURS!r} if 1.0rc or later did."
    )


def _votes(index: DatabaseIndex, root: Path) -> Counter[str]:
    """An object votes if just one convention holds all its points. One that is square, or lies
    along an axis, fits both of mmdet3d's, so the long and slanted ones are asked."""
    slant = abs((index.boxes[:, 3] - index.boxes[:, 4]) * np.sin(2 * index.boxes[:, 6]))
    worth = slant * np.minimum(index.point_counts, 100)
    votes: Counter[str] = Counter()
    for row in np.argsort(-worth, kind="stable")[:_WITNESSES]:
        values, count = read_bytes(root / index.paths[row].decode()), index.point_counts[row]
        if count and len(values) >= 12 * count and len(values) % (4 * count) == 0:
            points = values.view("<f4").reshape(count, -1)[:, :3] + index.boxes[row, :3]
            fitting = [c for c in (OURS, OLD, CENTRED) if _holds(index.boxes[row], c, points)]
            votes.update(fitting if len(fitting) == 1 else [])
    return votes


def _holds(box: np.ndarray, convention: str, points: np.ndarray) -> bool:
    grown = conventions.to_ours(box[None, :7], convention) + _MARGIN * np.array(
        [0, 0, -1, 2, 2, 2, 0]
    )
    return bool(points_in_boxes(points, grown).all())

"""A sample in 3D, as one HTML file that needs no server and no network."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from pointdata.extras import require
from pointdata.formats.files import FilePath
from pointdata.viz.outlines import segments
from pointdata.viz.snapshots import Snapshot

_MAX_POINTS = 150_000  # more make a browser sluggish


def _lines(boxes: np.ndarray, name: str, colour: Sequence[float], dash: str) -> dict[str, Any]:
    ends = segments(boxes).reshape(-1, 2, 3)
    x, y, z = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 3).T
    line = {
        "color": "rgb({:.0f},{:.0f},{:.0f})".format(*np.multiply(colour, 255)),
        "width": 4,
        "dash": dash,
    }
    return {"x": x, "y": y, "z": z, "mode": "lines", "line": line, "name": escape(name)}


def _traces(shot: Snapshot) -> Iterator[dict[str, Any]]:
    x, y, z = shot.points[:: len(shot.points) // _MAX_POINTS + 1, :3].T
    marker = {"size": 1.2, "color": z, "colorscale": "Viridis"}
    yield {"x": x, "y": y, "z": z, "mode": "markers", "marker": marker, "name": "points"}
    groups: dict[tuple[str, bool], list[int]] = {}
    for row, key in enumerate(zip(shot.names, shot.is_pasted.tolist(), strict=True)):
        groups.setdefault(key, []).append(row)
    for (name, is_pasted), rows in sorted(groups.items()):
        label, dash = (f"{name} (pasted)", "dash") if is_pasted else (name, "solid")
        yield _lines(shot.boxes[rows], label, shot.colours[rows[0]], dash)
    if len(shot.obstacles):
        yield _lines(shot.obstacles, "other classes", (0.5, 0.5, 0.5), "solid")


def save_page(shots: Sequence[Snapshot], path: FilePath) -> None:
    """It opens on the last snapshot, with a button for each. plotly reads names as markup."""
    figure = require("plotly.graph_objects", "viz").Figure()
    owners = []
    for shot in shots:
        for trace in _traces(shot):
            figure.add_scatter3d(**trace, visible=shot is shots[-1])
            owners.append(shot)
    buttons = [
        {
            "label": escape(shot.title),
            "method": "restyle",
            "args": [{"visible": [o is shot for o in owners]}],
        }
        for shot in shots
    ]
    figure.update_layout(
        scene={"aspectmode": "data", "camera": {"eye": {"x": -2, "y": 0, "z": 1.6}}},
        updatemenus=[{"type": "buttons", "buttons": buttons, "active": len(shots) - 1}],
        margin=dict.fromkeys("lrtb", 10),
        legend={"y": 0.9},
        template="plotly_white",
    )
    figure.write_html(path, include_plotlyjs=True, config={"displaylogo": False})

"""PNGs of a sample from above, and through the camera."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pointdata.formats.files import FilePath
from pointdata.viz.outlines import segments
from pointdata.viz.snapshots import Snapshot

_NEAR = 0.2  # metres in front of the camera at which lines are cut
_DASHES = (0, (2, 1.2))


def _draw_boxes(axes: Any, shot: Snapshot, flatten: Callable[[np.ndarray], np.ndarray]) -> None:
    """`flatten` takes (K, 2, 3) segments to the picture's plane."""
    for lines in segments(shot.obstacles):
        axes.add_collection(LineCollection(list(flatten(lines)), colors="0.45", linewidths=0.7))
    for lines, colour, is_pasted in zip(
        segments(shot.boxes), shot.colours, shot.is_pasted, strict=True
    ):
        shown = np.unique(np.sort(flatten(lines).round(3).view(complex), axis=1), axis=0).view(
            float
        )
        style = _DASHES if is_pasted else "solid"
        axes.add_collection(
            LineCollection(list(shown), colors=[colour], linewidths=1.1, linestyles=style)
        )


def _finish(figure: Figure, shots: Sequence[Snapshot], path: FilePath) -> None:
    colours = {
        name: colour
        for shot in shots
        for name, colour in zip(shot.names, shot.colours, strict=True)
    }
    keys: dict[str, Any] = {name: {"color": colour} for name, colour in sorted(colours.items())}
    if any(shot.is_pasted.any() for shot in shots):
        keys["(pasted)"] = {"color": "black", "linestyle": _DASHES}
    if any(len(shot.obstacles) for shot in shots):
        keys["(other classes)"] = {"color": "0.45"}
    if keys:
        handles = [Line2D([], [], **style) for style in keys.values()]
        legend = figure.legend(
            handles, list(keys), loc="outside lower center", ncols=8, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    figure.savefig(path, dpi=110)


def save_birds_eye(shots: Sequence[Snapshot], path: FilePath) -> None:
    """Side by side, with x to the right and y up, framed on the boxes."""
    centres = np.vstack([np.zeros((1, 2)), *(shot.boxes[:, :2] for shot in shots)])
    if len(centres) == 1 and len(shots[0].points):
        centres = np.quantile(shots[0].points[:, :2], [0.02, 0.98], axis=0)
    margin = 6 + max(shot.boxes[:, 3].max(initial=0) for shot in shots) / 2
    low, high = centres.min(axis=0) - margin, centres.max(axis=0) + margin
    aspect = np.clip((high - low)[1] / (high - low)[0], 0.5, 1.3)
    figure = Figure((7 * len(shots), 6.6 * aspect + 1), layout="constrained")
    for axes, shot in zip(figure.subplots(1, len(shots), squeeze=False)[0], shots, strict=True):
        axes.plot(
            *shot.points[:, :2].T, ".", markersize=1, markeredgewidth=0, color="0.25", zorder=0
        )
        _draw_boxes(axes, shot, lambda lines: lines[..., :2].copy())
        axes.set(
            xlim=(low[0], high[0]),
            ylim=(low[1], high[1]),
            aspect="equal",
            xlabel="x, m",
            ylabel="y, m",
        )
        axes.set_title(shot.title, parse_math=False)
    _finish(figure, shots, path)


def _pixels(lines: np.ndarray, projection: np.ndarray) -> np.ndarray:
    ends = lines @ projection[:3, :3].T + projection[:3, 3]
    ends = ends[(ends[..., 2] > _NEAR).any(axis=1)]
    for own, other in ((0, 1), (1, 0)):
        behind = ends[:, own, 2] < _NEAR
        start, stop = ends[behind, own], ends[behind, other]
        ends[behind, own] = start + (stop - start) * (
            (_NEAR - start[:, 2:]) / (stop - start)[:, 2:]
        )
    return ends[..., :2] / ends[..., 2:]


def save_camera_view(shots: Sequence[Snapshot], path: FilePath) -> None:
    """One above the other, with the points coloured by depth."""
    figure = Figure((12, 4.1 * len(shots) + 0.4), layout="constrained")
    for axes, shot in zip(figure.subplots(len(shots), squeeze=False)[:, 0], shots, strict=True):
        image, projection = shot.image, shot.projection
        assert image is not None
        assert projection is not None
        seen = shot.points[:, :3] @ projection[:3, :3].T + projection[:3, 3]
        u, v, depth = seen[seen[:, 2] > _NEAR].T
        axes.imshow(image)
        axes.scatter(
            u / depth, v / depth, 1.2, np.log(depth), cmap="turbo", linewidths=0, alpha=0.7
        )
        _draw_boxes(axes, shot, partial(_pixels, projection=projection))
        axes.set(xlim=(0, image.shape[1]), ylim=(image.shape[0], 0), xticks=[], yticks=[])
        axes.set_title(shot.title, parse_math=False)
    _finish(figure, shots, path)

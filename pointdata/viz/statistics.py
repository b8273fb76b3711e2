"""What a dataset's objects are like, from its infos alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from pointdata.datasets import DetectionDataset
from pointdata.formats.files import FilePath
from pointdata.structures.frame import DONT_CARE


@dataclass
class ClassStatistics:
    """A row for each object."""

    sizes: np.ndarray
    distances: np.ndarray
    points: np.ndarray  # NaN where the infos do not say


def class_statistics(datasets: Sequence[DetectionDataset]) -> dict[str, ClassStatistics]:
    """Of every labelled class, served or not, the commonest first."""
    parts: dict[str, list[np.ndarray]] = {}
    for frames in (dataset.frames for dataset in datasets):
        columns = frames.objects.columns
        boxes = columns["boxes"]
        counts = columns.get("num_lidar_pts", np.full(len(boxes), np.nan))
        rows = np.column_stack([boxes[:, 3:6], np.hypot(boxes[:, 0], boxes[:, 1]), counts])
        for kind, name in enumerate(frames.class_names):
            if name != DONT_CARE:
                parts.setdefault(name, []).append(rows[columns["kinds"] == kind])
    tables = sorted(
        ((name, np.vstack(rows)) for name, rows in parts.items()), key=lambda t: -len(t[1])
    )
    return {name: ClassStatistics(rows[:, :3], rows[:, 3], rows[:, 4]) for name, rows in tables}


def save_plots(classes: dict[str, ClassStatistics], path: FilePath) -> None:
    figure = Figure((13, 2 + 0.6 * len(classes) + 2), layout="constrained")
    panels = figure.subplots(2, 3, sharey=True).ravel()
    places, each = range(len(classes)), classes.values()
    panels[0].bar_label(panels[0].barh(places, [len(own.sizes) for own in each]), padding=2)
    panels[0].margins(x=0.1)
    panels[0].set(title="objects", yticks=places, ylim=(len(classes) - 0.5, -0.5))
    spreads = {
        "distance, m": [own.distances for own in each],
        "points in the box": [own.points for own in each],
        **{
            f"{name}, m": [own.sizes[:, i] for own in each]
            for i, name in enumerate(("length", "width", "height"))
        },
    }
    for axes, (title, values) in zip(panels[1:], spreads.items(), strict=True):
        least, lower, median, upper, most = np.transpose(
            [np.quantile(v, [0, 0.25, 0.5, 0.75, 1]) for v in values]
        )
        axes.hlines(places, least, most, "0.6", linewidth=1)
        axes.hlines(places, lower, upper, linewidth=7)
        axes.plot(median, places, "k|", markersize=12)
        axes.set_title(title)
    panels[2].set_xscale("symlog", linthresh=1)
    for axes in panels[::3]:
        axes.set_yticklabels(list(classes), parse_math=False)
    figure.supxlabel(
        "Bars span the middle half, lines the whole range; ticks mark medians.", fontsize=9
    )
    figure.savefig(path, dpi=110)

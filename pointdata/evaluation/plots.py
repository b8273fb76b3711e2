"""Precision-recall curves."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure

from pointdata.evaluation.scores import Scores


def save_curves(scores: Scores, folder: Path) -> list[Path]:
    """A PNG for each class, at the strict thresholds."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for name in dict.fromkeys(case.name for case in scores.curves):
        cases = [case for case in scores.curves if case.name == name and case.overlaps != "loose"]
        kinds = list(dict.fromkeys(case.kind for case in cases))
        figure = Figure((3.6 * len(kinds), 3.8), layout="constrained")
        panels = dict(zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True))
        for case in cases:
            axes, curve = panels[case.kind], scores.curves[case]
            axes.plot(
                np.linspace(0, 1, len(curve)),
                curve,
                label=f"{case.level}: {scores.average(case, 'AP40'):.2f}",
            )
            axes.set(
                xlim=(0, 1),
                ylim=(0, 1.02),
                xlabel="recall",
                ylabel="likeness" if case.kind == "AOS" else "precision",
            )
            axes.set_title(
                f"{name}, {case.kind}, IoU {scores.thresholds[case]:g}", parse_math=False
            )
            axes.legend(title="AP40", loc="lower left")
        paths.append(folder / f"{quote(name, safe='')}.png")
        figure.savefig(paths[-1], dpi=110)
    return paths

"""What old-style trainers call on a dataset once they have its predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata.errors import ConfigError
from pointdata.registry import METRICS
from pointdata.structures import Frame


class Scoring:
    """`results` has `boxes_3d`, `scores_3d` and `labels_3d` for each frame in order, perhaps
    under `pts_bbox`. Further `settings` are the metric's.

    reverse_yaw: turn the boxes by half a turn, as the anchor heads of mmdet3d 0.x need.
    """

    METRIC = "KittiMetric"
    ann_file: Path
    box_convention: str
    classes: tuple[str, ...]
    metric_settings: dict[str, Any]
    positions: np.ndarray

    def checked_frames(self) -> list[Frame]:
        raise NotImplementedError

    def _score(
        self, results: Sequence[Any], reverse_yaw: bool, logger: Any, settings: dict
    ) -> tuple:
        own: dict[str, Any] = {
            "ann_file": self.ann_file,
            "box_convention": self.box_convention,
            **self.metric_settings,
        }
        if "ann_file" not in settings:
            own["frames"] = self.checked_frames()
        metric = METRICS.build({"type": self.METRIC, **own, **settings})
        return metric.score_list(results, self.positions, self.classes, reverse_yaw, logger)

    def evaluate(
        self,
        results: Sequence[Any],
        metric: str | Sequence[str] | None = None,
        logger: Any = None,
        reverse_yaw: bool = False,
        pipeline: Any = None,
        show: bool = False,
        **settings: Any,
    ) -> dict[str, float]:
        """`pipeline` is mmdet3d's for `show`, which is refused: `pointdata browse` draws."""
        if show or not set([metric] if isinstance(metric, str) else metric or ()) <= {
            "mAP",
            "bbox",
        }:
            raise ConfigError("metric can only be 'mAP' or 'bbox', and nothing can be shown.")
        return self._score(results, reverse_yaw, logger, settings)[0]

    def format_results(
        self, results: Sequence[Any], reverse_yaw: bool = False, **settings: Any
    ) -> tuple[Any, None]:
        """Write the files that `settings` name. Gives the results, and no temporary folder."""
        return self._score(results, reverse_yaw, None, {**settings, "format_only": True})[1], None

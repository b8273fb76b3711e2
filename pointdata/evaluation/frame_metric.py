"""What the metrics for trainers share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric

from pointdata.errors import ConfigError
from pointdata.evaluation.predictions import Prediction
from pointdata.formats.conventions import OLD, OURS, checked
from pointdata.formats.files import FilePath
from pointdata.formats.infos import read_infos
from pointdata.stores.commit import settle
from pointdata.structures import Frame


class FrameMetric(BaseMetric):
    """Gathers each frame's prediction, by its position in `ann_file`, from all ranks."""

    def __init__(
        self,
        ann_file: FilePath,
        frames: list[Frame] | None,
        box_convention: str,
        collect_device: str,
        prefix: str | None,
    ) -> None:
        """`frames` are those of `ann_file`, from a dataset that has read them."""
        super().__init__(collect_device, prefix)
        self.box_convention = checked("box_convention", box_convention, OURS, OLD)
        settle(Path(ann_file).parent)
        self.frames = read_infos(ann_file) if frames is None else frames
        self._positions = {frame.name: position for position, frame in enumerate(self.frames)}

    def process(self, data_batch: Any, data_samples: Sequence[Mapping[str, Any]]) -> None:
        for sample in data_samples:
            name = sample.get("frame_id")  # mmdet3d's own datasets give only a position
            if name is not None and name not in self._positions:
                raise ConfigError(f"Frame {name} is not in the evaluator's ann_file.")
            position = sample["sample_idx"] if name is None else self._positions[name]
            self.results.append(
                (position, Prediction.of(sample["pred_instances_3d"], self.box_convention))
            )

    def score(
        self, by_position: Mapping[int, Prediction], classes: Sequence[str], nest: str, logger: Any
    ) -> tuple[dict[str, float], Any]:
        """Write what was asked for. Gives the figures, under `nest`, and the results."""
        raise NotImplementedError

    def compute_metrics(self, results: list) -> dict[str, float]:
        """mmengine hands predictions back as plain tuples, and its sampler repeats some frames."""
        by_position = {position: Prediction(*prediction) for position, prediction in results}
        return self.score(
            by_position, self.dataset_meta["classes"], "pred_instances_3d", "current"
        )[0]

    def score_list(
        self,
        results: Sequence[Any],
        positions: np.ndarray,
        classes: Sequence[str],
        reverse_yaw: bool,
        logger: Any,
    ) -> tuple[dict[str, float], Any]:
        """An old-style trainer's list, with a result for each of a dataset's frames in order."""
        if len(results) != len(positions):
            raise ConfigError(f"There are {len(results)} results for {len(positions)} frames.")
        nest = "pts_bbox" if results and "pts_bbox" in results[0] else ""
        own = (
            Prediction.of(r[nest] if nest else r, self.box_convention, reverse_yaw) for r in results
        )
        return self.score(dict(zip(positions.tolist(), own, strict=True)), classes, nest, logger)

"""Predictions as nuScenes' results file, which its devkit scores."""

import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError, PipelineError
from pointdata.evaluation.frame_metric import FrameMetric
from pointdata.evaluation.predictions import Prediction
from pointdata.extras import require
from pointdata.formats.conventions import CENTRED, OURS, from_ours
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.manifest import manifest_of
from pointdata.formats.nuscenes_infos import CLASSES
from pointdata.formats.pickles import parse_pickle
from pointdata.registry import METRICS
from pointdata.structures import Frame

MAX_BOXES = 500  # of a frame
_RANGES = dict(zip(CLASSES, (50, 50, 50, 50, 50, 40, 40, 40, 30, 30), strict=True))
_MOVING = 0.2  # m/s
_ATTRIBUTES = {  # at rest, and moving
    **dict.fromkeys(CLASSES[:5], ("vehicle.parked", "vehicle.moving")),
    **dict.fromkeys(("bicycle", "motorcycle"), ("cycle.without_rider", "cycle.with_rider")),
    "bus": ("vehicle.stopped", "vehicle.moving"),
    "pedestrian": ("pedestrian.standing", "pedestrian.moving"),
}
_ERRORS = dict(
    trans_err="mATE", scale_err="mASE", orient_err="mAOE", vel_err="mAVE", attr_err="mAAE"
)


def _entries(prediction: Prediction, classes: Sequence[str], frame: Frame) -> Iterator[dict]:
    """The best-scored boxes within their class's range, in the global frame."""
    lidar2ego, ego2global = frame.poses
    turn, names = (ego2global @ lidar2ego)[:3, :3], prediction.names(classes)
    boxes = np.pad(from_ours(prediction.boxes, CENTRED), [(0, 0), (0, 2)])
    in_ego = boxes[:, :3] @ lidar2ego[:3, :3].T + lidar2ego[:3, 3]
    centres = (in_ego @ ego2global[:3, :3].T + ego2global[:3, 3]).tolist()
    headings = np.column_stack([np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]) @ turn[:2, :2].T
    velocities = (boxes[:, 7:9] @ turn[:2, :2].T).tolist()
    is_near = np.hypot(in_ego[:, 0], in_ego[:, 1]) <= [_RANGES[name] for name in names]
    order = np.argsort(-prediction.scores, kind="stable")
    for row in order[is_near[order]][:MAX_BOXES]:
        half_yaw = math.atan2(headings[row, 1], headings[row, 0]) / 2
        yield {
            "sample_token": frame.name,
            "translation": centres[row],
            "size": boxes[row, [4, 3, 5]].tolist(),
            "rotation": [math.cos(half_yaw), 0.0, 0.0, math.sin(half_yaw)],
            "velocity": velocities[row],
            "detection_name": names[row],
            "detection_score": prediction.scores.item(row),
            "attribute_name": _ATTRIBUTES.get(names[row], ("", ""))[
                math.hypot(*velocities[row]) > _MOVING
            ],
        }


@METRICS.register_module()
class NuScenesMetric(FrameMetric):
    """Writes `results_nusc.json` under `jsonfile_prefix`, for the devkit to score."""

    default_prefix = "NuScenes metric"

    def __init__(
        self,
        data_root: FilePath,
        ann_file: FilePath,
        metric: str = "bbox",
        modality: Mapping[str, bool] | None = None,
        format_only: bool = False,
        jsonfile_prefix: FilePath | None = None,
        eval_version: str = "detection_cvpr_2019",
        box_convention: str = OURS,
        prefix: str | None = None,
        collect_device: str = "cpu",
        backend_args: Mapping[str, Any] | None = None,
        frames: list[Frame] | None = None,
    ) -> None:
        arguments.local_storage(backend_args)
        if metric != "bbox" or (format_only and not jsonfile_prefix):
            raise ConfigError("metric can only be 'bbox', and format_only needs a jsonfile_prefix.")
        super().__init__(ann_file, frames, box_convention, collect_device, prefix)
        self.data_root, self.modality = data_root, {"use_lidar": True, **(modality or {})}
        self.format_only, self.jsonfile_prefix = format_only, jsonfile_prefix
        if not format_only:  # now, and not after a pass over the frames
            self._prepare_scoring(ann_file, eval_version)

    def _prepare_scoring(self, ann_file: FilePath, eval_version: str) -> None:
        infos = parse_pickle(read_bytes(ann_file), ann_file)
        self._version = (infos.get("metainfo") or infos["metadata"])["version"]
        if all(frame.objects is None for frame in self.frames):
            raise ConfigError(f"{ann_file} has no labels. Give format_only and a jsonfile_prefix.")
        if manifest := manifest_of(Path(ann_file)):
            roots = self.data_root, Path(ann_file).parent / manifest.source_root
            self.data_root = roots[not Path(roots[0], self._version).is_dir()]
        if not Path(self.data_root, self._version).is_dir():
            remedy = "Give the metric the download as data_root, or the dataset as source_root."
            raise ConfigError(f"{self.data_root} has no tables {self._version}. {remedy}")
        try:
            configs = require("nuscenes.eval.detection.config", "nuscenes")
            self._rules = configs.config_factory(eval_version)
        except AssertionError:
            raise ConfigError(f"The devkit has no eval_version {eval_version!r}.") from None

    def score(
        self, by_position: Mapping[int, Prediction], classes: Sequence[str], nest: str, logger: Any
    ) -> tuple[dict[str, float], Any]:
        classes = [name.lower() for name in classes]
        if unknown := set(classes) - set(CLASSES):
            raise ConfigError(f"nuScenes scores none of {sorted(unknown)}.")
        frames = ((self.frames[position], own) for position, own in sorted(by_position.items()))
        results = {frame.name: list(_entries(own, classes, frame)) for frame, own in frames}
        meta = {
            f"use_{name}": bool(self.modality.get(f"use_{name}"))
            for name in ("lidar", "camera", "radar", "map", "external")
        }
        with tempfile.TemporaryDirectory() as spare:
            path = Path(self.jsonfile_prefix or spare, nest, "results_nusc.json")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"meta": meta, "results": results}))
            figures = {} if self.format_only else {"NDS": 0.0, "mAP": 0.0}
            if figures and any(results.values()):  # the devkit fails on no box at all
                figures = self._devkit_scores(path, classes)
        return {
            f"{nest or 'pts_bbox'}_NuScenes/{key}": value for key, value in figures.items()
        }, str(path)

    def _devkit_scores(self, path: Path, classes: Sequence[str]) -> dict[str, float]:
        devkit = require("nuscenes", "nuscenes")
        scorer = require("nuscenes.eval.detection.evaluate", "nuscenes").NuScenesEval
        split = "mini_val" if self._version.endswith("mini") else "val"
        try:
            tables = devkit.NuScenes(self._version, str(self.data_root), verbose=False)
            run = scorer(tables, self._rules, str(path), split, str(path.parent), verbose=False)
            summary = run.main(render_curves=False)
        except AssertionError as error:
            needs = f"It needs every frame of the official {split} split, and sizes above 0."
            raise PipelineError(f"The devkit refuses the results: {error} {needs}") from None
        figures = {"NDS": summary["nd_score"], "mAP": summary["mean_ap"]}
        figures |= {_ERRORS[key]: value for key, value in summary["tp_errors"].items()}
        for name in classes:
            figures |= {
                f"{name}_AP_dist_{d}": value for d, value in summary["label_aps"][name].items()
            }
            figures |= {
                f"{name}_{key}": value for key, value in summary["label_tp_errors"][name].items()
            }
        return figures

"""The KITTI score for trainers: mmengine's metric, which old-style datasets call too."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine.logging import print_log

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.evaluation import predictions
from pointdata.evaluation.annotations import Annotations
from pointdata.evaluation.folders import write_results
from pointdata.evaluation.frame_metric import FrameMetric
from pointdata.evaluation.predictions import Prediction
from pointdata.evaluation.protocols import protocol_named
from pointdata.evaluation.scores import evaluate
from pointdata.formats.conventions import OLD, OURS
from pointdata.formats.files import FilePath
from pointdata.formats.pickles import format_pickle
from pointdata.registry import METRICS
from pointdata.structures import Frame
from pointdata.tables import print_table


@METRICS.register_module()
class KittiMetric(FrameMetric):
    """mmdet3d's arguments and keys. docs/evaluation.md has them."""

    default_prefix = "Kitti metric"

    def __init__(
        self,
        ann_file: FilePath,
        pcd_limit_range: Sequence[float] | None = None,
        format_only: bool = False,
        submission_prefix: FilePath | None = None,
        pklfile_prefix: FilePath | None = None,
        protocol: str | None = None,
        iou_thresholds: Mapping[str, float] | None = None,
        distance_bands: Sequence[float] | None = None,
        box_convention: str = OURS,
        prefix: str | None = None,
        collect_device: str = "cpu",
        backend_args: Mapping[str, Any] | None = None,
        metric: str | Sequence[str] = "bbox",
        default_cam_key: str = "CAM2",
        frames: list[Frame] | None = None,
    ) -> None:
        arguments.local_storage(backend_args)
        if metric not in ("bbox", ["bbox"]) or default_cam_key != "CAM2":
            raise ConfigError("metric can only be 'bbox', and default_cam_key 'CAM2'.")
        super().__init__(ann_file, frames, box_convention, collect_device, prefix)
        has_cameras = all(frame.calibration is not None for frame in self.frames)
        self.rules: dict[str, Any] = dict(
            iou_thresholds=iou_thresholds, distance_bands=distance_bands
        )
        self.protocol = protocol or ("kitti" if has_cameras else "lidar")
        protocol_named(self.protocol, **self.rules)
        limits = pcd_limit_range or (predictions.KITTI_RANGE if self.protocol == "kitti" else None)
        self.limits = None if limits is None else arguments.point_range(limits)
        if not format_only and all(frame.objects is None for frame in self.frames):
            raise ConfigError(
                f"{ann_file} has no labels. Give format_only and a submission_prefix."
            )
        self.format_only, self.submission_prefix, self.pklfile_prefix = (
            format_only,
            submission_prefix,
            pklfile_prefix,
        )

    def process(self, data_batch: Any, data_samples: Sequence[Mapping[str, Any]]) -> None:
        if self.format_only and not (self.submission_prefix or self.pklfile_prefix):
            raise ConfigError("format_only needs a submission_prefix to write to.")
        super().process(data_batch, data_samples)

    def score(
        self,
        by_position: Mapping[int, Prediction],
        classes: Sequence[str],
        nest: str,
        logger: Any,
    ) -> tuple[dict[str, float], list[dict]]:
        """Write what was asked for. Gives the figures, and each frame's results."""
        positions, uses_camera = sorted(by_position), self.protocol == "kitti"
        frames = [self.frames[position] for position in positions]
        each = [
            predictions.as_result(by_position[position], classes, frame, self.limits, uses_camera)
            for position, frame in zip(positions, frames, strict=True)
        ]
        found, names = Annotations.of_frames(each), [frame.name for frame in frames]
        records = [predictions.as_record(name, *own) for name, own in zip(names, each, strict=True)]
        if self.submission_prefix:
            origins = None if uses_camera else [0 if f.origin is None else f.origin for f in frames]
            write_results(Path(self.submission_prefix, nest), names, found, origins)
        if self.pklfile_prefix:
            path = Path(f"{Path(self.pklfile_prefix, nest)}".removesuffix(".pkl") + ".pkl")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(format_pickle(records))
        if len(frames) < len(self.frames):
            warnings.warn(
                f"Only {len(frames)} of the {len(self.frames)} frames have results.", stacklevel=2
            )
        kept = [prediction.within(self.limits) for prediction in by_position.values()]
        if dropped := sum(int((~mask).sum()) for mask in kept):
            total = sum(map(len, kept))
            print_log(
                f"{dropped} of {total} boxes are outside pcd_limit_range {self.limits}.", logger
            )
        if self.format_only:
            return {}, records
        truth = Annotations.of_frames(
            [predictions.as_truth(frame, uses_camera) for frame in frames]
        )
        scores = evaluate(truth, found, classes, self.protocol, **self.rules)
        print_table(*scores.table(), file=(text := io.StringIO()))
        print_log("\n".join(["", text.getvalue(), *scores.notes]), logger)
        figures = scores.flat()
        if self.box_convention == OLD:  # which knew AP11 alone
            figures |= {key.replace("_AP11", ""): figures[key] for key in figures if "_AP11" in key}
        return {f"{nest}/KITTI/{key}".lstrip("/"): value for key, value in figures.items()}, records

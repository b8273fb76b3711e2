"""A sample as it is before and after a pipeline."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from pointdata.datasets import DetectionDataset
from pointdata.datasets.base import parts_of
from pointdata.errors import ConfigError, DataError, PipelineError
from pointdata.randomness import generator
from pointdata.transforms import (
    Collect3D,
    Compose,
    DefaultFormatBundle3D,
    LoadPoints,
    MultiScaleFlipAug3D,
    Normalize,
    Pack3DDetInputs,
)
from pointdata.transforms.cache import CachedPoints
from pointdata.transforms.camera_view import current_projection
from pointdata.transforms.images import load_image
from pointdata.transforms.load_annotations import lift_boxes
from pointdata.transforms.sample import Sample, final_points, obstacles_of

_FORMATTING = Collect3D, DefaultFormatBundle3D, Pack3DDetInputs


@dataclass
class Snapshot:
    title: str
    points: np.ndarray
    boxes: np.ndarray
    names: list[str]
    colours: np.ndarray  # (N, 3), from 0 to 1
    is_pasted: np.ndarray
    obstacles: np.ndarray
    image: np.ndarray | None  # RGB
    projection: np.ndarray | None  # from `points` to `image`


def detection_datasets(dataset: Any) -> list[DetectionDataset]:
    found = [part for part in parts_of(dataset) if isinstance(part, DetectionDataset)]
    if not found:
        raise ConfigError("This needs a dataset of frames with boxes, such as KittiDataset.")
    return found


def before_and_after(dataset: DetectionDataset, index: int, seed: int = 0) -> list[Snapshot]:
    """As loaded, and as the pipeline leaves it ahead of formatting. Of variants, the last."""
    steps = _showable(dataset.pipeline)
    loading = [step for step in steps if type(step).__name__.startswith("LoadPoints")] or [
        LoadPoints()
    ]
    snapshots = []
    for title, pipeline in (("before", loading), ("after", steps)):
        sample = dataset.get_data_info(index)
        dataset.pre_pipeline(sample)
        if "eval_ann_info" in sample:
            lift_boxes(sample, sample["eval_ann_info"])
        sample.update(
            rng=generator(seed, index),
            epoch=0,
            is_pasted=np.zeros(len(sample["gt_labels_3d"]), bool),
        )
        if (result := Compose(pipeline)(sample)) is None:
            raise PipelineError(f"The pipeline returned None for frame {sample['frame_id']}.")
        snapshots.append(_snapshot(f"{sample['frame_id']}, {title}", result, dataset))
    return snapshots


def _showable(pipeline: Compose) -> list[Any]:
    steps: list[Any] = []
    for step in takewhile(lambda step: not isinstance(step, _FORMATTING), pipeline.transforms):
        if isinstance(step, CachedPoints):
            steps += step.transforms.transforms
        elif isinstance(step, MultiScaleFlipAug3D):
            steps += [
                lambda sample, preset=step.presets[-1]: sample | preset,
                *_showable(step.transforms),
            ]
        elif not isinstance(step, Normalize):
            steps.append(step)
    return steps


def _snapshot(title: str, sample: Sample, dataset: DetectionDataset) -> Snapshot:
    labels = np.asarray(sample["gt_labels_3d"])
    palette = np.resize(dataset.metainfo["palette"], (len(dataset.classes), 3)) / 255
    is_pasted = sample["is_pasted"] if len(sample["is_pasted"]) == len(labels) else labels < 0
    image = sample.get("img")
    if image is None and "img_path" in sample and "lidar2img" in sample:
        with suppress(DataError):  # a LiDAR-only pipeline does without it
            image = load_image(sample)
    return Snapshot(
        title,
        final_points(sample).array,
        np.asarray(getattr(sample["gt_bboxes_3d"], "tensor", sample["gt_bboxes_3d"])),
        [dataset.classes[label] for label in labels],
        palette[labels],
        is_pasted,
        obstacles_of(sample),
        None if image is None else image[..., ::-1].astype(np.uint8),
        None if image is None else current_projection(sample),
    )

"""A config that is ready for the dataset that was just converted."""

import hashlib
import math
from collections.abc import Collection, Sequence

import numpy as np

from pointdata.converters.output import Output
from pointdata.converters.report import Report
from pointdata.formats.manifest import index_name, infos_name
from pointdata.structures import Frame

MIN_POINTS = 5  # of an object that is worth pasting
_MAX_TARGET = 15

_TEMPLATE = """\
# Written by `pointdata create-data` from the training split. If you edit it, it is kept.
data_root = "{{{{fileDirname}}}}"  # this file's folder
class_names = {classes}
point_cloud_range = {bounds}
mean_sizes = {sizes}  # length, width, height of each class, for anchors

db_sampler = dict(
    data_root=data_root,
    info_path=data_root + "/" + {index},
    prepare=dict(filter_by_min_points={least}),
    sample_groups={targets},
)
train_pipeline = [
    dict(type="LoadPoints"),
    dict(type="LoadAnnotations3D"),
    dict(type="ObjectSample", db_sampler=db_sampler, ground_from_scan=True, avoid_structure=True),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5),
    dict(type="GlobalRotScaleTrans", rot_range=[-0.3925, 0.3925], scale_ratio_range=[0.95, 1.05]),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="ObjectRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="PointShuffle"),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    dict(type="LoadPoints"),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="Collect3D", keys=["points"]),
]

frames = dict(type="{dataset}", data_root=data_root, metainfo=dict(classes=class_names))
"""
_LOADER = """\
{split}_dataloader = dict(
    batch_size={batch_size},
    num_workers=2,
    dataset=dict(frames, ann_file={file}, {settings}),
)
"""


def write_config(dataset: str, output: Output, report: Report) -> str:
    """One that the user has edited stays. Gives the digest of the last that we wrote."""
    text = _config_text(dataset, output.tag, report.splits.get("train", []), report.splits)
    path, earlier = output.config_path, output.previous.config_sha256 if output.previous else ""
    if text is None:
        report.notes.append("The training split has no labelled object, so no config was written.")
        return earlier
    digest = hashlib.sha256(text.encode()).hexdigest()
    if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() not in (earlier, digest):
        report.notes.append(f"{path} is yours, and was kept. Delete it to get a new one.")
        return earlier
    output.staging.write(path.name, text.encode())
    report.notes.append(f"A config for this dataset: {path}")
    return digest


def _literal(value: object) -> str:
    """mmengine substitutes between double braces, also within strings."""
    return ascii(value).replace("{{", "\\x7b\\x7b")


def _config_text(
    dataset: str, tag: str, frames: Sequence[Frame], splits: Collection[str]
) -> str | None:
    """None if the training frames hold no object."""
    solid = [frame.objects.select(frame.objects.solid_rows) for frame in frames if frame.objects]
    names = [name for objects in solid for name in objects.names]
    if not names:
        return None
    boxes = np.vstack([objects.boxes for objects in solid]).astype(float)
    is_seen = np.concatenate([objects.fields["num_lidar_pts"] for objects in solid]) >= MIN_POINTS
    spellings = {name.casefold(): name for name in sorted(set(names), reverse=True)}
    kinds = np.array([spellings[name.casefold()] for name in names])
    rows = {name: kinds == name for name in sorted(spellings.values())}
    targets = {
        name: min(
            2 * math.ceil(own.sum() / len(frames)) + 2,
            _MAX_TARGET,
            int((own & is_seen).sum()) + math.ceil(own.sum() / len(frames)),
        )
        for name, own in rows.items()
        if (own & is_seen).any()
    }
    text = _TEMPLATE.format(
        classes=_literal(list(rows)),
        bounds=_bounds(boxes[is_seen] if is_seen.any() else boxes),
        sizes=[boxes[own, 3:6].mean(axis=0).round(2).tolist() for own in rows.values()],
        index=_literal(index_name(tag)),
        least=_literal(dict.fromkeys(targets, MIN_POINTS)),
        targets=_literal(targets),
        dataset=dataset,
    )
    for split in splits:
        is_train = split == "train"
        settings = (
            "pipeline=train_pipeline" if is_train else "pipeline=test_pipeline, test_mode=True"
        )
        file = _literal(infos_name(tag, split))
        text += _LOADER.format(
            split=split, batch_size=4 if is_train else 1, file=file, settings=settings
        )
    return text


def _bounds(boxes: np.ndarray) -> list[float]:
    """Room for nearly all boxes wherever a flip and a turn take them, in steps of 3.2 m, which
    the usual voxel sizes divide."""

    def most(values: np.ndarray) -> float:
        return float(np.quantile(values, 0.995, method="higher"))

    radii = np.hypot(boxes[:, 3], boxes[:, 4]) / 2
    distances, bearings = (
        np.hypot(boxes[:, 0], boxes[:, 1]),
        abs(np.arctan2(boxes[:, 1], boxes[:, 0])),
    )
    side = distances * np.sin(np.clip(np.pi / 2, bearings - 0.4, bearings + 0.4))
    ahead, behind = (distances * np.cos(np.clip(bearings + turn, 0, np.pi)) for turn in (-0.4, 0.4))
    x0, x1, y = (
        round(3.2 * math.ceil(max(1.05 * most(v + radii), 0) / 3.2), 1)
        for v in (-behind, ahead, side)
    )
    return [
        0 - x0,
        -y,
        -math.ceil(most(-boxes[:, 2]) + 1),
        x1,
        y,
        math.ceil(most(boxes[:, 2] + boxes[:, 5]) + 1),
    ]

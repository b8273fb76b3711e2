"""Run in mmdet3d's environment: its KITTI protocol, with shapely's IoU in place of its own."""

import json
import pickle
import sys
import types
from pathlib import Path

import numpy as np
from mmdet3d.evaluation.functional.kitti_utils import eval as protocol

from tests.oracles import polygon


def rotated_iou(a, b, criterion=-1):
    """Rows of x, z, length, width and a clockwise angle. Criterion 2 asks for the shared area."""
    first, second = (
        [polygon([x, z, 0, *sizes, 0, -r]) for x, z, *sizes, r in side] for side in (a, b)
    )
    result = np.zeros((len(a), len(b)))
    is_near = (
        (abs(a[:, None, :2] - b[:, :2]).max(axis=2) < 20) & (a[:, None, 2] > 0) & (b[:, 2] > 0)
    )
    for i, j in zip(*is_near.nonzero(), strict=True):
        shared = first[i].intersection(second[j]).area
        result[i, j] = (
            shared if criterion == 2 else shared / (first[i].area + second[j].area - shared)
        )
    return result


sys.modules[f"{protocol.__package__}.rotate_iou"] = types.SimpleNamespace(
    rotate_iou_gpu_eval=rotated_iou
)
truth, found = pickle.loads(Path(sys.argv[1]).read_bytes())
figures = protocol.kitti_eval(
    truth, found, ["Pedestrian", "Cyclist", "Car"], ["bbox", "bev", "3d"]
)[1]
print(json.dumps({key.removeprefix("KITTI/"): float(value) for key, value in figures.items()}))

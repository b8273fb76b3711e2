"""Real KITTI frames as a user's own dataset, with a convention error put into the labels."""

import numpy as np

from tests.trees import kitti

# What is done to rows of x y z (centre) l w h yaw, and what the remedy must hold.
ERRORS = {
    "z at the bottom": (
        lambda b: b - np.outer(b[:, 5], [0, 0, 0.5, 0, 0, 0, 0]),
        "--box-origin bottom",
    ),
    "z at the top": (lambda b: b + np.outer(b[:, 5], [0, 0, 0.5, 0, 0, 0, 0]), "--box-origin top"),
    "width first": (lambda b: b[:, [0, 1, 2, 4, 3, 5, 6]], "--size-order wlh"),
    "height first": (lambda b: b[:, [0, 1, 2, 5, 4, 3, 6]], "--size-order hwl"),
    "clockwise": (lambda b: b * [1, 1, 1, 1, 1, 1, -1], "--negate-yaw"),
    "degrees": (lambda b: b * [1, 1, 1, 1, 1, 1, 180 / np.pi], "--yaw-degrees"),
    "quarter turn": (lambda b: b + np.array([0, 0, 0, 0, 0, 0, np.pi / 2]), "--yaw-offset -90"),
    "x and y swapped": (lambda b: b[:, [1, 0, 2, 3, 4, 5, 6]], "--label-axes y,x,z"),
    "y mirrored": (lambda b: b * [1, -1, 1, 1, 1, 1, -1], "--label-axes x,-y,z"),
    "feet": (lambda b: b * [*[1 / 0.3048] * 6, 1], "--label-units ft"),
    "centimetres": (lambda b: b * [100, 100, 100, 100, 100, 100, 1], "--label-units cm"),
}


def write_own(converted, root, spoil=lambda boxes: boxes, split="trainval", indices=None):
    for folder in ("points", "labels"):
        (root / folder).mkdir(parents=True)
    dataset = kitti(
        converted, split=split, data_prefix=dict(pts="training/velodyne"), indices=indices
    )
    for info in map(dataset.get_data_info, range(len(dataset))):
        boxes = info["ann_info"]["gt_bboxes_3d"].array.astype(float)
        boxes[:, 2] += boxes[:, 5] / 2
        rows = zip(spoil(boxes).round(4), info["ann_info"]["gt_names"], strict=True)
        text = "".join(f"{' '.join(map(str, box))} {name}\n" for box, name in rows)
        (root / f"labels/{info['frame_id']}.txt").write_text(text)
        (root / f"points/{info['frame_id']}.bin").symlink_to(info["lidar_path"])
    return root

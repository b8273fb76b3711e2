"""From nuScenes' tables to the entry that mmdet3d 1.4 has for a key frame."""

import math
from itertools import product
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from pointdata.formats.nuscenes_infos import CLASSES, IMAGE_SHAPE, POINT_WIDTH
from pointdata.formats.nuscenes_tables import CAMERAS, LIDAR, Box, Capture, Tables, pose_matrices
from pointdata.ops.projection import project_corners
from pointdata.structures.calibration import padded

_CATEGORIES = {
    **{f"vehicle.{name}": name for name in ("car", "truck", "trailer", "bicycle", "motorcycle")},
    **{f"vehicle.bus.{kind}": "bus" for kind in ("bendy", "rigid")},
    **{
        f"human.pedestrian.{kind}": "pedestrian"
        for kind in ("adult", "child", "construction_worker", "police_officer")
    },
    "vehicle.construction": "construction_vehicle",
    "movable_object.trafficcone": "traffic_cone",
    "movable_object.barrier": "barrier",
}
LABELS = {category: CLASSES.index(name) for category, name in _CATEGORIES.items()}
_ATTRIBUTES = (
    *("cycle.with_rider", "cycle.without_rider"),
    *("pedestrian.moving", "pedestrian.standing", "pedestrian.sitting_lying_down"),
    *("vehicle.moving", "vehicle.parked", "vehicle.stopped"),
)
_MAX_GAP = 1.5  # seconds to a neighbouring annotation, beyond which the velocity is unknown
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def category_of(tables: Tables, box: Box) -> str:
    return tables.categories[tables.instances[box.instance_token].category_token].name


def to_item(tables: Tables, token: str, position: int, max_sweeps: int, is_labelled: bool) -> dict:
    key = tables.key_captures[token]
    cameras, sweeps = {name: key[name] for name in CAMERAS if name in key}, [key[LIDAR]]
    while len(sweeps) <= max_sweeps and sweeps[-1].prev:
        sweeps.append(tables.captures[sweeps[-1].prev])
    captures = [*sweeps, *cameras.values()]
    mounts = pose_matrices([tables.mounts[capture.calibrated_sensor_token] for capture in captures])
    poses = pose_matrices([tables.poses[capture.ego_pose_token] for capture in captures])
    from_global = np.linalg.inv(poses @ mounts)
    from_lidar = from_global @ poses[0] @ mounts[0]
    to_ego, to_global, to_sensor = (
        m.astype(np.float32).tolist() for m in (mounts, poses, from_lidar)
    )
    scan = {"num_pts_feats": POINT_WIDTH, "lidar_path": PurePosixPath(sweeps[0].filename).name}
    item: dict[str, Any] = {
        "sample_idx": position,
        "token": token,
        "timestamp": tables.key_frames[token].timestamp / 1e6,
        "ego2global": to_global[0],
        "images": {},
        "lidar_points": scan | {"lidar2ego": to_ego[0]},
    }
    for i, sweep in enumerate(sweeps[1:], 1):
        points = {
            "num_pts_feats": None,
            "lidar_path": sweep.filename,
            "lidar2ego": to_ego[i],
            "lidar2sensor": to_sensor[i],
        }
        entry = _stamp(sweep) | {"ego2global": to_global[i], "lidar_points": points}
        item.setdefault("lidar_sweeps", []).append(entry)
    for i, (name, capture) in enumerate(cameras.items(), len(sweeps)):
        item["images"][name] = _stamp(capture) | {
            "img_path": PurePosixPath(capture.filename).name,
            "cam2img": tables.mounts[capture.calibrated_sensor_token].camera_intrinsic,
            "cam2ego": to_ego[i],
            "lidar2cam": to_sensor[i],
        }
    item["instances"] = []
    if is_labelled:
        boxes = _GlobalBoxes(tables, tables.boxes_of.get(token, []))
        item["instances"] = boxes.in_lidar(from_global[0])
        item["cam_instances"] = {
            name: boxes.in_camera(from_global[i], item["images"][name]["cam2img"], capture)
            for i, (name, capture) in enumerate(cameras.items(), len(sweeps))
        }
    return item


def _stamp(capture: Capture) -> dict[str, Any]:
    return {"timestamp": capture.timestamp / 1e6, "sample_data_token": capture.token}


def _velocity(tables: Tables, box: Box) -> tuple[float, float, float]:
    """From its neighbours in time, level. NaN if they are missing or too far."""
    first, last = (tables.boxes[token] if token else box for token in (box.prev, box.next))
    start, stop = (1e-6 * tables.key_frames[own.sample_token].timestamp for own in (first, last))
    if not 0 < stop - start <= _MAX_GAP * (bool(box.prev) + bool(box.next)):
        return math.nan, math.nan, 0
    x, y = ((last.translation[axis] - first.translation[axis]) / (stop - start) for axis in (0, 1))
    return x, y, 0


class _GlobalBoxes:
    def __init__(self, tables: Tables, boxes: list[Box]) -> None:
        self._boxes, self._poses = boxes, pose_matrices(boxes)
        self._sizes = np.reshape([box.size for box in boxes], (-1, 3))[:, [1, 0, 2]]
        self._velocities = np.reshape([_velocity(tables, box) for box in boxes], (-1, 3))
        self._labels = np.array([LABELS.get(category_of(tables, box), -1) for box in boxes], int)
        names = (
            tables.attributes[box.attribute_tokens[0]].name if box.attribute_tokens else ""
            for box in boxes
        )
        self._attributes = [(*_ATTRIBUTES, name).index(name) for name in names]

    def _placed(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The boxes' poses, their turns about z and their velocities in another frame."""
        poses = matrix @ self._poses
        return (
            poses,
            np.arctan2(-poses[:, 0, 1], poses[:, 0, 0]),
            self._velocities @ matrix[:3, :3].T,
        )

    def in_lidar(self, matrix: np.ndarray) -> list[dict]:
        poses, yaws, velocities = self._placed(matrix)
        rows = np.column_stack([poses[:, :3, 3], self._sizes, yaws, velocities[:, :2]]).tolist()
        return [
            {
                "bbox_label": label,
                "bbox_3d": row[:7],
                "bbox_3d_isvalid": box.num_lidar_pts + box.num_radar_pts > 0,
                "bbox_label_3d": label,
                "num_lidar_pts": box.num_lidar_pts,
                "num_radar_pts": box.num_radar_pts,
                "velocity": row[7:],
            }
            for box, label, row in zip(self._boxes, self._labels.tolist(), rows, strict=True)
        ]

    def in_camera(self, matrix: np.ndarray, intrinsic: list, capture: Capture) -> list[dict]:
        """For monocular models: the boxes that show in the image."""
        poses, yaws, velocities = self._placed(matrix)
        ahead = np.flatnonzero((poses[:, 2, 3] > 0) & (self._labels >= 0))
        centres, cam2img = poses[ahead, :3, 3], padded(intrinsic)
        corners = (_CORNERS * self._sizes[ahead, None]) @ poses[ahead, :3, :3].swapaxes(
            1, 2
        ) + centres[:, None]
        outlines = project_corners(
            corners, cam2img, capture.width or IMAGE_SHAPE[1], capture.height or IMAGE_SHAPE[0]
        )
        pixels = centres @ cam2img[:2, :3].T / centres[:, 2:]
        parts = (
            centres,
            self._sizes[ahead][:, [0, 2, 1]],
            -yaws[ahead],
            velocities[ahead, ::2],
            pixels,
            outlines,
        )
        return [
            {
                "bbox_label": self._labels.item(i),
                "bbox_label_3d": self._labels.item(i),
                "bbox": row[11:],
                "bbox_3d_isvalid": True,
                "bbox_3d": row[:7],
                "velocity": row[7:9],
                "center_2d": row[9:11],
                "depth": row[2],
                "attr_label": self._attributes[i],
            }
            for i, row in zip(ahead.tolist(), np.column_stack(parts).tolist(), strict=True)
            if row[11] < row[13]  # false for NaN
        ]

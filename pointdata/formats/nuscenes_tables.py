"""nuScenes' JSON tables. Only the records and fields that a conversion needs are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import read_bytes

Row = TypeVar("Row", bound="Record")
LIDAR = "LIDAR_TOP"
CAMERAS = (
    "CAM_FRONT",
    "CAM_FRONT_RIGHT",
    "CAM_FRONT_LEFT",
    "CAM_BACK",
    "CAM_BACK_LEFT",
    "CAM_BACK_RIGHT",
)


class Record(msgspec.Struct, gc=False):
    token: str


class Named(Record):
    name: str


class Sensor(Record):
    channel: str


class Pose(Record):
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]  # w, x, y, z


class Mount(Pose):
    sensor_token: str
    camera_intrinsic: list[list[float]]


class KeyFrame(Record):
    timestamp: float  # microseconds
    scene_token: str


class Capture(Record):
    sample_token: str
    ego_pose_token: str
    calibrated_sensor_token: str
    filename: str
    timestamp: float
    is_key_frame: bool
    prev: str
    width: int = 0
    height: int = 0


class Instance(Record):
    category_token: str


class Box(Pose):
    sample_token: str
    instance_token: str
    size: tuple[float, float, float]  # width, length, height
    num_lidar_pts: int
    num_radar_pts: int
    prev: str
    next: str
    attribute_tokens: tuple[str, ...] = ()


def _table(
    folder: Path, name: str, kind: type[Row], keep: Callable[[Row], Any] = bool
) -> dict[str, Row]:
    """Decoded record by record, so that the millions which are not kept take no memory."""
    path, decode = folder / f"{name}.json", msgspec.json.Decoder(kind).decode
    data = read_bytes(path)
    start = 3 * (data[:3].tobytes() == b"\xef\xbb\xbf")
    try:
        records = map(decode, msgspec.json.decode(data[start:].data, type=list[msgspec.Raw]))
        return {record.token: record for record in records if keep(record)}
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise DataError.at(
            path, f"this is not a nuScenes table ({error}). Download it again."
        ) from None


@dataclass
class Tables:
    """By token. `key_captures` and `boxes_of` are by the token of the key frame."""

    folder: Path

    def __post_init__(self) -> None:
        self.scenes, self.categories, self.attributes = (
            _table(self.folder, name, Named) for name in ("scene", "category", "attribute")
        )
        self.key_frames = _table(self.folder, "sample", KeyFrame)
        self.mounts = _table(self.folder, "calibrated_sensor", Mount)
        sensors = _table(self.folder, "sensor", Sensor)
        channels = {
            t: sensors[m.sensor_token].channel
            for t, m in self.mounts.items()
            if m.sensor_token in sensors
        }

        def is_needed(capture: Capture) -> bool:
            channel = channels.get(capture.calibrated_sensor_token)
            return channel == LIDAR or (capture.is_key_frame and channel in CAMERAS)

        self.captures = _table(self.folder, "sample_data", Capture, is_needed)
        used = {capture.ego_pose_token for capture in self.captures.values()}
        self.poses = _table(self.folder, "ego_pose", Pose, lambda pose: pose.token in used)
        self.instances = _table(self.folder, "instance", Instance)
        self.boxes = _table(self.folder, "sample_annotation", Box)
        self.key_captures: dict[str, dict[str, Capture]] = {}
        for capture in self.captures.values():
            if capture.is_key_frame:
                channel = channels[capture.calibrated_sensor_token]
                self.key_captures.setdefault(capture.sample_token, {})[channel] = capture
        self.boxes_of: dict[str, list[Box]] = {}
        for box in self.boxes.values():
            self.boxes_of.setdefault(box.sample_token, []).append(box)


def pose_matrices(poses: list[Any]) -> np.ndarray:
    """(N, 4, 4), from each one's own frame to its parent's."""
    quaternions = np.array([pose.rotation for pose in poses]).reshape(-1, 4)
    lengths = np.linalg.norm(quaternions, axis=1, keepdims=True)
    if not (abs(lengths - 1) < 0.1).all():
        raise ValueError("a rotation is no unit quaternion")
    w, x, y, z = (quaternions / lengths).T
    matrices = np.tile(np.eye(4), (len(poses), 1, 1))
    turn = [
        [-y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, -x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, -x * x - y * y],
    ]
    matrices[:, :3, :3] += 2 * np.transpose(turn, (2, 0, 1))
    matrices[:, :3, 3] = np.reshape([pose.translation for pose in poses], (-1, 3))
    return matrices

"""A generated dataset in KITTI's format: a ray-cast LiDAR over a road with traffic on it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from pointdata.formats import kitti_labels
from pointdata.formats.camera_frame import boxes_to_camera, camera_corners
from pointdata.ops import box_collision, points_in_boxes
from pointdata.ops.projection import project_corners
from pointdata.structures import Calibration

ROAD_Z = -1.73
IMAGE_SIZE = (1242, 375)
_SIZES = {"Car": (3.9, 1.6, 1.5), "Pedestrian": (0.8, 0.6, 1.75), "Cyclist": (1.75, 0.6, 1.7)}
_COUNTS = {"Car": 5, "Pedestrian": 3, "Cyclist": 2}
WALLS = np.array([[0, side * 16, ROAD_Z, 150, 1, 5, 0] for side in (-1, 1)])
_MAX_RANGE = 80.0
_CALIBRATION = Calibration(
    {"CAM2": np.array([[720, 0, 620, 45], [0, 720, 175, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])},
    np.eye(4),
    np.array([[0, -1, 0, 0], [0, 0, -1, -0.08], [1, 0, 0, -0.27], [0, 0, 0, 1]]),
)


def place_objects(rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """Class names and (N, 7) boxes that stand on the road, in view, and apart."""
    names: list[str] = []
    boxes = np.zeros((0, 7))
    for name, count in _COUNTS.items():
        while names.count(name) < count:
            x = rng.uniform(7, 45)
            y = rng.uniform(-1, 1) * min(0.6 * x, 12)
            sizes = np.multiply(_SIZES[name], rng.uniform(0.9, 1.1, 3))
            box = np.array([[x, y, ROAD_Z, *sizes, rng.uniform(-np.pi, np.pi)]])
            if not box_collision(box + np.array([0, 0, 0, 1, 1, 0, 0]), boxes).any():
                names.append(name)
                boxes = np.vstack([boxes, box])
    return names, boxes


def cast_rays(boxes: np.ndarray, rng: np.random.Generator, steps: int = 900) -> np.ndarray:
    """The (N, 4) float32 scan of a 64-beam sensor at the origin, with `steps` rays a beam."""
    pitch, turn = np.meshgrid(
        np.radians(np.linspace(2, -24.8, 64)),
        np.linspace(-np.pi, np.pi, steps, endpoint=False) + 1e-4,
        indexing="ij",
    )
    level = np.cos(pitch)
    rays = np.stack([level * np.cos(turn), level * np.sin(turn), np.sin(pitch)]).reshape(3, -1)
    distance = np.where(rays[2] < 0, ROAD_Z / rays[2], np.inf)
    reflectance = np.full(len(distance), 0.2)
    for box in boxes:
        entry = _entry_distance(rays, box)
        reflectance[entry < distance] = rng.uniform(0.3, 0.9)
        distance = np.minimum(distance, entry)
    seen = distance < _MAX_RANGE
    positions = rays[:, seen] * (distance[seen] + rng.normal(0, 0.01, seen.sum()))
    return np.column_stack([*positions, reflectance[seen]]).astype(np.float32)


def _entry_distance(rays: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Where each ray meets a solid a little smaller than the box, as labels have a margin."""
    x, y, z, length, width, height, yaw = box
    to_box = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    centre = (to_box @ [x, y, z + height / 2])[:, None]
    half = np.array([[length], [width], [height]]) / 2 - 0.05
    local = to_box @ rays
    first, second = (centre - half) / local, (centre + half) / local
    entry, leave = np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)
    return np.where((entry > 0) & (entry < leave), entry, np.inf)


def _label_values(boxes: np.ndarray) -> np.ndarray:
    camera_boxes = boxes_to_camera(boxes, _CALIBRATION)
    values = np.zeros((len(boxes), 14))
    values[:, kitti_labels.CAMERA_BOX] = camera_boxes
    values[:, kitti_labels.BOX_2D] = project_corners(
        camera_corners(camera_boxes), _CALIBRATION.cam2img, *IMAGE_SIZE
    )
    bearing = np.arctan2(camera_boxes[:, 0], camera_boxes[:, 2])
    values[:, kitti_labels.ALPHA] = camera_boxes[:, 6] - bearing
    return values


def _picture(values: np.ndarray, rng: np.random.Generator) -> Image.Image:
    image = Image.new("RGB", IMAGE_SIZE, (150, 190, 230))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 175, *IMAGE_SIZE), (90, 90, 90))
    for row in sorted(values, key=lambda row: -row[kitti_labels.CAMERA_BOX[2]]):
        draw.rectangle(row[kitti_labels.BOX_2D].tolist(), tuple(rng.integers(0, 256, 3).tolist()))
    return image


def _calibration_text() -> str:
    matrices = {f"P{camera}": _CALIBRATION.cam2img[:3] for camera in range(4)}
    matrices |= {"R0_rect": np.eye(3), "Tr_velo_to_cam": _CALIBRATION.velo_to_cam[:3]}
    matrices["Tr_imu_to_velo"] = np.eye(4)[:3]
    return "".join(f"{key}: {' '.join(map(str, rows.flat))}\n" for key, rows in matrices.items())


def write_kitti_scene(
    root: Path, train: int = 12, val: int = 4, test: int = 2, seed: int = 0
) -> None:
    """Write a raw KITTI tree with that many frames. The same seed gives the same frames."""

    def file(*parts: str) -> Path:
        root.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
        return root.joinpath(*parts)

    rng = np.random.default_rng(seed)
    road_height = _CALIBRATION.velo_to_cam[1] @ [0, 0, ROAD_Z, 1]
    splits = {"train": range(train), "val": range(train, train + val), "test": range(test)}
    for split, numbers in splits.items():
        part = "testing" if split == "test" else "training"
        file("ImageSets", f"{split}.txt").write_text("".join(f"{n:06d}\n" for n in numbers))
        for frame in (f"{number:06d}" for number in numbers):
            names, boxes = place_objects(rng)
            values = _label_values(boxes)
            scan = cast_rays(np.vstack([WALLS, boxes]), rng)
            values[~points_in_boxes(scan, boxes).any(axis=0), kitti_labels.OCCLUDED] = 2
            scan.tofile(file(part, "velodyne", f"{frame}.bin"))
            _picture(values, rng).save(file(part, "image_2", f"{frame}.png"), compress_level=1)
            file(part, "calib", f"{frame}.txt").write_text(_calibration_text())
            if part == "training":
                lines = map(kitti_labels.format_label, names, values)
                file(part, "label_2", f"{frame}.txt").write_text("".join(lines))
                plane = f"# Plane\nWidth 4\nHeight 1\n0 -1 0 {road_height:.4f}\n"
                file(part, "planes", f"{frame}.txt").write_text(plane)

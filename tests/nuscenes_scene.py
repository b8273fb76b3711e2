"""The generated scene as nuScenes, seen from a tilted sensor on a car that drives and turns.

For a benchmark: python -m tests.nuscenes_scene OUT 20 560
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from pointdata.ops import box_collision, points_in_boxes
from pointdata.scene import ROAD_Z, WALLS, cast_rays

START = np.array([600.0, 1600.0, 0])  # on the map
WALL_Y = START[1] + 15.55  # the face of one of the two
SCENES = {"scene-0061": "train", "scene-0553": "train", "scene-0103": "val"}
KINDS = {
    "vehicle.car": (12, 4.5, 1.9, 1.6),
    "vehicle.truck": (2, 7, 2.5, 3),
    "vehicle.trailer": (1, 9, 2.5, 3),
    "vehicle.bus.rigid": (1, 11, 2.9, 3.4),
    "vehicle.construction": (1, 6, 2.7, 3),
    "vehicle.bicycle": (2, 1.7, 0.6, 1.3),
    "vehicle.motorcycle": (2, 2.1, 0.8, 1.5),
    "human.pedestrian.adult": (7, 0.7, 0.7, 1.8),
    "movable_object.trafficcone": (3, 0.4, 0.4, 1),
    "movable_object.barrier": (3, 0.5, 2.5, 1),
    "animal": (1, 1, 0.5, 0.8),
}
CAMERAS = dict(FRONT=0, FRONT_RIGHT=-55, FRONT_LEFT=55, BACK=180, BACK_LEFT=110, BACK_RIGHT=-110)
MOUNT, TILT = np.array([0.9, 0, -ROAD_Z]), Rotation.from_euler("zyx", [-1.57, 0.02, 0.01])


def pose(position, turn):
    return dict(
        translation=list(map(float, position)), rotation=np.roll(turn.as_quat(), 1).tolist()
    )


def yaw(angle):
    return Rotation.from_rotvec([0, 0, angle])


def traffic(rng):
    names, boxes = [], np.zeros((0, 7))
    for name, (count, *sizes) in KINDS.items():
        while names.count(name) < count:
            box = np.array(
                [
                    [
                        rng.uniform(-25, 40),
                        rng.choice([-1, 1]) * rng.uniform(5, 12),
                        0,
                        *sizes,
                        rng.uniform(-3, 3),
                    ]
                ]
            )
            if not box_collision(box * [1, 1, 1, 1.1, 1.1, 1, 1], boxes).any():
                names, boxes = [*names, name], np.vstack([boxes, box])
    return names, boxes


def write_scene(root, tables, scene, key_frames, steps, rng):
    def add(table, token, chained=False, **fields):
        """Tokens that are chained end in a number."""
        stem, _, number = token.rpartition("-")
        before = tables[table].get(f"{stem}-{int(number) - 1}") if chained else None
        tables[table][token] = dict(token=token, **fields)
        if chained:
            tables[table][token].update(prev=before["token"] if before else "", next="")
            (before or {}).update(next=token)

    names, boxes = traffic(rng)
    velocities = rng.normal(0, 0.3, (len(boxes), 2))
    add("scene", scene, name=scene, log_token="log", first_sample_token=f"{scene}-0")
    for k, name in enumerate(names):
        add("instance", f"{scene}.{k}", category_token=name)
    for tick in range(10 * key_frames - 9):
        time, is_key, sample = tick / 20, tick % 10 == 0, f"{scene}-{-(-tick // 10)}"
        stamp = int((1.5e9 + 100 * len(tables["scene"]) + time) * 1e6)
        heading, place = 0.6 * np.sin(time), np.array([2 * time, np.sin(time / 2), 0])
        now = boxes + np.pad(velocities * time, [(0, 0), (0, 5)])
        seen = np.vstack([now, WALLS - [0, 0, ROAD_Z, 0, 0, 0, 0]])
        seen[:, :3], seen[:, 6] = (
            yaw(-heading).apply(seen[:, :3] - place) - MOUNT,
            seen[:, 6] - heading,
        )
        level = cast_rays(seen, rng, steps)
        points = np.column_stack(
            [TILT.inv().apply(level[:, :3]), 255 * level[:, 3], np.arange(len(level)) % 32]
        )
        add("ego_pose", f"{scene}.{tick}", **pose(START + place, yaw(heading)))
        for channel in ["LIDAR_TOP", *(f"CAM_{name}" for name in CAMERAS if is_key)]:
            is_lidar = channel == "LIDAR_TOP"
            folder = f"{'samples' if is_key else 'sweeps'}/{channel}"
            file = f"{folder}/{stamp}.{'pcd.bin' if is_lidar else 'jpg'}"
            shape = dict(width=0, height=0) if is_lidar else dict(width=1600, height=900)
            links = dict(
                sample_token=sample,
                ego_pose_token=f"{scene}.{tick}",
                calibrated_sensor_token=channel,
            )
            add(
                "sample_data",
                f"{scene}.{channel}-{tick}",
                True,
                filename=file,
                timestamp=stamp,
                is_key_frame=is_key,
                **links,
                **shape,
            )
            if is_lidar:
                points.astype(np.float32).tofile(root / file)
        if is_key:
            add("sample", sample, True, timestamp=stamp, scene_token=scene)
            counts = points_in_boxes(level, seen).sum(axis=0)
            for k, box in enumerate(now[: len(now) if tick == 0 else -2]):  # two are seen just once
                fields = pose(START + box[:3] + [0, 0, box[5] / 2], yaw(box[6]))
                fields |= dict(
                    size=box[[4, 3, 5]].tolist(), num_lidar_pts=int(counts[k]), num_radar_pts=k % 2
                )
                fields |= dict(visibility_token="4", attribute_tokens=["vehicle.moving"] * (k < 12))
                add(
                    "sample_annotation",
                    f"{scene}.{k}-{tick // 10}",
                    True,
                    sample_token=sample,
                    instance_token=f"{scene}.{k}",
                    **fields,
                )


def write_nuscenes(root, key_frames=3, steps=120):
    for folder in ("v1.0-mini", "samples/LIDAR_TOP", "sweeps/LIDAR_TOP", "maps", "ImageSets"):
        (root / folder).mkdir(parents=True)
    Image.new("L", (8, 8)).save(root / "maps/map.png")
    mounts = {"LIDAR_TOP": pose(MOUNT, TILT) | dict(camera_intrinsic=[])}
    for name, degrees in CAMERAS.items():
        turn = yaw(np.radians(degrees)) * Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
        mounts[f"CAM_{name}"] = pose([1, 0, 1.5], turn) | dict(
            camera_intrinsic=[[1260.0, 0, 800], [0, 1260, 450], [0, 0, 1]]
        )
    fixed = {
        "category": {name: dict(name=name) for name in KINDS},
        "attribute": {"vehicle.moving": dict(name="vehicle.moving")},
        "visibility": {"4": {}},
        "log": {"log": {}},
        "map": {"map": dict(log_tokens=["log"], filename="maps/map.png")},
        "sensor": {
            c: dict(channel=c, modality="lidar" if c[0] == "L" else "camera") for c in mounts
        },
        "calibrated_sensor": {
            channel: dict(sensor_token=channel, **own) for channel, own in mounts.items()
        },
    }
    tables = {
        name: {}
        for name in ("scene", "instance", "ego_pose", "sample", "sample_data", "sample_annotation")
    }
    for seed, (scene, split) in enumerate(SCENES.items()):
        write_scene(root, tables, scene, key_frames, steps, np.random.default_rng(seed))
        with open(root / f"ImageSets/{split}.txt", "a") as file:
            print(scene, file=file)
    for name, rows in (fixed | tables).items():
        records = [{"token": token, **row} for token, row in rows.items()]
        (root / f"v1.0-mini/{name}.json").write_text(json.dumps(records))
    return root


if __name__ == "__main__":
    write_nuscenes(Path(sys.argv[1]), *map(int, sys.argv[2:]))

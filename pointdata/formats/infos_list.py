"""KITTI infos as a list of dicts with `annos`: mmdet3d up to 1.0rc, and OpenPCDet."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from pointdata.formats import conventions, kitti_labels
from pointdata.structures import Calibration, Frame, Objects
from pointdata.structures.calibration import MAIN_CAMERA, padded
from pointdata.structures.frame import sample_idx


def to_mmdet3d_item(frame: Frame, part: str) -> dict:
    item = _item(frame)
    item["image"]["image_idx"] = sample_idx(frame.name)
    if frame.image_file is not None:
        item["image"]["image_path"] = f"{part}/image_2/{frame.image_file}"
    item["point_cloud"]["velodyne_path"] = f"{part}/velodyne/{frame.scan_file}"
    if frame.camera_plane is not None:
        item["plane"] = frame.camera_plane
    if frame.objects is not None:
        item["annos"]["group_ids"] = np.arange(len(frame.objects), dtype=np.int32)
    return item


def to_openpcdet_item(frame: Frame, part: str) -> dict:
    item = _item(frame)
    item["image"]["image_idx"] = item["point_cloud"]["lidar_idx"] = frame.name
    item["calib"] = {key: item["calib"][key] for key in ("P2", "R0_rect", "Tr_velo_to_cam")}
    item["calib"]["R0_rect"] = item["calib"]["R0_rect"].astype(np.float32)
    if frame.objects is not None:
        annos, solid = item["annos"], frame.objects.boxes[frame.objects.solid_rows]
        annos["gt_boxes_lidar"] = conventions.from_ours(
            solid.astype(np.float64), conventions.CENTRED
        )
        annos["occluded"] = annos["occluded"].astype(np.float64)
        annos["score"] = np.where(annos["score"] == 0, -1, annos["score"])
        annos.update({key: annos[key].astype(np.float32) for key in ("bbox", "location")})
    return item


def _item(frame: Frame) -> dict[str, Any]:
    calibration = frame.calibration
    assert calibration is not None
    matrices = {f"P{camera[-1]}": matrix for camera, matrix in calibration.projections.items()}
    matrices["P2"] = calibration.cam2img
    matrices |= {"R0_rect": calibration.rectification, "Tr_velo_to_cam": calibration.velo_to_cam}
    if calibration.imu_to_velo is not None:
        matrices["Tr_imu_to_velo"] = calibration.imu_to_velo
    item: dict[str, Any] = {
        "image": {},
        "point_cloud": {"num_features": frame.point_width},
        "calib": {key: matrix.copy() for key, matrix in matrices.items()},
    }
    if frame.image_shape is not None:
        item["image"]["image_shape"] = np.array(frame.image_shape, np.int32)
    if frame.objects is not None:
        item["annos"] = _annos(frame.objects)
    return item


def _annos(objects: Objects) -> dict[str, np.ndarray]:
    fields, index = objects.fields, np.full(len(objects), -1, np.int32)
    index[objects.solid_rows] = range(len(objects.solid_rows))
    return {
        "name": np.array(objects.names, str),
        **{key: fields[key] for key in ("truncated", "occluded", "alpha", "score")},
        "bbox": fields["gt_bboxes"],
        "location": fields["camera_boxes"][:, :3],
        "dimensions": fields["camera_boxes"][:, 3:6],
        "rotation_y": fields["camera_boxes"][:, 6],
        "index": index,
        "difficulty": fields["difficulty"].astype(np.int32),
        "num_points_in_gt": fields["num_lidar_pts"].astype(np.int32),
    }


def to_frames(infos: Sequence[dict]) -> list[Frame]:
    return list(map(_frame, infos))


def _frame(item: dict) -> Frame:
    image, cloud, matrices = item["image"], item["point_cloud"], item["calib"]
    calibration = Calibration(
        {MAIN_CAMERA: padded(matrices["P2"])},
        padded(matrices["R0_rect"]),
        padded(matrices["Tr_velo_to_cam"]),
    )
    scan = PurePath(cloud.get("velodyne_path") or f"{cloud['lidar_idx']}.bin")
    shape = image.get("image_shape")
    default_image = "" if shape is None else f"{scan.stem}.png"
    return Frame(
        name=scan.stem,
        scan_file=scan.name,
        point_width=int(cloud["num_features"]),
        objects=_objects(item["annos"], calibration) if "annos" in item else None,
        calibration=calibration,
        image_file=PurePath(image.get("image_path", default_image)).name or None,
        image_shape=None if shape is None else (int(shape[0]), int(shape[1])),
        camera_plane=np.asarray(item["plane"], np.float64) if "plane" in item else None,
    )


def _objects(annos: dict[str, np.ndarray], calibration: Calibration) -> Objects:
    names = list(map(str, annos["name"]))
    if not names:
        return Objects()
    values = np.zeros((len(names), 15))
    values[:, :3] = np.column_stack([annos[key] for key in ("truncated", "occluded", "alpha")])
    values[:, kitti_labels.BOX_2D] = annos["bbox"]
    values[:, kitti_labels.SCORE] = np.maximum(annos.get("score", 0), 0)
    box = [annos[key] for key in ("location", "dimensions", "rotation_y")]
    values[:, kitti_labels.CAMERA_BOX] = np.column_stack(box)
    objects = kitti_labels.to_objects(names, values, calibration)
    for key, field in (("difficulty", "difficulty"), ("num_points_in_gt", "num_lidar_pts")):
        if key in annos:
            objects.fields[field] = np.asarray(annos[key], np.int64)
    return objects

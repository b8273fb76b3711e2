"""Infos in the schema of mmdet3d 1.1 to 1.4: `metainfo` and a `data_list`."""

import sys
from collections.abc import Iterable
from operator import itemgetter
from pathlib import PurePath
from typing import Any

import numpy as np

from pointdata.formats.camera_frame import boxes_to_lidar, camera_corners
from pointdata.formats.kitti_labels import CLASSES
from pointdata.formats.manifest import BOX_CONVENTION
from pointdata.ops.projection import project_corners
from pointdata.structures import Calibration, Frame, Objects
from pointdata.structures.calibration import MAIN_CAMERA, padded
from pointdata.structures.frame import DONT_CARE, sample_idx

# An instance's key; the field of `Objects` that holds it, and that field's type.
_INSTANCE_FIELDS: dict[str, tuple[str, type]] = {
    "bbox": ("gt_bboxes", np.float64),
    "bbox_3d": ("camera_boxes", np.float64),
    "depth": ("depths", np.float64),
    "center_2d": ("centers_2d", np.float64),
    "num_lidar_pts": ("num_lidar_pts", np.int64),
    "difficulty": ("difficulty", np.int64),
    "truncated": ("truncated", np.float64),
    "occluded": ("occluded", np.int64),
    "alpha": ("alpha", np.float64),
    "score": ("score", np.float64),
}


# The infos of KITTI-like datasets hold camera boxes. Others say that they hold ours.
_LIDAR_BOXES = {"box_convention": BOX_CONVENTION}


def categories_of(frames: Iterable[Frame], dataset: str = "kitti") -> dict[str, int]:
    """In alphabetical order, but for KITTI's own classes, which have mmdet3d's numbers."""
    found = {name for frame in frames if frame.objects for name in frame.objects.names}
    first = CLASSES if dataset == "kitti" else ()
    names = (*first, *sorted(found - {*first, DONT_CARE}))
    return {**{name: label for label, name in enumerate(names)}, DONT_CARE: -1}


def metainfo_of(categories: dict[str, int], dataset: str) -> dict:
    metainfo = {"categories": categories, "dataset": dataset, "info_version": "1.1"}
    return metainfo | ({} if dataset == "kitti" else _LIDAR_BOXES)


def to_item(frame: Frame, categories: dict[str, int]) -> dict:
    calibration = frame.calibration
    lidar_points: dict[str, Any] = {
        "num_pts_feats": frame.point_width,
        "lidar_path": frame.scan_file,
    }
    item: dict[str, Any] = {"sample_idx": sample_idx(frame.name), "lidar_points": lidar_points}
    if frame.origin is not None:
        lidar_points["origin"] = frame.origin.tolist()
    if calibration is None:
        item["instances"] = _lidar_instances(frame.objects or Objects(), categories)
        return item if frame.objects is not None else item | {"is_labelled": False}
    lidar_points["Tr_velo_to_cam"] = calibration.velo_to_cam.tolist()
    if calibration.imu_to_velo is not None:
        lidar_points["Tr_imu_to_velo"] = calibration.imu_to_velo.tolist()
    item["images"] = _images(frame, calibration)
    item["instances"] = _instances(frame.objects, categories) if frame.objects else []
    if frame.camera_plane is not None:
        item["plane"] = frame.camera_plane
    if frame.objects is not None:
        item["cam_instances"] = {MAIN_CAMERA: _camera_instances(frame, item["instances"])}
    return item


def _images(frame: Frame, calibration: Calibration) -> dict:
    images: dict[str, Any] = {  # one string for each key, so that the pickle's bytes never vary
        sys.intern(camera): {
            "cam2img": matrix.tolist(),
            "lidar2img": (matrix @ calibration.lidar2cam).tolist(),
        }
        for camera, matrix in {**calibration.projections, MAIN_CAMERA: calibration.cam2img}.items()
    }
    height, width = frame.image_shape or (None, None)
    known = {"img_path": frame.image_file, "height": height, "width": width}
    images[MAIN_CAMERA].update({key: value for key, value in known.items() if value is not None})
    images[MAIN_CAMERA]["lidar2cam"] = calibration.lidar2cam.tolist()
    images["R0_rect"] = calibration.rectification.tolist()
    return images


def _lidar_instances(objects: Objects, categories: dict[str, int]) -> list[dict]:
    return [
        {
            "bbox_3d": objects.boxes[row].tolist(),
            "bbox_label_3d": categories[objects.names[row]],
            "num_lidar_pts": objects.fields["num_lidar_pts"].item(row),
        }
        for row in objects.solid_rows
    ]


def _instances(objects: Objects, categories: dict[str, int]) -> list[dict]:
    columns = {key: objects.fields[name].tolist() for key, (name, _) in _INSTANCE_FIELDS.items()}
    columns["bbox_label"] = columns["bbox_label_3d"] = [categories[n] for n in objects.names]
    indices = {row: index for index, row in enumerate(objects.solid_rows)}
    columns["index"] = [indices.get(row, -1) for row in range(len(objects))]
    columns["group_id"] = range(len(objects))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _camera_instances(frame: Frame, instances: list[dict]) -> list[dict]:
    """For monocular models: the objects that show in the image, with projected 2D boxes."""
    if not frame.objects or frame.calibration is None or frame.image_shape is None:
        return []
    boxes = frame.objects.fields["camera_boxes"]
    height, width = frame.image_shape
    outlines = project_corners(camera_corners(boxes), frame.calibration.cam2img, width, height)
    return [
        {
            "bbox_label": instance["bbox_label"],
            "bbox_label_3d": instance["bbox_label"],
            "bbox": outline,
            "bbox_3d_isvalid": True,
            "bbox_3d": box,
            "velocity": -1,
            "center_2d": list(instance["center_2d"]),
            "depth": instance["depth"],
        }
        for instance, outline, box in zip(
            instances, outlines.tolist(), boxes.astype(np.float32).tolist(), strict=True
        )
        if instance["bbox_label"] >= 0
        and 0 <= instance["occluded"] <= 3
        and instance["depth"] > 0
        and outline[0] < outline[2]  # false for NaN
    ]


def to_frames(infos: dict) -> list[Frame]:
    """Labels are turned into names through the file's own `categories`."""
    categories = infos["metainfo"].get("categories") or categories_of([])
    names = {label: name for name, label in categories.items()} | {-1: DONT_CARE}
    if infos["metainfo"].get("box_convention") == BOX_CONVENTION:
        return [_lidar_frame(item, names) for item in infos["data_list"]]
    calibrations: dict[tuple, Calibration] = {}
    return [_frame(item, names, calibrations) for item in infos["data_list"]]


def _lidar_frame(item: dict, names: dict[int, str]) -> Frame:
    scan, instances = item["lidar_points"], item["instances"]
    objects = Objects(
        [names[instance["bbox_label_3d"]] for instance in instances],
        np.array([instance["bbox_3d"] for instance in instances] or np.zeros((0, 7)), np.float32),
        {
            "num_lidar_pts": np.array(
                [instance["num_lidar_pts"] for instance in instances], np.int64
            )
        },
    )
    if objects.boxes.shape[1:] not in ((7,), (9,)):
        raise ValueError(f"its boxes have the shape {objects.boxes.shape}")
    origin = np.array(scan["origin"], np.float64) if "origin" in scan else None
    return Frame(
        PurePath(scan["lidar_path"]).stem,
        scan["lidar_path"],
        int(scan["num_pts_feats"]),
        objects if item.get("is_labelled", True) else None,
        origin=origin,
    )


def _frame(item: dict, names: dict[int, str], calibrations: dict[tuple, Calibration]) -> Frame:
    camera, scan = item["images"][MAIN_CAMERA], item["lidar_points"]
    key = tuple(map(tuple, (*camera["cam2img"], *camera["lidar2cam"])))
    if key not in calibrations:
        cam2img, lidar2cam = (padded(camera[name]) for name in ("cam2img", "lidar2cam"))
        calibrations[key] = Calibration({MAIN_CAMERA: cam2img}, np.eye(4), lidar2cam)
    plane, instances = item.get("plane"), item.get("instances") or []
    is_labelled = instances or "cam_instances" in item  # a test frame has neither
    return Frame(
        name=PurePath(scan["lidar_path"]).stem,
        scan_file=scan["lidar_path"],
        point_width=int(scan["num_pts_feats"]),
        objects=_objects(instances, names, calibrations[key]) if is_labelled else None,
        calibration=calibrations[key],
        image_file=camera.get("img_path"),
        image_shape=(int(camera["height"]), int(camera["width"])) if "height" in camera else None,
        camera_plane=None if plane is None else np.asarray(plane, np.float64),
    )


def _objects(instances: list[dict], names: dict[int, str], calibration: Calibration) -> Objects:
    if not instances:
        return Objects()
    fields: dict[str, np.ndarray] = {
        name: np.array(list(map(itemgetter(key), instances)), kind)
        for key, (name, kind) in _INSTANCE_FIELDS.items()
        if key in instances[0]
    }
    boxes = boxes_to_lidar(fields["camera_boxes"], calibration)
    return Objects([names[instance["bbox_label_3d"]] for instance in instances], boxes, fields)

"""nuScenes infos, in mmdet3d's 1.x schema and in its old one, as frames."""

import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

import numpy as np

from pointdata.formats import conventions
from pointdata.formats.nuscenes_tables import pose_matrices
from pointdata.structures import Calibration, Frame, Objects
from pointdata.structures.calibration import MAIN_CAMERA, padded
from pointdata.structures.frame import Sweeps

CLASSES = (
    *("car", "truck", "trailer", "bus", "construction_vehicle"),
    *("bicycle", "motorcycle", "pedestrian", "traffic_cone", "barrier"),
)
OTHER = "ignore"  # any other category
FOLDERS = {"scans": "samples/LIDAR_TOP", "sweeps": "sweeps/LIDAR_TOP", "images": "samples"}
POINT_WIDTH = 5
IMAGE_SHAPE = (900, 1600)


def is_nuscenes(infos: Any) -> bool:
    if not isinstance(infos, dict):
        return False
    metainfo = {key.lower(): value for key, value in infos.get("metainfo", {}).items()}
    return "infos" in infos or str(metainfo.get("dataset")).lower() == "nuscenes"


def to_frames(infos: dict) -> list[Frame]:
    is_old = "infos" in infos
    if is_old:
        frames = [_old_frame(item) for item in sorted(infos["infos"], key=lambda i: i["timestamp"])]
    else:
        metainfo = infos["metainfo"]
        labels = metainfo.get("categories") or {
            n: i for i, n in enumerate(metainfo.get("CLASSES", CLASSES))
        }
        names = {label: name for name, label in labels.items()} | {-1: OTHER}
        frames = [to_frame(item, names) for item in infos["data_list"]]
    if _are_boxes_old(frames, is_old):
        warnings.warn(
            "These infos hold mmdet3d 0.x's boxes, width first. They are converted.", stacklevel=2
        )
        for objects in (frame.objects for frame in frames if frame.objects):
            objects.boxes = conventions.to_ours(objects.boxes, conventions.OLD)
    return frames


def _are_boxes_old(frames: list[Frame], may_be: bool) -> bool:
    """No file says so, and mmdet3d's updater passes old boxes on. But vehicles are long."""
    labelled = [frame.objects for frame in frames[:: len(frames) // 500 + 1] if frame.objects]
    sizes = [
        o.boxes[row, 3:5] for o in labelled for row, n in enumerate(o.names) if n in CLASSES[:7]
    ]
    if may_be and labelled and not sizes:
        raise ValueError("no vehicle shows whether the boxes are mmdet3d 0.x's or 1.0rc's")
    return 2 * sum(length < width for length, width in sizes) > len(sizes)


def _file(path: str) -> PurePosixPath:
    return PurePosixPath(path.replace("\\", "/"))


def _bare_frame(token: str, path: str, width: int | None) -> Frame:
    """Early 1.x infos state 4 columns for nuScenes' own files, which always have 5."""
    if path.endswith(".pcd.bin") or not width:
        width = POINT_WIDTH
    return Frame(token, _file(path).name, int(width))


def _sweeps(paths: Sequence[str], matrices: Any, lags: Sequence[float]) -> Sweeps:
    """Stored paths start with whatever root was typed, so only their ends count."""
    files = [_file(path) for path in paths]
    kinds = ("scans" if file.parts[-3:-2] == ("samples",) else "sweeps" for file in files)
    names = [f"{kind}/{file.name}" for kind, file in zip(kinds, files, strict=True)]
    return Sweeps(names, np.reshape(matrices, (-1, 4, 4)), np.array(lags, np.float64))


def _objects(
    names: list[str], centred: Any, velocities: Any, counts: Any, is_valid: Any
) -> Objects:
    rows = np.hstack([np.reshape(centred, (-1, 7)), np.nan_to_num(np.reshape(velocities, (-1, 2)))])
    fields = {"num_lidar_pts": np.array(counts, np.int64), "valid_flag": np.array(is_valid, bool)}
    return Objects(names, conventions.to_ours(rows, conventions.CENTRED).astype(np.float32), fields)


def _with_front_camera(frame: Frame, image: str, cam2img: Any, lidar2cam: np.ndarray) -> None:
    frame.calibration = Calibration({MAIN_CAMERA: padded(cam2img)}, np.eye(4), lidar2cam)
    frame.image_file, frame.image_shape = f"CAM_FRONT/{_file(image).name}", IMAGE_SHAPE


def _to_sweep(sweep: dict, frame: Any) -> Any:
    """From the key frame. Early 1.x infos lack the matrix, but have the poses that give it."""
    scan = sweep["lidar_points"]
    if "lidar2sensor" in scan:
        return scan["lidar2sensor"]
    to_world = padded(sweep["ego2global"]) @ padded(scan["lidar2ego"])
    return np.linalg.solve(to_world, frame.poses[1] @ frame.poses[0])


def to_frame(item: dict, names: dict[int, str]) -> Frame:
    scan, sweeps = item["lidar_points"], item.get("lidar_sweeps") or []
    frame = _bare_frame(item["token"], scan["lidar_path"], scan.get("num_pts_feats"))
    frame.poses = padded(scan["lidar2ego"]), padded(item["ego2global"])
    frame.sweeps = _sweeps(
        [sweep["lidar_points"]["lidar_path"] for sweep in sweeps],
        np.linalg.inv(np.reshape([_to_sweep(sweep, frame) for sweep in sweeps], (-1, 4, 4))),
        [item["timestamp"] - sweep["timestamp"] for sweep in sweeps],
    )
    if (instances := item.get("instances")) or "cam_instances" in item:
        keys = "bbox_3d", "velocity", "num_lidar_pts", "bbox_3d_isvalid"
        columns = ([instance[key] for instance in instances or ()] for key in keys)
        frame.objects = _objects([names[i["bbox_label_3d"]] for i in instances or ()], *columns)
    if front := item.get("images", {}).get("CAM_FRONT"):
        _with_front_camera(frame, front["img_path"], front["cam2img"], padded(front["lidar2cam"]))
    return frame


def _to_lidar(record: dict) -> np.ndarray:
    return padded(
        np.column_stack([record["sensor2lidar_rotation"], record["sensor2lidar_translation"]])
    )


def _old_frame(item: dict) -> Frame:
    frame = _bare_frame(item["token"], item["lidar_path"], item.get("num_features"))
    poses = [
        SimpleNamespace(rotation=item[f"{step}_rotation"], translation=item[f"{step}_translation"])
        for step in ("lidar2ego", "ego2global")
    ]
    frame.poses = tuple(pose_matrices(poses))
    frame.sweeps = _sweeps(
        [sweep["data_path"] for sweep in item["sweeps"]],
        list(map(_to_lidar, item["sweeps"])),
        [(item["timestamp"] - sweep["timestamp"]) / 1e6 for sweep in item["sweeps"]],
    )
    if "gt_boxes" in item:
        names = [name if name in CLASSES else OTHER for name in map(str, item["gt_names"])]
        counts = item["num_lidar_pts"]
        is_valid = item.get("valid_flag", np.greater(counts, 0))
        frame.objects = _objects(names, item["gt_boxes"], item["gt_velocity"], counts, is_valid)
    if front := item.get("cams", {}).get("CAM_FRONT"):
        _with_front_camera(
            frame, front["data_path"], front["cam_intrinsic"], np.linalg.inv(_to_lidar(front))
        )
    return frame

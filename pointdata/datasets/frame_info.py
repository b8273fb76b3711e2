"""What is known of a frame before its points are read, under mmdet3d's keys."""

from typing import Any

import numpy as np

from pointdata.datasets.locations import Locations
from pointdata.structures import FrameTable
from pointdata.structures.calibration import MAIN_CAMERA
from pointdata.structures.frame import Sweeps, in_folders, sample_idx
from pointdata.transforms.sample import Sample


def frame_info(frames: FrameTable, index: int, locations: Locations) -> Sample:
    name, width = frames.names.item(index), frames.point_widths.item(index)
    path = f"{locations.scans}/{frames.scan_files.item(index)}"
    has_plane = frames.planes.item(index, 0) == frames.planes.item(index, 0)  # not NaN
    info: Sample = {
        "frame_id": name,
        "sample_idx": sample_idx(name),
        "lidar_path": path,
        "pts_filename": path,
        "num_pts_feats": width,
        "lidar_points": {"lidar_path": path, "num_pts_feats": width},
        "plane": frames.planes[index].copy() if has_plane else None,
    }
    if count := frames.point_counts.item(index):
        info["lidar_points"]["converted"] = path, count
    if frames.sweeps is not None:
        files, matrices, lags = frames.sweeps.of_frame(index).values()
        paths = in_folders([file.decode() for file in files.tolist()], vars(locations))
        info["sweeps"] = Sweeps(paths, matrices, lags)
    if camera := _camera(frames, index, locations.images):
        info.update(camera, images={MAIN_CAMERA: camera})
    if locations.is_cropped_on_load and "ori_shape" in camera:
        info["lidar_points"]["view"] = frames.cameras[index, 0], *camera["ori_shape"][::-1]
    return info


def _camera(frames: FrameTable, index: int, images: str) -> dict[str, Any]:
    camera: dict[str, Any] = {}
    matrices = frames.cameras[index].astype(np.float32)
    if matrices.item(0) == matrices.item(0):  # not NaN
        camera = {"lidar2img": matrices[0], "cam2img": matrices[1], "lidar2cam": matrices[2]}
    if image := frames.image_files.item(index):
        camera["img_path"] = f"{images}/{image}"
    if height := frames.image_shapes.item(index, 0):
        camera["ori_shape"] = height, frames.image_shapes.item(index, 1)
    return camera

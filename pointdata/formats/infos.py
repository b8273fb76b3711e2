"""Info pickles of any schema, as frames."""

from pointdata.errors import DataError
from pointdata.formats import infos_list, infos_v2, nuscenes_infos
from pointdata.formats.files import FilePath, read_bytes
from pointdata.formats.pickles import parse_pickle, without_garbage_collection
from pointdata.structures import Frame


def read_infos(path: FilePath) -> list[Frame]:
    with without_garbage_collection():
        infos = parse_pickle(read_bytes(path), path)
        try:
            if nuscenes_infos.is_nuscenes(infos):
                return nuscenes_infos.to_frames(infos)
            if isinstance(infos, dict) and "data_list" in infos:
                return infos_v2.to_frames(infos)
            if isinstance(infos, list):
                return infos_list.to_frames(infos)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            cause = f"an entry is incomplete or malformed ({type(error).__name__}: {error})"
        else:
            cause = "these are no infos of mmdet3d's or OpenPCDet's"
    raise DataError.at(path, f"{cause}. Write them again with `pointdata create-data`.")


def usual_kitti_folders(frames: list[Frame]) -> dict[str, str]:
    """Those of the scans and the images, where no manifest names them."""
    part = "testing" if frames and all(frame.objects is None for frame in frames) else "training"
    return {"scans": f"{part}/velodyne_reduced", "images": f"{part}/image_2"}

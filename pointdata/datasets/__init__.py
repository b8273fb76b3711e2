"""From an index to a sample. Importing this package registers the datasets."""

from pointdata.datasets.balanced import CBGSDataset
from pointdata.datasets.base import Dataset
from pointdata.datasets.custom import CustomDataset
from pointdata.datasets.detection import DetectionDataset
from pointdata.datasets.files import FolderDataset, ManifestDataset
from pointdata.datasets.hdf5 import HDF5Dataset
from pointdata.datasets.kitti import KittiDataset
from pointdata.datasets.nuscenes import NuScenesDataset
from pointdata.datasets.wrappers import ConcatDataset, RepeatDataset, build_dataset

__all__ = [
    "CBGSDataset",
    "ConcatDataset",
    "CustomDataset",
    "Dataset",
    "DetectionDataset",
    "FolderDataset",
    "HDF5Dataset",
    "KittiDataset",
    "ManifestDataset",
    "NuScenesDataset",
    "RepeatDataset",
    "build_dataset",
]

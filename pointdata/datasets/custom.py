"""A user's own scans."""

from pointdata.datasets.detection import DetectionDataset
from pointdata.registry import DATASETS


@DATASETS.register_module()
class CustomDataset(DetectionDataset):
    """The output of `create_data.py custom`. By default it has all the classes that were found."""

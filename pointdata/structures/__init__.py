"""What the rest of the package passes around."""

from pointdata.structures.boxes import Box3DMode, LiDARInstance3DBoxes
from pointdata.structures.calibration import Calibration
from pointdata.structures.data_container import DataContainer
from pointdata.structures.frame import Frame, Objects
from pointdata.structures.frame_table import FrameTable
from pointdata.structures.points import LiDARPoints

__all__ = [
    "Box3DMode",
    "Calibration",
    "DataContainer",
    "Frame",
    "FrameTable",
    "LiDARInstance3DBoxes",
    "LiDARPoints",
    "Objects",
]

"""The steps of a pipeline. Importing this package registers them."""

from pointdata.transforms.base import RandomTransform, Source, Transform
from pointdata.transforms.compose import Compose
from pointdata.transforms.database_sampler import DataBaseSampler
from pointdata.transforms.filters import ObjectNameFilter, ObjectRangeFilter, PointsRangeFilter
from pointdata.transforms.formatting import Collect3D, DefaultFormatBundle3D
from pointdata.transforms.geometric import GlobalRotScaleTrans, RandomFlip3D
from pointdata.transforms.images import LoadImageFromFile, Normalize, Pad, RandomResize, Resize
from pointdata.transforms.load_annotations import LoadAnnotations3D
from pointdata.transforms.load_points import LoadPoints
from pointdata.transforms.load_sweeps import LoadPointsFromMultiSweeps
from pointdata.transforms.normalize_points import NormalizePoints
from pointdata.transforms.object_noise import ObjectNoise
from pointdata.transforms.object_sample import ObjectSample
from pointdata.transforms.packing import Pack3DDetInputs
from pointdata.transforms.point_order import PointSample, PointShuffle
from pointdata.transforms.variants import MultiScaleFlipAug3D
from pointdata.transforms.voxelize import Voxelize

__all__ = [
    "Collect3D",
    "Compose",
    "DataBaseSampler",
    "DefaultFormatBundle3D",
    "GlobalRotScaleTrans",
    "LoadAnnotations3D",
    "LoadImageFromFile",
    "LoadPoints",
    "LoadPointsFromMultiSweeps",
    "MultiScaleFlipAug3D",
    "Normalize",
    "NormalizePoints",
    "ObjectNameFilter",
    "ObjectNoise",
    "ObjectRangeFilter",
    "ObjectSample",
    "Pack3DDetInputs",
    "Pad",
    "PointSample",
    "PointShuffle",
    "PointsRangeFilter",
    "RandomFlip3D",
    "RandomResize",
    "RandomTransform",
    "Resize",
    "Source",
    "Transform",
    "Voxelize",
]

"""The steps of a pipeline. Importing this package registers them."""

from pointdata.transforms.base import RandomTransform, Source, Transform
from pointdata.transforms.compose import Compose
from pointdata.transforms.database_sampler import DataBaseSampler
from pointdata.transforms.filters import ObjectNameFilter, ObjectRangeFilter, PointsRangeFilter
from pointdata.transforms.formatting import Collect3D, DefaultFormatBundle3D
from pointdata.transforms.geometric import GlobalRotScaleTrans, RandomFlip3D
from pointdata.transforms.load_annotations import LoadAnnotations3D
from pointdata.transforms.load_points import LoadPoints
from pointdata.transforms.object_noise import ObjectNoise
from pointdata.transforms.object_sample import ObjectSample
from pointdata.transforms.point_order import PointSample, PointShuffle
from pointdata.transforms.voxelize import Voxelize

__all__ = [
    "Collect3D",
    "Compose",
    "DataBaseSampler",
    "DefaultFormatBundle3D",
    "GlobalRotScaleTrans",
    "LoadAnnotations3D",
    "LoadPoints",
    "ObjectNameFilter",
    "ObjectNoise",
    "ObjectRangeFilter",
    "ObjectSample",
    "PointSample",
    "PointShuffle",
    "PointsRangeFilter",
    "RandomFlip3D",
    "RandomTransform",
    "Source",
    "Transform",
    "Voxelize",
]

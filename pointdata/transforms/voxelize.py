"""Voxelizing in the loader, off the training step."""

from collections.abc import Sequence

from pointdata.errors import ConfigError
from pointdata.ops.voxels import DYNAMIC, VoxelGrid, limit
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import Transform
from pointdata.transforms.sample import Sample, points_of


@TRANSFORMS.register_module()
class Voxelize(Transform):
    """Writes `voxels`, `coors` (z, y, x), `num_points` and `voxel_centers`, as `ops.voxelize`.

    max_voxels: one number, or one for training and one for test mode.
    With either limit -1, it writes only `coors`, with a row for each point.
    """

    def __init__(
        self,
        voxel_size: Sequence[float],
        point_cloud_range: Sequence[float],
        max_num_points: int = 35,
        max_voxels: int | Sequence[int] = 20000,
    ) -> None:
        self.grid = VoxelGrid.over(point_cloud_range, voxel_size)
        self.max_num_points = limit("max_num_points", max_num_points)
        pair = (max_voxels,) * 2 if not isinstance(max_voxels, Sequence) else max_voxels
        if len(pair) != 2:
            raise ConfigError(f"max_voxels is one number or (training, testing), not {pair}.")
        self.max_voxels = [limit("max_voxels", count) for count in pair]

    def __call__(self, sample: Sample) -> Sample:
        points = points_of(sample).array
        max_voxels = self.max_voxels[bool(sample.get("test_mode"))]
        if DYNAMIC in (self.max_num_points, max_voxels):
            sample["coors"] = self.grid.cells(points)
        else:
            voxels, coors, counts = self.grid.fill(points, self.max_num_points, max_voxels)
            centres = self.grid.centres(coors)
            sample.update(voxels=voxels, coors=coors, num_points=counts, voxel_centers=centres)
        return sample

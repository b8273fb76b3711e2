"""Sorting points into voxels, with the results of mmcv's op."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointdata import arguments
from pointdata.errors import ConfigError
from pointdata.ops.jit import kernel, scalar
from pointdata.ops.layout import as_rows

DYNAMIC = -1  # as either limit


@dataclass(frozen=True)
class VoxelGrid:
    """Along x, y and z. Cells are found in float32, as mmcv finds them."""

    origin: np.ndarray
    size: np.ndarray
    shape: np.ndarray

    @classmethod
    def over(cls, point_cloud_range: Sequence[float], voxel_size: Sequence[float]) -> "VoxelGrid":
        bounds = np.array(arguments.point_range(point_cloud_range), np.float32)
        size = np.array(arguments.numbers("voxel_size", voxel_size, 3), np.float32)
        with np.errstate(all="ignore"):
            shape = np.floor((bounds[3:] - bounds[:3]) / size + np.float32(0.5))
        if not ((shape >= 1) & (shape <= 2**20)).all():
            raise ConfigError(
                f"voxel_size {list(voxel_size)} must cut each axis of the range into 1 to "
                f"{2**20} cells, not {shape.tolist()}."
            )
        return cls(bounds[:3], size, shape.astype(np.int64))

    def cells(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) int32 z, y, x of each point. All three are -1 outside the grid."""
        coors = np.empty((len(points), 3), np.int32)
        _cells(points, self.origin, self.size, self.shape, coors)
        return coors

    def fill(
        self, points: np.ndarray, max_num_points: int, max_voxels: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(V, max_num_points, C) voxels padded with 0, their z, y, x, and their point counts."""
        coors, counts, slots = _assign(self.cells(points), max_num_points, max_voxels)
        voxels = np.empty((len(coors), max_num_points, points.shape[1]), np.float32)
        flat = voxels.reshape(-1, points.shape[1])
        _scatter(as_rows(points), slots, flat.reshape(-1), as_rows(flat))
        return voxels, coors, counts

    def centres(self, coors: np.ndarray) -> np.ndarray:
        """x, y, z of the middle of each cell."""
        return _centres(coors, self.origin, self.size)


def limit(name: str, value: int) -> int:
    return DYNAMIC if value == DYNAMIC else arguments.whole_number(name, value, 1)


@kernel
def _cells(
    points: np.ndarray, origin: np.ndarray, size: np.ndarray, shape: np.ndarray, coors: np.ndarray
) -> None:
    for i in range(len(points)):
        x = (points[i, 0] - origin[0]) / size[0]
        y = (points[i, 1] - origin[1]) / size[1]
        z = (points[i, 2] - origin[2]) / size[2]
        if 0 <= x < shape[0] and 0 <= y < shape[1] and 0 <= z < shape[2]:
            coors[i, 0], coors[i, 1], coors[i, 2] = np.int32(z), np.int32(y), np.int32(x)
        else:
            coors[i, 0] = coors[i, 1] = coors[i, 2] = -1


@scalar
def _find(table: np.ndarray, keys: np.ndarray, key: np.uint64) -> np.uint64:
    """Where an open hash table of voxel numbers has `key`, or the free place for it."""
    mask = np.uint64(len(table) - 1)
    place = (key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33) & mask
    while table[place] >= 0 and keys[table[place]] != key:
        place = (place + np.uint64(1)) & mask
    return place


@kernel
def _assign(
    cells: np.ndarray, max_num_points: int, max_voxels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the voxels by first appearance, and give each point its row among theirs, or -1."""
    room, places = min(max_voxels, len(cells)), 2
    while places < 4 * room:
        places *= 2
    table, keys = np.full(places, -1, np.int32), np.empty(room, np.uint64)
    coors, counts = np.empty((room, 3), np.int32), np.zeros(room, np.int32)
    slots = np.full(len(cells), -1, np.int64)
    used = 0
    for i in range(len(cells)):
        z, y, x = cells[i, 0], cells[i, 1], cells[i, 2]
        if z < 0:
            continue
        key = np.uint64(np.int64(z) << 40 | np.int64(y) << 20 | np.int64(x))
        place = _find(table, keys, key)
        if table[place] < 0:
            if used == room:
                continue
            table[place], keys[used] = used, key
            coors[used, 0], coors[used, 1], coors[used, 2] = z, y, x
            used += 1
        voxel = table[place]
        if counts[voxel] < max_num_points:
            slots[i] = voxel * max_num_points + counts[voxel]
            counts[voxel] += 1
    return coors[:used], counts[:used], slots


@kernel
def _scatter(rows: np.ndarray, slots: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """`values` and `out` are the same memory."""
    for i in range(len(values)):
        values[i] = 0
    for i in range(len(rows)):
        if slots[i] >= 0:
            out[slots[i]] = rows[i]


@kernel
def _centres(coors: np.ndarray, origin: np.ndarray, size: np.ndarray) -> np.ndarray:
    centres = np.empty((len(coors), 3), np.float32)
    for i in range(len(coors)):
        for axis in range(3):
            centres[i, axis] = origin[axis] + (coors[i, 2 - axis] + 0.5) * size[axis]
    return centres

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointdata.ops import voxelize
from pointdata.transforms import Voxelize

GRID = [0.5, 1, 2], [0, -2, -2, 3, 2, 2]


@given(st.integers(0, 2**32), st.integers(0, 200), st.integers(1, 5), st.integers(1, 60))
def test_voxels_agree_with_a_dict(seed, count, max_points, max_voxels):
    points = np.random.default_rng(seed).uniform(-3, 4, (count, 4)).astype(np.float32)
    cells = np.floor((points[:, :3] - np.float32(GRID[1][:3])) / np.float32(GRID[0])).astype(int)
    cells[((cells < 0) | (cells >= [6, 4, 2])).any(axis=1)] = -1
    np.testing.assert_array_equal(voxelize(points, *GRID, -1), cells[:, ::-1])
    groups = {}
    for point, cell in zip(points, cells[:, ::-1].tolist(), strict=True):
        if cell[0] >= 0:
            groups.setdefault(tuple(cell), []).append(point)
    voxels, coors, counts = voxelize(points, *GRID, max_points, max_voxels)
    assert list(map(tuple, coors.tolist())) == list(groups)[:max_voxels]
    for voxel, number, members in zip(voxels, counts, groups.values(), strict=False):
        np.testing.assert_array_equal(voxel[:number], members[:max_points])
        assert not voxel[number:].any()


def test_the_transform_picks_its_limit_and_gives_centres():
    points = [[0.1, 0.1, 0.1], [2.9, -1.5, -1]]
    step = Voxelize(*GRID, max_voxels=(1, 2))
    assert step(dict(points=points))["voxel_centers"].tolist() == [[0.25, 0.5, 1]]
    assert len(step(dict(points=points, test_mode=True))["voxels"]) == 2
    assert voxelize(torch.tensor(points), *GRID)[1].tolist() == [[1, 2, 0], [0, 0, 5]]

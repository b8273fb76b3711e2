import numpy as np
import pytest

from pointdata import Compose
from pointdata.errors import ConfigError, DataError, PipelineError
from pointdata.transforms import LoadPoints, PointSample, PointShuffle, PointsRangeFilter
from tests.trees import base_points, kitti


def test_load_dim_must_agree_with_the_infos(scene):
    assert kitti(scene, [dict(type="LoadPointsFromFile")])[0]["points"].shape[1] == 4
    with pytest.raises(ConfigError, match="load_dim is 6, but the scans have 4"):
        kitti(scene, [dict(type="LoadPoints", load_dim=6)])


@pytest.mark.parametrize("width", [3, 5, 6, 7])
def test_files_of_other_widths(tmp_path, width):
    points = np.arange(11 * width, dtype=np.float32).reshape(11, width)
    points.tofile(tmp_path / "a.bin")
    sample = dict(pts_filename=tmp_path / "a.bin")
    np.testing.assert_array_equal(LoadPoints(load_dim=width)(sample)["points"].array, points)
    with pytest.raises(DataError, match=rf"a\.bin: {44 * width} bytes.*would fit: .*{width}"):
        LoadPoints(load_dim=4)(sample)


def test_columns_are_selected_then_normalised(tmp_path):
    np.float32([[1, 2, 3, 4, 0.5]]).tofile(tmp_path / "a.bin")
    load = LoadPoints(load_dim=5, use_dim=[0, 1, 2, 4], norm_intensity=True)
    found = load(dict(pts_filename=tmp_path / "a.bin"))["points"].array
    np.testing.assert_allclose(found, [[1, 2, 3, np.tanh(0.5)]], rtol=1e-6)


def test_point_masks_stay_with_their_points():
    sample = dict(points=base_points(), pts_semantic_mask=np.arange(25))
    Compose([PointsRangeFilter([0, -9, -9, 11, 9, 9]), PointShuffle(), PointSample(9)])(sample)
    np.testing.assert_array_equal(
        sample["points"].array, base_points()[sample["pts_semantic_mask"]]
    )


def test_point_sample():
    def rows(*arguments):
        return PointSample(*arguments)(dict(points=base_points()))["point_choices"].tolist()

    assert len(set(rows(10))) == 10
    assert len(rows(100)) == 100
    assert 12 <= len(rows(0.5)) < 25
    assert set(rows(22, 8)) > set(range(20))  # the car's points are the far ones
    with pytest.raises(PipelineError, match="no point left"):
        PointSample(5)(dict(points=np.zeros((0, 4))))

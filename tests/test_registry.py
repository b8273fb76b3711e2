import pytest
from mmengine.registry import TRANSFORMS as ROOT_TRANSFORMS
from mmengine.registry import DefaultScope, Registry

from pointdata import TRANSFORMS
from pointdata.errors import ConfigError
from pointdata.transforms import LoadPoints
from tests.trees import kitti, run_python


def test_a_fresh_interpreter_needs_no_registration(tmp_path):
    code = "from pointdata.registry import *; print(DATASETS.get('KittiDataset').__name__)"
    assert run_python("-c", code, cwd=tmp_path).stdout.strip() == "KittiDataset"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (dict(type="LoadPointFromFile"), "Did you mean 'LoadPointsFromFile'"),
        (
            dict(type="RandomFlip3D", sync2d=False),
            "RandomFlip3D has no argument 'sync2d'.*'sync_2d'",
        ),
        (dict(type="PointsRangeFilter"), "PointsRangeFilter: .*point_cloud_range"),
        (dict(type="PointsRangeFilter", point_cloud_range=[0, 70, -40, 40, -3, 1]), "minima"),
        (dict(type="RandomFlip3D", flip_ratio_bev_vertical=50), "RandomFlip3D: .*from 0 to 1"),
        (dict(type="LoadPoints", backend_args=dict(backend="petrel")), "only local files"),
        (dict(use_dim=3), "dict.type="),
    ],
)
def test_mistakes_are_explained(step, message):
    with pytest.raises(ConfigError, match=message):
        TRANSFORMS.build(step)


def test_another_default_scope_does_not_capture_our_names(scene):
    other = Registry("transform", parent=ROOT_TRANSFORMS, scope="rival")
    other.register_module("LoadPointsFromFile", module=dict)
    with DefaultScope.overwrite_default_scope("rival"):
        dataset = kitti(scene, [dict(type="LoadPointsFromFile")])
    assert isinstance(dataset.pipeline.transforms[0], LoadPoints)
    assert other.get("pointdata.LoadPoints") is LoadPoints

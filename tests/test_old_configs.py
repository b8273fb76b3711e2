import numpy as np
import pytest

from pointdata import build_dataloader, load_config
from pointdata.cli.main import main
from pointdata.errors import ConfigError
from tests.trees import kitti

OLD = """
data_root = 'data/kitti/'
pipeline = [
    dict(type='LoadPointsFromFile', coord_type='LIDAR', load_dim=4, use_dim=4),
    dict(type='Collect3D', keys=['points', 'gt_bboxes_3d']),
]
frames = dict(type='KittiDataset', data_root=data_root, split='training', pipeline=pipeline,
              ann_file=data_root + 'kitti_infos_train.pkl', pts_prefix='velodyne_reduced')
data = dict(samples_per_gpu=3, workers_per_gpu=1, train=frames, val=frames)
"""


def load_old(tmp_path, scene, model, **options):
    (tmp_path / "old.py").write_text(f"{OLD}\nmodel = {model}")
    return load_config(tmp_path / "old.py", scene, **options)


def first_boxes(config):
    return next(iter(build_dataloader(config.val_dataloader)))["gt_bboxes_3d"].data[0][0]


def test_anchors_settle_the_convention(scene, tmp_path):
    ours = kitti(scene)[0]["gt_bboxes_3d"]
    new = load_old(tmp_path, scene, dict(head=dict(sizes=[[3.9, 1.6, 1.56]])))
    np.testing.assert_array_equal(first_boxes(new), ours)
    assert (
        build_dataloader(new.data).batch_size,
        build_dataloader(new.val_dataloader).batch_size,
    ) == (3, 1)
    with pytest.warns(UserWarning, match="width first"):
        old = first_boxes(load_old(tmp_path, scene, dict(head=dict(sizes=[[1.6, 3.9, 1.56]]))))
    np.testing.assert_array_equal(old.dims, ours.dims[:, [1, 0, 2]])
    np.testing.assert_allclose(-old.yaw.sin(), ours.yaw.cos(), atol=1e-6)
    np.testing.assert_allclose(old.corners, ours.corners, atol=1e-5)


def test_without_anchors_the_setting_is_asked_for(scene, tmp_path):
    with pytest.raises(ConfigError, match="box_convention"):
        load_old(tmp_path, scene, dict(type="SSD"))
    config = load_old(tmp_path, scene, dict(type="SSD"), box_convention="0.x")
    assert (first_boxes(config).dims[:5, 0] < 2).all()


def test_yaml_with_a_base_and_options(scene, tmp_path, capsys):
    (tmp_path / "base.yaml").write_text(
        "data_root: data/kitti\n"
        "train_dataloader:\n"
        "  batch_size: 2\n"
        "  sampler: {type: DefaultSampler, shuffle: false}\n"
        "  dataset:\n"
        "    {type: KittiDataset, data_root: data/kitti, ann_file: kitti_infos_train.pkl,\n"
        "     pipeline: [{type: LoadPoints}, "
        "{type: Pack3DDetInputs, keys: [points, gt_bboxes_3d]}]}\n"
    )
    (tmp_path / "c.yaml").write_text("_base_: base.yaml\ntrain_dataloader: {batch_size: 3}")
    batch = next(iter(build_dataloader(load_config(tmp_path / "c.yaml", scene).train_dataloader)))
    assert [data.sample_idx for data in batch["data_samples"]] == [0, 1, 2]
    assert len(batch["inputs"]["points"]) == 3
    placed = batch["data_samples"][0].to("meta").gt_instances_3d.bboxes_3d
    assert (placed.gravity_center.device.type, len(placed[:2])) == ("meta", 2)
    options = ["--cfg-options", f"data_root={scene}", "train_dataloader.batch_size=4"]
    assert (
        main(["profile", str(tmp_path / "c.yaml"), "--seconds=0.01", "--workers=0", *options]) == 0
    )
    assert "batch of 4" in capsys.readouterr().out


def test_a_datasets_own_convention_wins_and_options_reach_copies(scene, tmp_path):
    options = {"data.train.box_convention": "1.x", "box_convention": "0.x", "pipeline.0.use_dim": 3}
    config = load_old(tmp_path, scene, dict(type="SSD"), cfg_options=options)
    assert [config.data[split].box_convention for split in ("train", "val")] == ["1.x", "0.x"]
    assert config.val_dataloader.dataset.pipeline[0].use_dim == 3

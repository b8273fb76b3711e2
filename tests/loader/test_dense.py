import torch

from pointdata import build_dataloader, unwrap
from tests.loader.helpers import loader_config


def test_dense_batches_hold_what_containers_do(scene):
    grid = dict(voxel_size=[0.2, 0.2, 4], point_cloud_range=[0, -40, -3, 70, 40, 1])
    config = loader_config(scene, dict(type="Voxelize", max_num_points=4, **grid))
    config["dataset"].dataset.pipeline[-1]["keys"] += ["voxels", "coors", "num_points"]
    listed = unwrap(next(iter(build_dataloader(config))))
    dense = next(iter(build_dataloader(config, collate_fn="collate_dense")))
    assert (dense["gt_labels_3d"][~dense["gt_mask"]] == -1).all()
    for i in range(3):
        assert torch.equal(dense["points"][dense["batch_indices"] == i], listed["points"][i])
        for key in ("gt_bboxes_3d", "gt_labels_3d"):
            assert torch.equal(dense[key][i, dense["gt_mask"][i]], listed[key][i])
        own = dense["coors"][:, 0] == i
        assert torch.equal(dense["coors"][own, 1:], listed["coors"][i])
        assert torch.equal(dense["voxels"][own], listed["voxels"][i])
        assert dense["img_metas"][i]["frame_id"] == listed["img_metas"][i]["frame_id"]

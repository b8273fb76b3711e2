from functools import partial

import pytest
import torch

from pointdata import DataContainer, build_dataset, collate, load_config, unwrap


def test_containers_are_chunked():
    batch = [
        dict(a=DataContainer(torch.ones(n)), b=DataContainer(n, cpu_only=True)) for n in (1, 2, 3)
    ]
    assert collate(batch)["b"].data == [[1, 2, 3]]
    chunked = collate(batch, samples_per_gpu=2)
    assert chunked["b"].data == [[1, 2], [3]]
    assert chunked["b"].cpu_only
    assert list(map(len, unwrap(chunked)["a"])) == [1, 2, 3]


def test_stacking_pads_the_last_axes():
    def stacked(*shapes, **flags):
        wrap = partial(DataContainer, stack=True, padding_value=9, **flags)
        return collate([wrap(torch.zeros(shape)) for shape in shapes]).data[0]

    assert stacked((1, 1, 2), (1, 2, 1)).tolist() == [[[[0, 0], [9, 9]]], [[[0, 9], [0, 9]]]]
    with pytest.raises(ValueError, match="pad_dims=1"):
        stacked((1, 2), (2, 2), pad_dims=1)


def test_plain_values():
    batch = collate([dict(name="a", pair=[1, 2.0]), dict(name="b", pair=[3, 4.0])])
    assert batch["name"] == ["a", "b"]
    assert [column.tolist() for column in batch["pair"]] == [[1, 3], [2, 4]]
    with pytest.raises(ValueError, match="different lengths"):
        collate([[1], [1, 2]])
    with pytest.raises(TypeError, match="unwrap"):
        collate([DataContainer(1)])[0]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_in_a_plain_torch_loader(scene, start):
    config = load_config("configs/kitti/five_step.py", data_root=scene)
    dataset = build_dataset(config.train_dataloader.dataset)
    dataset[0]
    loader = torch.utils.data.DataLoader(
        dataset,
        2,
        num_workers=2,
        collate_fn=collate,
        multiprocessing_context=start,
        persistent_workers=True,
    )
    batches = [unwrap(batch, "cpu") for _ in range(2) for batch in loader]
    assert len({meta["pcd_rotation_angle"] for b in batches for meta in b["img_metas"]}) == 32
    for key in ("points", "gt_bboxes_3d", "gt_labels_3d"):
        assert [type(value) for value in batches[0][key]] == [torch.Tensor] * 2

import numpy as np
import torch

from pointdata import DataContainer, build_dataloader, unwrap
from pointdata.loader.upload import as_one_buffer
from tests.loader.helpers import loader_config, sample_digests


def test_a_batch_is_rebuilt_from_a_copy_of_one_buffer(scene):
    batch = next(iter(build_dataloader(loader_config(scene))))
    odd = [torch.from_numpy(np.zeros(0, int)), torch.rand(1, 7)[:, 6]]
    odd += [torch.zeros(0, 7), torch.tensor(True), torch.rand(3, 5).T, torch.ones(3).bfloat16()]
    stays = torch.ones(2)
    batch |= dict(odd=odd, stays=DataContainer([[stays]], cpu_only=True))
    buffer, rebuild = as_one_buffer(batch, pin=False)
    copy = buffer.clone()
    rebuilt = rebuild(copy)
    assert sample_digests(rebuilt) == sample_digests(batch)
    torch.testing.assert_close(rebuilt["odd"], odd)
    assert rebuilt["stays"].data[0][0] is stays
    copy.zero_()
    assert not any(boxes.any() for boxes in unwrap(rebuilt)["gt_bboxes_3d"])

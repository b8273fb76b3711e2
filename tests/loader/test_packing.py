import os
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pointdata import build_dataloader
from pointdata.loader import packing


@pytest.mark.parametrize("free", [0, 1 << 40])
def test_a_batch_survives_with_or_without_shared_memory(monkeypatch, free):
    monkeypatch.setattr(packing.shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    tensors = [
        torch.rand(999, 5),
        torch.rand(99, 50).T,
        torch.ones(3).bfloat16(),
        torch.zeros(0, 7),
    ]
    packed = packing.Packer(1, 1).pack(dict(tensors=tensors, array=np.arange(5000)))
    assert isinstance(packed.buffer, bytes) == (free == 0)
    batch = packing.unpack(packed)
    assert all(map(torch.equal, batch["tensors"], tensors))
    batch["array"] += 1
    assert batch["array"].tolist() == list(range(1, 5001))


def test_kept_batches_hold_no_file_descriptors():
    rows = torch.arange(300.0)[:, None].expand(-1, 2000)
    before = len(os.listdir("/dev/fd"))
    batches = list(build_dataloader(rows, num_workers=2, shuffle=False))
    assert torch.equal(torch.cat(batches), rows)
    assert len(os.listdir("/dev/fd")) < before + 20

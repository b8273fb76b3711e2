import hashlib
import random

import numpy as np
import torch

from pointdata import load_config, unwrap


class Jiggle:
    """A user's transform that draws from all three global generators."""

    def __call__(self, results):
        results["points"].tensor[:, 3] += np.random.rand() + random.random() + torch.rand(1).item()
        return results


def loader_config(root, *extra_steps, split="train", **settings):
    config = load_config("configs/kitti/second_3class.py", data_root=root)[f"{split}_dataloader"]
    dataset = config.dataset.get("dataset", config.dataset)
    dataset.pipeline[-2:-2] = extra_steps
    return {**config, "batch_size": 3, **settings}


def sample_digests(batch):
    batch = unwrap(batch)
    keys = [key for key in ("points", "gt_bboxes_3d", "gt_labels_3d") if key in batch]
    samples = zip(*(batch[key] for key in keys), strict=True)
    return [hashlib.md5(b"".join(t.numpy().tobytes() for t in s)).hexdigest() for s in samples]


def digests(batches):
    return [digest for batch in batches for digest in sample_digests(batch)]

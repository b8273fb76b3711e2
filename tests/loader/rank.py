"""One rank of test_ranks_under_torchrun."""

import json
import sys
from pathlib import Path

import torch.distributed as distributed

from pointdata import build_dataloader
from tests.loader.helpers import digests, loader_config

distributed.init_process_group("gloo")
batches = list(build_dataloader(loader_config(sys.argv[1])))
val = build_dataloader(loader_config(sys.argv[1], split="val"))
frames = [meta["sample_idx"] for batch in val for meta in batch["img_metas"].data[0]]
parts = [None] * distributed.get_world_size()
distributed.all_gather_object(parts, dict(train=digests(batches), batches=len(batches), val=frames))
if distributed.get_rank() == 0:
    Path(sys.argv[2]).write_text(json.dumps(parts))
distributed.barrier()  # under torch 2.1, a rank may hang if another has left already
distributed.destroy_process_group()

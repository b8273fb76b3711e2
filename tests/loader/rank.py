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
# Not gathered: torch 2.1 may hang when it closes a group that has carried tensors.
seen = dict(train=digests(batches), batches=len(batches), val=frames)
Path(f"{sys.argv[2]}{distributed.get_rank()}").write_text(json.dumps(seen))
distributed.barrier()
distributed.destroy_process_group()

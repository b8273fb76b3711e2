"""Order, workers, batching and delivery."""

from pointdata.loader.batching import collate, unwrap
from pointdata.loader.building import build_dataloader
from pointdata.loader.dense import collate_dense
from pointdata.loader.loader import DataLoader
from pointdata.loader.sampler import EpochSampler

__all__ = ["DataLoader", "EpochSampler", "build_dataloader", "collate", "collate_dense", "unwrap"]

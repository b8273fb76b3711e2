"""The data layer for LiDAR 3D detection.

Names are imported on first use, so that converting a dataset never pays for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointdata.config import load_config as load_config
    from pointdata.datasets import build_dataset as build_dataset
    from pointdata.loader import build_dataloader as build_dataloader
    from pointdata.loader import collate as collate
    from pointdata.loader import collate_dense as collate_dense
    from pointdata.loader import unwrap as unwrap
    from pointdata.registry import DATASETS as DATASETS
    from pointdata.registry import TRANSFORMS as TRANSFORMS
    from pointdata.structures import DataContainer as DataContainer
    from pointdata.transforms import Compose as Compose

_HOMES = {
    "load_config": "config",
    "build_dataset": "datasets",
    "build_dataloader": "loader",
    "collate": "loader",
    "collate_dense": "loader",
    "unwrap": "loader",
    "DATASETS": "registry",
    "TRANSFORMS": "registry",
    "DataContainer": "structures",
    "Compose": "transforms",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})

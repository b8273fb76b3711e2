"""The layouts in which a conversion can write its infos and its database."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointdata.errors import ConfigError, suggestion
from pointdata.formats import infos_list
from pointdata.formats.conventions import CENTRED, OLD, OURS
from pointdata.structures import Frame


@dataclass(frozen=True)
class Schema:
    database_boxes: str  # their convention
    entry_keys: tuple[str, ...]  # those that only some databases have
    list_item: Callable[[Frame, str], Any] | None = None  # None: `metainfo` and `data_list`


DEFAULT = "mmdet3d-1.x"
SCHEMAS = {
    DEFAULT: Schema(OURS, ("group_id", "score")),
    "mmdet3d-1.0rc": Schema(OURS, ("group_id",), infos_list.to_mmdet3d_item),
    "mmdet3d-0.x": Schema(OLD, ("group_id",), infos_list.to_mmdet3d_item),
    "openpcdet": Schema(CENTRED, ("bbox", "score"), infos_list.to_openpcdet_item),
}
NUSCENES = Schema(OURS, ("group_id",))


def schema_named(name: str) -> Schema:
    if name not in SCHEMAS:
        raise ConfigError(f"There is no --schema {name!r}. {suggestion(name, SCHEMAS)}")
    return SCHEMAS[name]

"""Puts our own backends into the registry, beside those of plugins."""

from pointdata.registry import STORES
from pointdata.stores.backend import BUILT_IN, backend_named

for _name in BUILT_IN:
    STORES.register_module(_name, module=backend_named(_name))

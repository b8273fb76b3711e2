"""Puts our own converters into the registry, beside those of plugins."""

from pointdata.converters import BUILT_IN, converter_at
from pointdata.registry import CONVERTERS

for _name, _place in BUILT_IN.items():
    CONVERTERS.register_module(_name, force=True, module=converter_at(_place))

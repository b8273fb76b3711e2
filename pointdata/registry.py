"""mmengine registries in the scope "pointdata". They import what they hold on first use."""

import warnings
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from mmengine import registry as root

from pointdata.arguments import construct
from pointdata.errors import ConfigError, suggestion


class Registry(root.Registry):
    """A registry that explains mistakes, and ignores mmengine's default scope.

    Under `default_scope="mmdet3d"`, a name nested in one of our datasets is still ours.
    """

    def __init__(self, name: str, parent: root.Registry | None, location: str) -> None:
        super().__init__(name, parent=parent, scope="pointdata", locations=[location])
        self._location = location
        self.borrow: Callable[[str, bool], Any] = lambda name, is_also_ours: None

    @property
    def module_dict(self) -> dict[str, Any]:
        import_module(self._location)
        return self._module_dict

    def __len__(self) -> int:
        return len(self.module_dict)

    def build(self, cfg: Mapping[str, Any], default_args: Mapping[str, Any] | None = None) -> Any:
        if not isinstance(cfg, Mapping) or "type" not in {**(default_args or {}), **cfg}:
            raise ConfigError(f"A {self.name} is given as dict(type=..., ...), not as {cfg!r}.")
        arguments = {**(default_args or {}), **cfg}
        arguments.pop("_scope_", None)
        return construct(self.resolve(arguments.pop("type")), arguments)

    def resolve(self, kind: Any) -> Any:
        """The class that a config's `type` stands for."""
        if not isinstance(kind, str):
            return kind
        scope, _, name = kind.rpartition(".")
        own_name = name if scope in ("pointdata", "mmdet3d", "mmdet", "mmcv") else kind
        if own_name not in self.module_dict:
            load_plugins()
        own = self.module_dict.get(own_name)
        found = self.borrow(kind, own is not None) or own or self.get(kind)
        if not callable(found):
            hint = suggestion(kind, self.module_dict)
            raise ConfigError(f"pointdata has no {self.name} named {kind!r}. {hint}")
        return found


@cache
def load_plugins() -> None:
    """Import the modules that installed packages name in the entry point group below."""
    for entry in entry_points(group="pointdata.plugins"):
        try:
            entry.load()
        except Exception as error:  # one broken package must not hide the others
            warnings.warn(f"The plugin {entry.name} failed to load: {error!r}", stacklevel=1)


DATASETS = Registry("dataset", root.DATASETS, "pointdata.datasets")
TRANSFORMS = Registry("transform", root.TRANSFORMS, "pointdata.transforms")
CONVERTERS = Registry("converter", None, "pointdata.converters.registered")
METRICS = Registry("metric", root.METRICS, "pointdata.evaluation.metrics")
STORES = Registry("store", None, "pointdata.stores.registered")
RUNNERS = Registry("runner", root.RUNNERS, "pointdata.integrations.runner")

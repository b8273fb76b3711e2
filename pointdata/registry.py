"""mmengine registries in the scope "pointdata". They import what they hold on first use."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from mmengine import registry as root

from pointdata.errors import ConfigError, suggestion


class Registry(root.Registry):
    """A registry that explains mistakes, and ignores mmengine's default scope.

    Under `default_scope="mmdet3d"`, a name nested in one of our datasets is still ours.
    """

    def __init__(self, name: str, parent: root.Registry, location: str) -> None:
        super().__init__(name, parent=parent, scope="pointdata", locations=[location])
        self._location = location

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
        found = self.module_dict.get(kind) or self.get(kind)
        if not callable(found):
            hint = suggestion(kind, self.module_dict)
            raise ConfigError(f"There is no {self.name} named {kind!r}. {hint}")
        return found


def construct(factory: Any, arguments: Mapping[str, Any]) -> Any:
    """Call `factory(**arguments)`, and name it in any complaint about them."""
    name = getattr(factory, "__name__", repr(factory))
    known = _argument_names(factory)
    if known is not None and (wrong := [key for key in arguments if key not in known]):
        hint = suggestion(wrong[0], known) if known else "It takes none."
        raise ConfigError(f"{name} has no argument {wrong[0]!r}. {hint}")
    try:
        return factory(**arguments)
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from error.__cause__
    except (TypeError, ValueError) as error:
        if type(error) not in (TypeError, ValueError):
            raise
        raise ConfigError(f"{name}: {error}") from error


def _argument_names(factory: Any) -> list[str] | None:
    """The keywords that `factory` takes, or None if it takes any."""
    parameters = inspect.signature(factory).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    return list(parameters)


DATASETS = Registry("dataset", root.DATASETS, "pointdata.datasets")
TRANSFORMS = Registry("transform", root.TRANSFORMS, "pointdata.transforms")

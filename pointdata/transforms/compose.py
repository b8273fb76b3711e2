"""A pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from types import FunctionType
from typing import Any

from pointdata.errors import ConfigError, PipelineError, PointdataError
from pointdata.randomness import seeded_globals
from pointdata.registry import TRANSFORMS
from pointdata.transforms.base import Source, Transform
from pointdata.transforms.sample import Sample, rng_of

Step = Callable[[Sample], Any]


def step_name(step: Step) -> str:
    return getattr(step, "__name__", type(step).__name__)


def is_ours(step: Any) -> bool:
    return _is_our_module((step if type(step) is FunctionType else type(step)).__module__)


@cache
def _is_our_module(name: str | None) -> bool:
    return (name or "").startswith("pointdata.")


def is_thread_safe(step: Any) -> bool:
    """Ours are. A user's says so with `thread_safe = True`: it draws only from `sample["rng"]`."""
    return getattr(step, "thread_safe", is_ours(step))


@TRANSFORMS.register_module()
class Compose(Transform):
    """Runs steps in order: config dicts, or any callables. One that returns None ends the run."""

    def __init__(self, transforms: Iterable[Mapping[str, Any] | Step] | None = None) -> None:
        if isinstance(transforms, Mapping):
            transforms = [transforms]
        self.transforms: list[Step] = [
            step if callable(step) else TRANSFORMS.build(step) for step in transforms or ()
        ]

    @property
    def thread_safe(self) -> bool:
        return is_ours(self) and all(map(is_thread_safe, self.transforms))

    def walk(self) -> Iterator[Step]:
        """Every step, those of pipelines within steps too."""
        for step in self.transforms:
            yield step
            for inner in (step, getattr(step, "transforms", None)):
                if isinstance(inner, Compose):
                    yield from inner.walk()

    def check(self, source: Source) -> None:
        for step in self.transforms:
            if isinstance(step, Transform):
                try:
                    step.check(source)
                except ConfigError as error:
                    raise ConfigError(f"{step_name(step)}: {error}") from None

    def __call__(self, sample: Sample) -> Any:
        return self.run(sample)[0]

    def run(self, sample: Sample) -> tuple[Any, Step | None]:
        """The result, and the step that left it without boxes or returned None, if one did."""
        rng, frame = rng_of(sample), sample.get("frame_id")
        result: Any = sample
        emptied_by = None
        for step in self.transforms:
            try:
                if is_thread_safe(step):
                    result = step(result)
                else:
                    with seeded_globals(rng):
                        result = step(result)
                    if isinstance(result, dict) and "frame_id" in result:
                        result.setdefault("rng", rng)
            except Exception as error:
                raise _located(error, step, frame) from error
            if result is None:
                return None, step
            if type(result) is dict and "gt_bboxes_3d" in result:
                emptied_by = None if len(result["gt_bboxes_3d"]) else emptied_by or step
        return result, emptied_by


def _located(error: Exception, step: Step, frame: str | None) -> Exception:
    where = step_name(step) if frame is None else f"{step_name(step)} on frame {frame}"
    if isinstance(error, PointdataError):
        located = type(error)(f"{where}: {error}")
        vars(located).update(vars(error))
        return located
    return PipelineError(f"{where}: {type(error).__name__}: {error}")

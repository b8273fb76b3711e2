"""mmengine's `Runner` on our data path. In a config: `runner_type = "pointdata.Runner"`."""

import copy
from collections.abc import Mapping
from typing import Any

from mmengine import runner
from mmengine.hooks import Hook

from pointdata.config import settle_box_convention
from pointdata.datasets.base import steps_of
from pointdata.loader import build_dataloader
from pointdata.registry import METRICS, RUNNERS
from pointdata.transforms import ObjectSample
from pointdata.transforms.mmdet3d_steps import Mmdet3dStep


class StopPastingHook(Hook):
    """What mmdet3d's `DisableObjectSampleHook` means. That one looks for mmdet3d's classes."""

    def __init__(self, disable_after_epoch: int = 15) -> None:
        self.stop_epoch = disable_after_epoch

    def before_train(self, runner: Any) -> None:
        for step in steps_of(runner.train_dataloader.dataset):
            if isinstance(step, ObjectSample) or (isinstance(step, Mmdet3dStep) and step.pastes):
                earlier = self.stop_epoch if step.stop_epoch is None else step.stop_epoch
                step.stop_epoch = min(earlier, self.stop_epoch)


def _named(setting: Any, name: str) -> bool:
    """Whether a config dict, or an object, is of that type, with or without a scope."""
    kind = setting.get("type") if isinstance(setting, Mapping) else type(setting)
    return str(getattr(kind, "__name__", kind)).rpartition(".")[2] == name


@RUNNERS.register_module()
class Runner(runner.Runner):
    @classmethod
    def from_cfg(cls, cfg: Any) -> Any:
        cfg = copy.deepcopy(cfg)
        settle_box_convention(cfg)
        return super().from_cfg(cfg)

    @staticmethod
    def build_dataloader(
        dataloader: Any, seed: int | None = None, diff_rank_seed: bool = False
    ) -> Any:
        """Ranks are augmented differently with any `diff_rank_seed`, as their positions differ."""
        if not isinstance(dataloader, Mapping):
            return dataloader
        has_own_seed = (
            "seed" in dataloader or (dataloader.get("sampler") or {}).get("seed") is not None
        )
        return build_dataloader(dataloader, **({} if has_own_seed else {"seed": seed or 0}))

    def register_hook(self, hook: Any, priority: Any = None) -> None:
        if _named(hook, "DisableObjectSampleHook"):
            settings = hook if isinstance(hook, Mapping) else vars(hook)
            hook = StopPastingHook(settings.get("disable_after_epoch", 15))
        super().register_hook(hook, priority)

    def build_evaluator(self, evaluator: Any) -> Any:
        """With our `KittiMetric` in place of mmdet3d's, which needs CUDA."""
        return super().build_evaluator(_with_our_metrics(evaluator))


def _with_our_metrics(setting: Any) -> Any:
    if isinstance(setting, list | tuple):
        return list(map(_with_our_metrics, setting))
    if isinstance(setting, Mapping) and "metrics" in setting:
        return {**setting, "metrics": _with_our_metrics(setting["metrics"])}
    if isinstance(setting, Mapping) and _named(setting, "KittiMetric"):
        return {**setting, "type": METRICS.module_dict["KittiMetric"]}
    return setting

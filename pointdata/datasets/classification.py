"""What datasets of whole clouds with one label each share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch

from pointdata import arguments
from pointdata.datasets.base import Dataset, draw_of
from pointdata.errors import PipelineError
from pointdata.transforms import Compose, Source
from pointdata.transforms.compose import is_ours
from pointdata.transforms.sample import Sample, final_points


class ClassificationDataset(Dataset):
    """A sample enters the pipeline with `points` and `label`. Unless a step such as `Collect3D`
    chooses otherwise, it leaves as those two, as tensors, with the `extra_keys`."""

    targets: np.ndarray
    extra_keys: tuple[str, ...] = ()

    def __init__(
        self,
        classes: Sequence[str],
        pipeline: Iterable[Any] | None,
        target_transform: Callable[[int], Any] | None,
        test_mode: bool,
    ) -> None:
        self.classes = arguments.class_names("classes", classes)
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        self.pipeline = Compose(pipeline.transforms if isinstance(pipeline, Compose) else pipeline)
        self.pipeline.check(Source(type(self).__name__, self.classes, frozenset(), 0))
        self.target_transform = target_transform
        self.test_mode = test_mode

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def thread_safe(self) -> bool:
        return is_ours(self) and self.pipeline.thread_safe and self.target_transform is None

    def get_data_info(self, index: int) -> Sample:
        raise NotImplementedError

    def __getitem__(self, index: int) -> Any:
        sample = self.get_data_info(self.position(index))
        sample["rng"], sample["epoch"] = draw_of(index)
        sample["test_mode"] = self.test_mode
        if self.target_transform is not None:
            sample["label"] = self.target_transform(sample["label"])
        result = self.pipeline(sample)
        if result is None:
            raise PipelineError(f"The pipeline returned None for {sample['frame_id']}.")
        if not isinstance(result, dict) or "rng" not in result:
            return result
        kept = {key: result[key] for key in ("label", *self.extra_keys) if key in result}
        return {"points": torch.from_numpy(final_points(result).array), **kept}

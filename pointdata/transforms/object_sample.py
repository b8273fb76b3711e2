"""Pasting objects from the database into a scene."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pointdata.arguments import whole_number
from pointdata.errors import ConfigError
from pointdata.formats.database import PATCH_SUFFIX
from pointdata.ops import pasting
from pointdata.ops.box_sets import stack_boxes
from pointdata.ops.ground import ground_heights, is_occupied
from pointdata.ops.layout import flat
from pointdata.randomness import kernel_seed
from pointdata.registry import TRANSFORMS
from pointdata.stores import open_store
from pointdata.structures import LiDARInstance3DBoxes
from pointdata.transforms.base import RandomTransform, Source
from pointdata.transforms.camera_view import CAMERA_FIELDS, camera_fields
from pointdata.transforms.database_sampler import DataBaseSampler
from pointdata.transforms.patches import paint_patches
from pointdata.transforms.sample import (
    Sample,
    boxes_of,
    has_point_fields,
    labels_of,
    obstacles_of,
    points_of,
)

_NO_PLANE = np.zeros(0)
_PLANE_REMEDY = "Put the road planes in training/planes, or turn it off."


@TRANSFORMS.register_module()
class ObjectSample(RandomTransform[np.ndarray]):
    """Pastes objects where they hit no labelled object and no other pasted one.

    Their boxes follow the scene's own, their points come first, and the scene's points inside
    their boxes are removed. Records how many there were as `pasted_count`.

    sample_2d: paint their patches into `img` too.
    use_ground_plane: stand them on the frame's road plane.
    ground_from_scan: stand them on the ground that the scan shows, and nowhere else.
    avoid_structure: paste nothing where the scan shows something unlabelled, such as a wall.
    stop_epoch: paste nothing in this epoch, counted from 0, and later ones.
    """

    def __init__(
        self,
        db_sampler: Mapping[str, Any] | DataBaseSampler,
        sample_2d: bool = False,
        use_ground_plane: bool = False,
        stop_epoch: int | None = None,
        ground_from_scan: bool = False,
        avoid_structure: bool = False,
    ) -> None:
        if isinstance(db_sampler, Mapping):
            db_sampler = TRANSFORMS.build(db_sampler, default_args={"type": DataBaseSampler})
        if not isinstance(db_sampler, DataBaseSampler):
            raise ConfigError("db_sampler must be a DataBaseSampler.")
        self.db_sampler = db_sampler
        self.sample_2d = sample_2d
        self._patches = open_store(db_sampler.root) if sample_2d else None
        if self._patches and len(db_sampler.boxes) and not self._patches.has(self._patch_file(0)):
            raise ConfigError(
                f"sample_2d needs image patches, such as {self._patch_file(0)}. "
                "Run `create-data --only-gt-database --with-patches`."
            )
        if use_ground_plane and ground_from_scan:
            raise ConfigError("give either use_ground_plane or ground_from_scan.")
        self.use_ground_plane = use_ground_plane
        self.ground_from_scan = ground_from_scan
        self.avoid_structure = avoid_structure
        self.stop_epoch = None if stop_epoch is None else whole_number("stop_epoch", stop_epoch)

    @property
    def uses_cuda(self) -> bool:
        return self.db_sampler.gpu is not None

    def check(self, source: Source) -> None:
        self.db_sampler.check(source)
        if self.use_ground_plane and source.frames_without_plane:
            raise ConfigError(
                f"use_ground_plane is on, but {source.frames_without_plane} frames in "
                f"{source.name} have no plane. {_PLANE_REMEDY}"
            )

    def _groups(self, sample: Sample) -> np.ndarray:
        classes = sample.get("classes") or self.db_sampler.classes
        if classes is None:
            raise ConfigError("neither a dataset nor db_sampler gives the classes.")
        return self.db_sampler.groups(tuple(classes))

    def _has_stopped(self, sample: Sample) -> bool:
        if self.stop_epoch is None:
            return False
        if sample.get("epoch") is None:
            raise ConfigError(
                "stop_epoch is set, but nothing says which epoch this is. Use build_dataloader, "
                "or give torch's DataLoader sampler=pointdata.loader.EpochSampler(dataset)."
            )
        return sample["epoch"] >= self.stop_epoch

    def draw(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        """The candidates, as rows of `db_sampler.boxes`."""
        boxes_of(sample)  # its absence has the better message
        groups, rate = (
            self._groups(sample),
            0.0 if self._has_stopped(sample) else self.db_sampler.rate,
        )
        return pasting.draw_candidates(groups, rate, labels_of(sample), kernel_seed(rng))

    def apply(self, sample: Sample, candidates: np.ndarray) -> None:
        sampler, groups = self.db_sampler, self._groups(sample)
        own_boxes = boxes_of(sample).array
        placed = None
        if self.ground_from_scan or self.avoid_structure:
            candidates, placed = self._fitted_to_scan(sample, candidates)
        hits = sampler.collisions(candidates, own_boxes, obstacles_of(sample))
        chosen, labels = pasting.accept_candidates(candidates, hits, groups, labels_of(sample))
        sample["pasted_count"] = len(chosen)
        if not len(chosen):
            return
        boxes = pasting.place_boxes(sampler.boxes, chosen, self._plane(sample))
        if placed is not None:
            boxes[:, 2] = [placed[number] for number in chosen.tolist()]
        self._paste_points(sample, chosen, boxes)
        sample["gt_bboxes_3d"] = LiDARInstance3DBoxes.wrap(stack_boxes(own_boxes, boxes))
        sample["gt_labels_3d"] = labels
        if "is_pasted" in sample:
            sample["is_pasted"] = np.append(sample["is_pasted"], np.ones(len(boxes), bool))
        if self._patches is not None:
            if "img_norm_cfg" in sample:
                raise ConfigError("patches cannot be painted after Normalize. Put this step first.")
            in_scene = stack_boxes(own_boxes, obstacles_of(sample))
            files = list(map(self._patch_file, chosen))
            with sampler.watch.reading(*files):
                paint_patches(sample, in_scene, boxes, files, self._patches)
        if not sample.keys().isdisjoint(CAMERA_FIELDS):
            for key, rows in camera_fields(sample, boxes, labels[len(own_boxes) :]).items():
                if key in sample:
                    sample[key] = np.concatenate([sample[key], rows])

    def _fitted_to_scan(
        self, sample: Sample, candidates: np.ndarray
    ) -> tuple[np.ndarray, dict[int, float]]:
        """The candidates that the scan has a place for, and the z of each."""
        scan = flat(points_of(sample).array)
        boxes = pasting.place_boxes(self.db_sampler.boxes, candidates, self._plane(sample))
        if self.ground_from_scan:
            boxes[:, 2] = ground_heights(*scan, boxes)
        is_free = boxes[:, 2] == boxes[:, 2]  # not NaN
        if self.avoid_structure:
            is_free &= ~is_occupied(*scan, boxes)
        return candidates[is_free], dict(
            zip(candidates.tolist(), boxes[:, 2].tolist(), strict=True)
        )

    def _patch_file(self, number: int) -> str:
        return self.db_sampler.points.path(number) + PATCH_SUFFIX

    def _plane(self, sample: Sample) -> np.ndarray:
        if not self.use_ground_plane:
            return _NO_PLANE
        if sample.get("plane") is None:
            raise ConfigError(f"use_ground_plane is on, but there is no plane. {_PLANE_REMEDY}")
        return sample["plane"]

    def _paste_points(self, sample: Sample, chosen: np.ndarray, boxes: np.ndarray) -> None:
        if "is_normalized" in sample:
            raise ConfigError("pasted points would not be normalised. Put NormalizePoints later.")
        if has_point_fields(sample):
            raise ConfigError("pasted points have no segmentation labels, so the masks would slip.")
        points, stored = points_of(sample), self.db_sampler.points
        loader = self.db_sampler.points_loader or sample.get("points_loader")
        if not stored.width:  # no object has a point
            source, spans = points.array[:0], np.zeros((len(chosen), 2), np.int64)
        elif loader is None or loader.keeps_as_is(stored.width):
            source, spans = stored.view(chosen)
        else:
            source, spans = stored.gather(chosen)
            source = loader.select(source)
        if source.shape[1] != points.points_dim:
            raise ConfigError(
                f"the scene's points have {points.points_dim} columns and the objects' have "
                f"{source.shape[1]}. Give db_sampler a points_loader that keeps the same ones."
            )
        points.array = pasting.paste(points.array, source, spans, boxes)

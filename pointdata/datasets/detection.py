"""The dataset that serves frames with 3D boxes, whatever they were converted from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pointdata import arguments
from pointdata.datasets.annotations import Annotations, asked_classes, choose_classes, found_classes
from pointdata.datasets.base import Dataset, draw_of, shards_by_place
from pointdata.datasets.frame_info import frame_info
from pointdata.datasets.locations import info_file, locate
from pointdata.datasets.scoring import Scoring
from pointdata.datasets.skipping import SkippedFrames
from pointdata.errors import ConfigError, DataError, PipelineError, PointdataError
from pointdata.formats.camera_frame import plane_to_lidar
from pointdata.formats.conventions import OLD, OURS, checked
from pointdata.formats.files import FilePath
from pointdata.formats.infos import read_infos
from pointdata.randomness import generator
from pointdata.stores import open_store
from pointdata.stores.commit import settle
from pointdata.stores.watch import Watch
from pointdata.structures import Box3DMode, Frame, FrameTable, LiDARInstance3DBoxes
from pointdata.structures.calibration import MAIN_CAMERA
from pointdata.transforms import Compose, Source
from pointdata.transforms.cache import with_cache
from pointdata.transforms.compose import is_ours, is_thread_safe, step_name
from pointdata.transforms.formatting import delivered_boxes
from pointdata.transforms.load_annotations import lift_boxes
from pointdata.transforms.sample import Sample

_MODALITIES = ("use_lidar", "use_camera", "use_radar", "use_map", "use_external")
_FIELD_LISTS = ("img_fields", "bbox_fields", "bbox3d_fields", "pts_mask_fields", "pts_seg_fields")


class DetectionDataset(Dataset, Scoring):
    """Reads an info file, and runs `pipeline` on its frames. docs/loading.md has the arguments."""

    FIXED: ClassVar = dict(
        default_cam_key=MAIN_CAMERA,
        load_type="frame_based",
        filter_cfg=None,
        load_eval_anns=True,
        serialize_data=True,
        lazy_init=False,
        show_ins_var=False,
    )
    load_interval = 1
    DEFAULT_CLASSES: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        data_root: FilePath | None = None,
        ann_file: FilePath | None = None,
        pipeline: Iterable[Any] | None = None,
        classes: Sequence[str] | FilePath | None = None,
        metainfo: Mapping[str, Any] | None = None,
        data_prefix: Mapping[str, str] | None = None,
        source_root: FilePath | None = None,
        modality: Mapping[str, bool] | None = None,
        box_type_3d: str = "LiDAR",
        box_convention: str = OURS,
        test_mode: bool = False,
        filter_empty_gt: bool = True,
        max_refetch: int = 1000,
        skip_damaged: bool = False,
        indices: int | Sequence[int] | None = None,
        pcd_limit_range: Sequence[float] | None = None,
        cache_dir: FilePath | None = None,
        backend: str | None = None,
        backend_args: Mapping[str, Any] | None = None,
        file_client_args: Mapping[str, Any] | None = None,
    ) -> None:
        arguments.local_storage(backend_args, file_client_args)
        if ann_file is None:
            raise ConfigError("ann_file must name an info file, such as kitti_infos_train.pkl.")
        needs_images = _needs_images(modality or {}, box_type_3d)
        self.box_convention = checked("box_convention", box_convention, OURS, OLD)
        self.test_mode = test_mode
        self.metric_settings = {"pcd_limit_range": pcd_limit_range} if pcd_limit_range else {}
        self.filter_empty_gt = filter_empty_gt
        self.max_refetch = arguments.whole_number("max_refetch", max_refetch)
        self._metainfo = dict(metainfo or {})
        self.store = open_store(Path(ann_file).parent if data_root is None else data_root, backend)
        self.ann_file = info_file(data_root, ann_file)
        self._watch = Watch(self.ann_file)
        self.pipeline = pipeline if isinstance(pipeline, Compose) else Compose(pipeline)
        frames = self.checked_frames()
        self.locations, point_counts = locate(
            self.store, self.ann_file, data_prefix or {}, source_root, self.default_prefix(frames)
        )
        self.positions = _subset(len(frames), indices)[:: self.load_interval]
        frames = [frames[position] for position in self.positions]
        for frame in frames:
            frame.point_count = point_counts.get(frame.scan_file, 0)
        if any(getattr(step, "use_ground_plane", False) for step in self.pipeline.walk()):
            self.add_planes(frames)
        if needs_images and not all(frame.image_file for frame in frames):
            raise ConfigError(f"use_camera is on, but {self.ann_file} has frames without images.")
        self.frames = FrameTable(frames, list(map(_lidar_plane, frames)))
        if skip_damaged and test_mode:
            raise ConfigError("skip_damaged is for training: a score must cover every frame.")
        self._skipped = SkippedFrames(len(frames)) if skip_damaged else None
        asked, found = (
            asked_classes(classes, self._metainfo.get("classes")),
            found_classes(self.frames),
        )
        self.classes = choose_classes(
            asked, self.DEFAULT_CLASSES, self.locations.classes, found, self.ann_file
        )
        self._annotations = Annotations(self.frames, self.classes, self.usable)
        widths = frozenset(self.frames.point_widths.tolist())
        no_plane = int(np.isnan(self.frames.planes[:, 0]).sum())
        self.pipeline.check(Source(self.ann_file.name, self.classes, widths, no_plane))
        self.pipeline = with_cache(self.pipeline, cache_dir)

    def load_frames(self) -> list[Frame]:
        return read_infos(self.ann_file)

    def checked_frames(self) -> list[Frame]:
        """`load_frames`, refused if they have been converted again since this dataset was built."""
        settle(self.ann_file.parent)
        frames = self.load_frames()
        self._watch.check(self.ann_file)
        return frames

    def add_planes(self, frames: list[Frame]) -> None:
        """Give frames the road planes that the infos lack, where those can be found."""

    def default_prefix(self, frames: list[Frame]) -> dict[str, str]:
        """The folders of scans and images where neither the config nor a manifest names them."""
        return {"pts": "points", "img": "images"}

    def usable(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        """Which objects may be served. It may also change their `columns`."""
        return np.ones(len(columns["boxes"]), bool)

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def metainfo(self) -> dict[str, Any]:
        return {
            **super().metainfo,
            "box_type_3d": "LiDAR",
            **self._metainfo,
            "classes": self.classes,
        }

    @property
    def thread_safe(self) -> bool:
        """A user's subclass may draw from the global generators, unless it says otherwise."""
        return is_ours(self) and self.pipeline.thread_safe

    @property
    def skipped_frames(self) -> list[str]:
        """Those that `skip_damaged` has passed over so far, in any of this rank's workers."""
        return self.frames.names[self._skipped.positions()].tolist() if self._skipped else []

    def shards(self) -> list[np.ndarray]:
        paths = [f"{self.locations.scans}/{name}" for name in self.frames.scan_files.tolist()]
        return shards_by_place(*self.store.places(paths))

    def get_ann_info(self, index: int) -> dict[str, Any]:
        """The frame's objects of `classes`, with LiDAR boxes. The others are `obstacles`."""
        return self._annotations.of_frame(self.position(index))

    def get_data_info(self, index: int) -> Sample:
        """What is known of a frame before its points are read."""
        index = self.position(index)
        info = frame_info(self.frames, index, self.locations)
        info["position"] = self.positions.item(index)
        info["eval_ann_info" if self.test_mode else "ann_info"] = self.get_ann_info(index)
        return info

    def pre_pipeline(self, sample: Sample) -> None:
        """Add what transforms expect. A training sample gets its boxes here, so that they
        follow every move of the points wherever `LoadAnnotations3D` stands, or without it."""
        for key in _FIELD_LISTS:
            sample[key] = []
        sample["classes"] = self.classes
        sample["store"] = self.store
        sample["box_convention"] = self.box_convention
        sample["test_mode"] = self.test_mode
        sample["box_type_3d"] = LiDARInstance3DBoxes
        sample["box_mode_3d"] = Box3DMode.LIDAR
        if "ann_info" in sample:
            lift_boxes(sample, sample["ann_info"])

    def warm_up(self) -> None:
        """Only our own steps run: a user's may open what must not be shared across a fork."""
        if len(self):
            sample = self.get_data_info(0)
            self.pre_pipeline(sample)
            sample.update(rng=generator("warm-up"), epoch=0)
            ours = [
                step for step in self.pipeline.transforms if is_ours(step) and is_thread_safe(step)
            ]
            with suppress(PointdataError):  # the worker that meets it will report it
                Compose(ours)(sample)

    def __getitem__(self, index: int) -> Any:
        position = self.position(index)
        rng, epoch = draw_of(index)
        needs_boxes = self.filter_empty_gt and not self.test_mode
        others = self._annotations.frames_with_objects if needs_boxes else range(len(self))
        causes: list[str] = []
        for _ in range(1 if self.test_mode else 1 + self.max_refetch):
            sample = self.get_data_info(position)
            self.pre_pipeline(sample)
            sample["rng"], sample["epoch"] = rng, epoch
            result, cause = self._attempt(position, sample, needs_boxes)
            if not cause:
                return self._delivered(result)
            causes.append(cause)
            if not len(others):
                break
            position = int(others[rng.integers(len(others))])
        raise self._no_sample(causes)

    def _attempt(self, position: int, sample: Sample, needs_boxes: bool) -> tuple[Any, str]:
        """The pipeline's result, and why another frame must be drawn, if one must."""
        if needs_boxes and not len(sample["gt_labels_3d"]):
            return None, "the frame had no object of those classes"
        scan = sample.get("pts_filename", "")
        try:
            result, step = self.pipeline.run(sample)
        except DataError as fault:
            self._watch.check(scan, has_failed=True)
            if self._skipped is None or not self._skipped.take(position, sample, fault):
                raise
            if self._skipped.has_all(self._annotations.frames_with_objects if needs_boxes else ...):
                raise
            return None, "the scan was damaged"
        self._watch.check(scan)
        if step is None or (result is not None and not needs_boxes):
            return result, ""
        outcome = "returned None" if result is None else "removed every box"
        return None, f"{step_name(step)} {outcome}"

    def _delivered(self, result: Any) -> Any:
        """Boxes that no step has formatted get their convention here."""
        if (
            self.box_convention == OLD
            and isinstance(result, dict)
            and hasattr(result.get("gt_bboxes_3d"), "tensor")
        ):
            result["gt_bboxes_3d"] = delivered_boxes({**result, "box_convention": OLD})
        return result

    def _no_sample(self, causes: list[str]) -> PipelineError:
        tally = "; ".join(f"{cause} ({count}x)" for cause, count in Counter(causes).most_common())
        if self.test_mode or not self.filter_empty_gt:
            return PipelineError(f"No sample could be made: {tally}.")
        return PipelineError(
            f"No frame keeps a box of the classes {list(self.classes)}: {tally}. "
            f"{self.ann_file.name} has the classes {found_classes(self.frames)}. "
            "Mend the cause, or set filter_empty_gt=False, or test_mode=True for unlabelled frames."
        )


def _needs_images(modality: Mapping[str, bool], box_type: str) -> bool:
    arguments.known_keys("modality", modality, _MODALITIES)
    has_camera = bool(modality.get("use_camera"))
    if box_type.lower() != "lidar" or (has_camera and not modality.get("use_lidar", True)):
        raise ConfigError("only LiDAR is served: box_type_3d='LiDAR', and use_lidar=True.")
    return has_camera


def _subset(count: int, indices: int | Sequence[int] | None) -> np.ndarray:
    positions = np.arange(count)
    if indices is None:
        return positions
    if isinstance(indices, int | np.integer):
        return positions[:indices] if indices >= 0 else positions[indices:]
    if any(not -count <= index < count for index in indices):
        raise ConfigError(f"indices reach past the {count} frames that there are.")
    return positions[list(indices)]


def _lidar_plane(frame: Frame) -> np.ndarray | None:
    if frame.camera_plane is None or frame.calibration is None:
        return None
    return plane_to_lidar(frame.camera_plane, frame.calibration)

"""Feed mmdet3d's transforms and ours the same frames with the same draws, and compare each step.

Run it in an environment that has both, from a folder with a converted KITTI in data/kitti.
Our step draws, and mmdet3d's is made to draw the same. Each step starts from our last result,
so that rounding cannot add up to a point on the other side of a limit.
"""

import argparse
import copy
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mmdet3d
import numpy as np
import torch
from mmdet3d.registry import DATASETS
from mmengine import Config, init_default_scope

from pointdata import build_dataset
from pointdata.ops import pasting
from pointdata.ops.jitter import attempt
from pointdata.ops.rows import shuffle_order
from pointdata.randomness import generator
from pointdata.transforms import RandomTransform
from pointdata.transforms.mmdet3d_steps import translate

DATA_KEYS = ("points", "gt_bboxes_3d", "gt_labels_3d", "img")
META_KEYS = (
    *("pcd_horizontal_flip", "pcd_vertical_flip", "pcd_rotation", "pcd_rotation_angle"),
    *("pcd_scale_factor", "pcd_trans", "transformation_3d_flow", "flip", "scale_factor"),
    *("img_shape", "ori_shape", "lidar_path", "num_pts_feats", "box_type_3d", "box_mode_3d"),
)
CAMERA_KEYS = ("lidar2img", "cam2img", "lidar2cam", "img_path")


def stock_configs() -> Iterator[Path]:
    for path in sorted((Path(mmdet3d.__file__).parent / ".mim/configs").rglob("*kitti-3d*.py")):
        if "_base_" not in path.parts and "imvoxelnet" not in path.name:
            yield path


def pins(ours: Any, theirs: Any, drawn: Any, sample: dict) -> list[Any]:
    """Patches under which mmdet3d's step draws what ours did."""
    name, count = type(theirs).__name__, len(sample["points"])
    if name == "ObjectSample":
        sampler, patches = theirs.db_sampler, []
        groups = ours.db_sampler.groups(sample["classes"])
        for kind, group in zip(ours.db_sampler.names, groups, strict=True):
            rows = drawn - group[pasting.FIRST]
            entries = [sampler.db_infos[kind][r] for r in rows if 0 <= r < group[pasting.AVAILABLE]]
            patches.append(patch.object(sampler.sampler_dict[kind], "sample", return_value=entries))
        return patches
    if name == "ObjectNoise":
        spread, shape = (*ours.translation_std, *ours.rot_range), (-1, ours.num_try, 4)
        numbers = range(len(sample["gt_bboxes_3d"]) * ours.num_try)
        tries = np.reshape([attempt(drawn, number, spread) for number in numbers], shape)
        shifts, angles = tries[..., :3].copy(), tries[..., 3].copy()
        return [
            patch("numpy.random.normal", return_value=shifts),
            patch("numpy.random.uniform", return_value=angles),
        ]
    if name == "RandomFlip3D":
        direction = "horizontal" if drawn[2] else None
        return [
            patch("numpy.random.rand", side_effect=[0.0 if flip else 1.0 for flip in drawn[:2]]),
            patch.object(theirs, "_choose_direction", return_value=direction),
        ]
    if name == "GlobalRotScaleTrans":
        return [
            patch("numpy.random.uniform", side_effect=[drawn.angle, drawn.scale]),
            patch("numpy.random.normal", return_value=np.array(drawn.shift)),
        ]
    if name == "PointShuffle":
        return [patch("torch.randperm", return_value=torch.from_numpy(shuffle_order(count, drawn)))]
    if name == "PointSample":
        return [
            patch(
                "numpy.random.choice", lambda pool, size, replace: _our_choice(drawn, pool, size)
            ),
            patch("numpy.random.shuffle", lambda rows: _our_order(drawn, rows)),
        ]
    return [patch.object(theirs, "_random_scale", return_value=drawn)]


def _our_choice(drawn: np.ndarray, pool: Any, size: int) -> np.ndarray:
    chosen = drawn[np.isin(drawn, pool)]
    assert len(chosen) == size, "PointSample keeps another number of near points"
    return chosen


def _our_order(drawn: np.ndarray, rows: np.ndarray) -> None:
    assert sorted(rows) == sorted(drawn), "PointSample keeps other points"
    rows[:] = drawn


def without_own_objects(step: Any, candidates: np.ndarray, sample: dict) -> np.ndarray:
    """mmdet3d pastes an object onto itself, so a frame's own are not offered."""
    offsets = (
        step.db_sampler.boxes[candidates, None, :2] - np.asarray(sample["gt_bboxes_3d"])[:, :2]
    )
    return candidates[(abs(offsets).sum(axis=2) > 1e-3).all(axis=1)]


def check(key: str, ours: Any, theirs: Any) -> None:
    ours, theirs = (getattr(value, "tensor", value) for value in (ours, theirs))
    if key.endswith("_path"):
        assert Path(ours).samefile(theirs), key
    elif key in ("transformation_3d_flow", "box_type_3d", "box_mode_3d"):
        assert ours == theirs, key
    else:
        tolerance = 1 if key == "img" else 1e-4  # of 255: the two resizers round differently
        pair = (np.asarray(value, np.float64) for value in (ours, theirs))
        np.testing.assert_allclose(*pair, rtol=1e-6, atol=tolerance, err_msg=key)


def check_packed(ours: dict, theirs: dict) -> None:
    assert ours["inputs"].keys() == theirs["inputs"].keys()
    for key, value in theirs["inputs"].items():
        check(key, ours["inputs"][key], value)
    own, other = ours["data_samples"], theirs["data_samples"]
    assert type(own) is type(other)
    assert own.metainfo.keys() >= other.metainfo.keys(), other.metainfo.keys() - own.metainfo.keys()
    for key in other.metainfo.keys() - ({*CAMERA_KEYS} if "img" not in ours["inputs"] else set()):
        check(key, own.metainfo[key], other.metainfo[key])
    assert set(own.gt_instances_3d.keys()) == set(other.gt_instances_3d.keys())
    for key, value in other.gt_instances_3d.items():
        assert type(own.gt_instances_3d[key]) is type(value)
        check(key, own.gt_instances_3d[key], value)
    for key in ("gt_bboxes_3d", "gt_labels_3d") if other.eval_ann_info else ():
        check(key, own.eval_ann_info[key], other.eval_ann_info[key])


def compare_frame(ours: Any, theirs: Any, index: int) -> Iterator[str]:
    """Yields the name of each step that agreed."""
    own, other = ours.get_data_info(index), theirs.get_data_info(index)
    ours.pre_pipeline(own)
    own.update(rng=generator(index), obstacles=np.zeros((0, 7), np.float32))  # it has none
    other.update(box_type_3d=theirs.box_type_3d, box_mode_3d=theirs.box_mode_3d)
    for step, their_step in zip(ours.pipeline.transforms, theirs.pipeline.transforms, strict=True):
        name = type(their_step).__name__
        with ExitStack() as stack:
            if isinstance(step, RandomTransform):
                drawn = step.draw(own, own["rng"])
                if name == "ObjectSample":
                    drawn = without_own_objects(step, drawn, own)
                for pin in pins(step, their_step, drawn, own):
                    stack.enter_context(pin)
                step.apply(own, drawn)
            else:
                own = step(own)
                if name == "MultiScaleFlipAug3D" and "point_choices" in own[0]:
                    inner = their_step.transforms.transforms[-1]
                    for pin in pins(step, inner, own[0]["point_choices"], own[0]):
                        stack.enter_context(pin)
            other = their_step(other)
        try:
            if name == "Pack3DDetInputs":
                check_packed(own, other)
            else:
                own_one, other_one = (s[0] if isinstance(s, list) else s for s in (own, other))
                for key in other_one.keys() & {*DATA_KEYS, *META_KEYS}:
                    check(key, translate({key: own_one[key]})[key], other_one[key])
                shared = {key: own_one[key] for key in other_one.keys() & set(DATA_KEYS)}
                other_one.update(translate(copy.deepcopy(shared)))
        except AssertionError as error:
            raise SystemExit(f"{name} differs on frame {index}: {error}") from None
        yield name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=10, help="of each split, for each config")
    frames = parser.parse_args().frames
    init_default_scope("mmdet3d")
    agreed: Counter[str] = Counter()
    for path in stock_configs():
        config = Config.fromfile(path)
        for loader in (config.train_dataloader, config.val_dataloader):
            settings = loader.dataset.get("dataset", loader.dataset)
            ours, theirs = build_dataset(copy.deepcopy(settings)), DATASETS.build(settings)
            for index in range(min(frames, len(ours))):
                agreed.update(compare_frame(ours, theirs, index))
        agreed["configs"] += 1
    print(json.dumps(agreed))


if __name__ == "__main__":
    main()

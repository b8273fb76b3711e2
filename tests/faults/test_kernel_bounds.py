"""Empty, non-finite and huge inputs, with numba checking every index."""

import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointdata import TRANSFORMS, ops
from pointdata.errors import PointdataError
from pointdata.evaluation import Annotations, evaluate
from pointdata.evaluation.annotations import values_of_boxes
from pointdata.ops.layout import flat
from pointdata.ops.membership import cut_objects
from pointdata.ops.projection import crop_to_view
from pointdata.ops.rows import finite_rows
from pointdata.ops.sweeps import merge_sweeps
from pointdata.randomness import generator
from pointdata.structures import LiDARInstance3DBoxes, LiDARPoints
from tests.transforms.test_contract import LOAD, MOVES, OTHERS, RANGE
from tests.trees import REPOSITORY, kitti, paste_step, run_python

IS_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
ODD = st.sampled_from([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e18, -1e10, 1e-40, 0.0])
VALUES = st.one_of(st.floats(-40, 40), st.floats(0, 5), ODD)


def rows(width):
    lists = st.lists(st.tuples(*[VALUES] * width), max_size=9)
    return lists.map(lambda values: np.array(values, np.float32).reshape(-1, width))


@pytest.fixture(scope="module")
def steps(scene):
    pastes = [paste_step(scene, Car=15), paste_step(scene, use_ground_plane=True, Car=15)]
    pastes.append(paste_step(scene, Car=15) | dict(ground_from_scan=True, avoid_structure=True))
    return [TRANSFORMS.build(step) for step in (*MOVES, *OTHERS, *pastes)]


def score(a, b):
    sides = (
        Annotations.of_frames([(["Car"] * len(s), values_of_boxes(s.astype(float)))])
        for s in (a, b)
    )
    return evaluate(*sides, ["Car"], "lidar")


if IS_CHECKED:

    @settings(max_examples=300)
    @given(rows(5), rows(7), rows(7))
    def test_ops(points, a, b):
        assert np.isfinite(finite_rows(points)).all()
        assert len(crop_to_view(points, np.eye(4), 100, 100)) <= len(points)
        assert len(merge_sweeps(points, [], range(5), True, 2)) <= 3 * len(points)
        cut, counts = cut_objects(*flat(points), a)
        assert len(cut) == counts.sum()
        for op in (ops.box_collision, ops.iou_bev, ops.iou_3d):
            with suppress(PointdataError):
                assert op(a, b).shape == (len(a), len(b))
        with suppress(PointdataError):
            assert ops.points_in_boxes(points, a).shape == (len(points), len(a))
        with suppress(PointdataError):
            assert len(ops.voxelize(points, [1, 1, 1], RANGE, 2, 3)[0]) <= 3
        with suppress(PointdataError):
            assert all(0 <= figure <= 100 for figure in score(a, b).flat().values())

    @settings(max_examples=300)
    @given(rows(4), rows(7), st.booleans())
    def test_transforms(scene, steps, points, boxes, with_scan):
        dataset = kitti(scene, LOAD[:1])
        for step in steps:
            sample = dataset[0]
            cloud = np.vstack([points, sample["points"].array[: 5000 * with_scan]])
            sample = {key: sample[key] for key in ("classes", "plane", "frame_id")} | dict(
                points=LiDARPoints.wrap(cloud),
                gt_bboxes_3d=LiDARInstance3DBoxes.wrap(boxes.copy()),
                gt_labels_3d=np.zeros(len(boxes), np.int64),
                rng=generator(0),
            )
            with suppress(PointdataError):
                result = step(sample)
                assert len(result["gt_bboxes_3d"]) == len(result["gt_labels_3d"])

else:

    def test_with_bounds_checks_on(tmp_path):
        """With a cache of its own: kernels that are cached were compiled without them."""
        environment = os.environ | dict(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path))
        command = "-m", "pytest", "-q", "--tb=short", "-Wignore", __file__
        assert "2 passed" in run_python(*command, cwd=REPOSITORY, env=environment).stdout

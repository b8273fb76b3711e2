import numpy as np
import pytest

from pointdata import Compose
from pointdata.randomness import generator
from pointdata.transforms import GlobalRotScaleTrans, ObjectNoise, RandomFlip3D
from tests.oracles import shared_areas
from tests.trees import CAR, base_points, kitti, paste_step


def moving_car(**more):
    return dict(points=base_points(), gt_bboxes_3d=[[10, 2, -1.5, 4, 1.6, 1.5, 0.3, 5, 1]], **more)


@pytest.mark.parametrize(
    ("axis", "signs", "box", "flow"),
    [
        ("horizontal", [1, -1, 1, 1], [10, -2, -1.5, 4, 1.6, 1.5, -0.3, 5, -1], ["HF"]),
        ("vertical", [-1, 1, 1, 1], [-10, 2, -1.5, 4, 1.6, 1.5, np.pi - 0.3, -5, 1], ["VF"]),
    ],
)
def test_flips(axis, signs, box, flow):
    sample = RandomFlip3D(**{f"flip_ratio_bev_{axis}": 1.0})(moving_car())
    np.testing.assert_array_equal(sample["points"].array, base_points() * signs)
    np.testing.assert_allclose(sample["gt_bboxes_3d"].array, [box], atol=1e-6)
    assert sample["transformation_3d_flow"] == flow
    assert sample[f"pcd_{axis}_flip"] is True


def test_the_recorded_values_are_the_applied_ones():
    sample = GlobalRotScaleTrans(translation_std=1)(moving_car())
    linear = sample["pcd_rotation"] * sample["pcd_scale_factor"]
    expected = base_points()[:, :3] @ linear + sample["pcd_trans"]
    np.testing.assert_allclose(sample["points"].array[:, :3], expected, atol=1e-5)
    np.testing.assert_allclose(
        sample["gt_bboxes_3d"].array[0, 7:], [5, 1] @ linear[:2, :2], atol=1e-5
    )


def test_a_preset_wins_but_an_earlier_step_does_not():
    sample = RandomFlip3D()(moving_car(pcd_horizontal_flip=True))
    assert RandomFlip3D()(sample)["pcd_horizontal_flip"] is True
    assert GlobalRotScaleTrans()(moving_car(pcd_scale_factor=2))["gt_bboxes_3d"].array[0, 3] == 8


def test_the_plane_and_the_obstacles_follow():
    plane = np.array([0.1, 0.05, 1, 0.5])  # passes through the car's bottom centre
    sample = dict(points=base_points(), gt_bboxes_3d=[CAR], obstacles=CAR[None].copy(), plane=plane)
    Compose([RandomFlip3D(True, 1, 1), GlobalRotScaleTrans(3, [0.5, 2], 5)])(sample)
    np.testing.assert_array_equal(sample["obstacles"], sample["gt_bboxes_3d"].array)
    assert abs(sample["plane"] @ [*sample["obstacles"][0, :3], 1]) < 1e-4


def test_noise_has_the_stated_spread_and_turns_velocity():
    noise = ObjectNoise([1, 2, 0.5], rot_range=[0.5, 1.5])
    samples = [noise(moving_car(rng=generator(seed))) for seed in range(2000)]
    moves = np.concatenate([sample["object_noise"] for sample in samples])
    np.testing.assert_allclose(moves.mean(axis=0), [0, 0, 0, 1], atol=0.12)
    np.testing.assert_allclose(moves.std(axis=0), [1, 2, 0.5, 12**-0.5], rtol=0.06)
    velocity = complex(*samples[0]["gt_bboxes_3d"].array[0, 7:])
    assert velocity == pytest.approx((5 + 1j) * np.exp(1j * moves[0, 3]), abs=1e-5)


def test_noise_makes_no_overlap(scene):
    pipeline = [dict(type="LoadPoints"), paste_step(scene, Car=20), ObjectNoise(2, rot_range=1)]
    for sample in kitti(scene, pipeline, classes=["Car"]):
        boxes = np.vstack([sample["gt_bboxes_3d"].array, sample["obstacles"]])
        assert np.triu(shared_areas(boxes, boxes), 1).max() < 1e-6
        assert sample["object_noise"].any(axis=1).mean() > 0.9


def test_repeated_steps_record_their_net_effect():
    steps = [
        GlobalRotScaleTrans(3, [0.5, 2], 1),
        RandomFlip3D(True, 1, 1),
        RandomFlip3D(True, 0, 1),
    ]
    sample = Compose([*steps, steps[0]])(moving_car())
    assert sample["transformation_3d_flow"] == ["HF", "R", "S", "T"]
    linear = sample["pcd_rotation"] * sample["pcd_scale_factor"]
    expected = base_points()[:, :3] * [1, -1, 1] @ linear + sample["pcd_trans"]
    np.testing.assert_allclose(sample["points"].array[:, :3], expected, atol=1e-4)

import numpy as np
import pytest

from pointdata import TRANSFORMS
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import ConfigError, DataError
from pointdata.randomness import Draw, generator
from pointdata.transforms import object_points
from tests.oracles import depth_inside, inside, shared_areas
from tests.trees import CAR, CAR_LABEL, base_points, kitti, paste_step, write_frame, write_splits

LOAD = dict(type="LoadPoints")


def drawn(dataset, count=8):
    return [dataset[Draw.of(i % len(dataset), (0, 0, i))] for i in range(count)]


@pytest.mark.parametrize("data", ["scene", "real_kitti"])
def test_pasted_boxes_overlap_nothing(request, data):
    root = request.getfixturevalue(data)
    step = paste_step(root, True, Car=15, Pedestrian=15, Cyclist=15)
    for sample in drawn(kitti(root, [LOAD, step], classes=["Pedestrian", "Cyclist", "Car"]), 28):
        boxes, pasted = sample["gt_bboxes_3d"].array, sample["pasted_count"]
        assert pasted > 5
        areas = shared_areas(boxes[::-1][:pasted], np.vstack([boxes[::-1], sample["obstacles"]]))
        np.fill_diagonal(areas, 0)
        assert areas.max() == 0


def test_points_are_the_objects_then_the_scene_outside_them(scene):
    plain, sample = kitti(scene, [LOAD])[0], kitti(scene, [LOAD, paste_step(scene, Car=15)])[0]
    pasted = sample["gt_bboxes_3d"].array[len(plain["gt_bboxes_3d"]) :]
    left = plain["points"].array[~inside(plain["points"], pasted).any(axis=1)]
    points = sample["points"].array
    np.testing.assert_array_equal(points[-len(left) :], left)
    assert (depth_inside(points[: -len(left)], pasted).max(axis=1) > -1e-5).all()


def test_draws_are_full_distinct_and_even(scene):
    step = TRANSFORMS.build(paste_step(scene, Car=15))
    sample = kitti(scene)[0]  # has 5 of the database's 40 cars
    draws = [step.draw(sample, generator(seed)) for seed in range(2000)]
    assert {len(set(draw)) for draw in draws} == {10}
    assert abs(np.bincount(np.concatenate(draws)) - 500).max() < 80


@pytest.fixture
def two_frames(base):
    """The car of frame 0 is the database. Frame 1 has a lower road, and points where it lands."""
    background = np.tile([10, 0, -0.5, 0.77], (10, 1))
    write_frame(base, "000000", plane="0 -1 0 1.5")
    write_frame(base, "000001", "", np.vstack([background, [30, 0, 0, 0]]), plane="0 2 0 -2.0")
    write_frame(base, "000002", CAR_LABEL.replace("Car", "Van"), plane="0 -1 0 1.5")
    write_splits(base, val=["000000", "000001", "000002"])
    return convert_kitti(base).out_dir


def test_objects_stand_on_the_plane(two_frames):
    pipeline = [LOAD, paste_step(two_frames, True, Car=5)]
    sample = kitti(two_frames, pipeline, "val", filter_empty_gt=False)[1]
    np.testing.assert_allclose(sample["gt_bboxes_3d"].array, [[10, 0, -1, *CAR[3:]]], atol=1e-4)
    expected = np.vstack([base_points()[:20] + np.array([0, 0, 0.5, 0]), [30, 0, 0, 0]])
    np.testing.assert_allclose(sample["points"].array, expected, atol=1e-5)


def test_nothing_lands_on_itself_or_on_another_class(two_frames):
    pipeline = [LOAD, paste_step(two_frames, Car=5)]
    dataset = kitti(two_frames, pipeline, "val", classes=["Car"], filter_empty_gt=False)
    assert [sample["pasted_count"] for sample in dataset] == [0, 1, 0]
    assert len(dataset[2]["gt_bboxes_3d"]) == 0


def test_labels_go_by_name(scene):
    step = paste_step(scene, Pedestrian=12)
    step["db_sampler"]["classes"] = ["Pedestrian", "Car"]
    sample = kitti(scene, [LOAD, step], classes=["car", "pedestrian"])[0]
    np.testing.assert_array_equal(sample["gt_labels_3d"], sample["gt_bboxes_3d"].array[:, 3] < 2)


def test_classes_that_cannot_be_pasted_are_said_once(two_frames):
    step = paste_step(two_frames, prepare=dict(filter_by_min_points=dict(Car=50)), Car=5)
    with pytest.warns(UserWarning, match="filter_by_min_points.*no Car") as caught:
        dataset = kitti(two_frames, [LOAD, step], "val", filter_empty_gt=False)
    assert len(caught) == 1
    assert dataset[1]["pasted_count"] == 0
    with pytest.warns(UserWarning, match="database has no Tram"):
        kitti(two_frames, [LOAD, paste_step(two_frames, Tram=1)])
    with pytest.warns(UserWarning, match="Car is not among the dataset's classes"):
        kitti(two_frames, [LOAD, paste_step(two_frames, Car=1)], classes=["Van"])


def test_missing_planes_are_said_at_build_time(base):
    convert_kitti(base)
    with pytest.raises(ConfigError, match=r"ObjectSample: .*training/planes"):
        kitti(base, [LOAD, paste_step(base, True, Car=5)])


def test_objects_get_the_scans_columns(scene):
    full, cut = (
        drawn(kitti(scene, [load, paste_step(scene, Car=15)]), 1)[0]["points"].array
        for load in (LOAD, {**LOAD, "use_dim": 3})
    )
    np.testing.assert_array_equal(cut, full[:, :3])


@pytest.mark.parametrize("limit", [0, 1 << 30])
def test_single_files_give_what_the_packed_one_does(scene, scene_copy, monkeypatch, limit):
    monkeypatch.setattr(object_points, "CACHE_LIMIT", limit)
    (scene_copy / "kitti_manifest.json").unlink()
    packed, single = (drawn(kitti(r, [LOAD, paste_step(r, Car=15)])) for r in (scene, scene_copy))
    for a, b in zip(packed, single, strict=True):
        np.testing.assert_array_equal(a["points"].array, b["points"].array)


def test_rewritten_object_files_win_over_the_packed_one(two_frames):
    path = two_frames / "kitti_gt_database/0_Car_0.bin"
    np.full((20, 4), 0.25, np.float32).tofile(path)
    dataset = kitti(two_frames, [LOAD, paste_step(two_frames, Car=5)], "val", filter_empty_gt=False)
    assert (dataset[1]["points"].array[:20, 3] == 0.25).all()
    path.write_bytes(bytes(100))
    with pytest.raises(DataError, match=r"0_Car_0\.bin"):
        kitti(two_frames, [LOAD, paste_step(two_frames, Car=5)])

import json

import numpy as np
import pytest

from pointdata.cli.main import main
from pointdata.evaluation import Annotations, evaluate
from pointdata.evaluation.predictions import as_record
from pointdata.formats.kitti_labels import read_labels
from pointdata.formats.pickles import format_pickle
from tests.trees import CAR_LABEL, REPOSITORY, run_python

# Point-GNN's, by Shi and Rajkumar: AP11 and then AP40, each easy, moderate and hard.
PUBLISHED = {
    "3D": [87.8931, 78.3427, 77.3859, 90.8594, 82.2975, 77.7212],
    "BEV": [89.8100, 88.3074, 87.1555, 93.1832, 89.5922, 86.9793],
    "2D": [90.7167, 89.9154, 89.3424, 96.7406, 93.4415, 90.8501],
    "AOS": [42.0382, 40.1411, 40.3733, 44.6109, 41.5490, 41.0659],
}
CAR = np.array([*CAR_LABEL.split()[1:], 0], float)


def cars(count, name="Car"):
    values = np.tile(CAR, (count, 1))
    values[:, 13], values[:, 14] = 0.06 * np.arange(count), np.arange(count)
    return Annotations(np.arange(count + 1), [name] * count, values)


def test_published_figures(kitti_text, tmp_path):
    folders = [
        "--labels",
        kitti_text / "training/label_2",
        "--results",
        kitti_text / "pointgnn_car/data",
    ]
    more = [
        "--split",
        kitti_text / "ImageSets/val.txt",
        "--json",
        tmp_path / "s.json",
        "--plot",
        tmp_path,
    ]
    assert main(["evaluate", *map(str, folders + more)]) == 0
    figures = json.loads((tmp_path / "s.json").read_text())
    for kind, expected in PUBLISHED.items():
        keys = [
            f"Car_{kind}_{ap}_{level}_strict"
            for ap in ("AP11", "AP40")
            for level in ("easy", "moderate", "hard")
        ]
        np.testing.assert_allclose([figures[key] for key in keys], expected, atol=0.005)
    assert (tmp_path / "Car.png").exists()


def test_disturbed_labels_score_as_under_mmdet3ds_protocol(kitti_text, peer_python, tmp_path):
    rng, renamed = (
        np.random.default_rng(0),
        {"Van": "Car", "Person_sitting": "Pedestrian", "DontCare": "Cyclist"},
    )
    truth = [
        read_labels(path)[:2] for path in sorted((kitti_text / "training/label_2").iterdir())[:700]
    ]
    found = []
    for names, values in truth:
        rows = rng.integers(len(names), size=2 * len(names))
        spread = np.array([0, 0, 0.5, *[3] * 4, *[0.06] * 6, 0.15, 1])
        moved = values[rows] + rng.normal(0, spread, (len(rows), 15))
        moved[:, 7:10], moved[:, 14] = abs(moved[:, 7:10]), moved[:, 14].round(1)  # with ties
        found.append(([renamed.get(names[row], names[row]) for row in rows], moved))
    records = [
        [
            as_record("", *frame) | dict(truncated=frame[1][:, 0], occluded=frame[1][:, 1])
            for frame in side
        ]
        for side in (truth, found)
    ]
    (tmp_path / "in.pkl").write_bytes(format_pickle(records))
    done = run_python(
        "-m",
        "tests.evaluation.mmdet3d_protocol",
        tmp_path / "in.pkl",
        python=peer_python,
        cwd=REPOSITORY,
    )
    theirs = json.loads(done.stdout.splitlines()[-1])
    ours = evaluate(
        *map(Annotations.of_frames, (truth, found)), ["Pedestrian", "Cyclist", "Car"]
    ).flat()
    assert len(theirs) == 126
    assert 5 < theirs["Cyclist_3D_AP40_hard_strict"] < 95
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, (9.09, 0)), (10, (27.27, 22.5)), (40, (90.91, 97.5)), (50, (100, 100))],
)
def test_perfect_detections(count, expected):
    scores = evaluate(cars(count), cars(count))
    for kind in ("2D", "BEV", "3D", "AOS"):
        found = [scores.flat()[f"Car_{kind}_{ap}_hard_strict"] for ap in ("AP11", "AP40")]
        assert found == pytest.approx(expected, abs=0.005)
    assert any("too few" in note for note in scores.notes) == (count < 41)
    assert set(evaluate(cars(count), cars(count), protocol="lidar").flat().values()) == {100}


def test_the_lidar_protocol_by_hand():
    truth, found = cars(4, "Pallet"), cars(4, "pallet")
    truth.values[3, 12], found.values[3, 12] = 60, 40  # the best-scored detection misses
    figures = evaluate(truth, found, protocol="lidar", iou_thresholds={"Pallet": 0.25}).flat()
    expected = {"all": 100 * 0.75 * 0.75, "0-30m": 100, "50m+": 0}
    assert {
        k.rpartition("_")[2]: v for k, v in figures.items() if "Pallet_3D_AP40" in k
    } == expected


def test_doubts_are_said():
    flat, permuted = cars(50), cars(50)
    flat.values[:, 3:7] = 0
    permuted.values[:, 7:10] = permuted.values[:, [9, 7, 8]]
    assert "All 50 objects of Car were ignored for their 2D height" in evaluate(flat, flat).notes[0]
    assert evaluate(flat, flat, protocol="lidar").flat()["Car_3D_AP40_all"] == 100
    assert "look permuted" in evaluate(cars(50), permuted).notes[0]
    assert "Kar is unknown" in " ".join(evaluate(cars(50), cars(50, "Kar")).notes)


def test_a_missing_result_file_is_an_error(tmp_path, capsys):
    for folder, names, tail in (("labels", "ab", ""), ("results", "a", " 0.9")):
        (tmp_path / folder).mkdir()
        for name in names:
            (tmp_path / folder / f"{name}.txt").write_text(f"10 0 0 4 2 2 0 Forklift{tail}")
    command = [
        "evaluate",
        "--protocol=lidar",
        *(f"--{name}={tmp_path / name}" for name in ("labels", "results")),
    ]
    assert main(command) == 1
    assert "1 of 2 frames have no result file: b" in capsys.readouterr().err
    assert main([*command, "--allow-missing"]) == 0
    assert " 50.00" in capsys.readouterr().out

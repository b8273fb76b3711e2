import pytest

from pointdata.errors import DataError
from pointdata.evaluation import evaluate
from pointdata.evaluation.folders import read_folders

KITTI = "Car 0 0 0 0 0 90 90 1.5 1.6 4 0 1.6 10 0"
PLAIN = "10 0 0 4 1.6 1.5 0"


def read(folder, labels, results):
    for name, text in (("labels", labels), ("results", results)):
        (folder / name).mkdir()
        (folder / name / "0.txt").write_text(text)
    return read_folders(folder / "labels", folder / "results", None, False)[:2]


def test_camera_labels_and_lidar_results_are_not_compared(tmp_path):
    with pytest.raises(DataError, match="camera's frame"):
        read(tmp_path, KITTI, f"{PLAIN} Car 0.9")


def test_a_line_without_the_score_that_others_have(tmp_path):
    with pytest.raises(DataError, match=r"0\.txt.*2.*lack the score"):
        read(tmp_path, KITTI, f"{KITTI} 0.9\n{KITTI}")


def test_a_class_that_is_never_detected(tmp_path):
    sides = read(tmp_path, f"{PLAIN} Forklift\n{PLAIN} Pallet", f"{PLAIN} Forklift 0.9")
    assert "labels also have Pallet" in " ".join(evaluate(*sides, protocol="lidar").notes)
    scores = evaluate(*sides, protocol="lidar", iou_thresholds={"Pallet": 0.25})
    assert scores.flat()["Pallet_3D_AP40_all"] == 0

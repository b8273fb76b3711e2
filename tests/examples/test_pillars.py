import re

from tests.trees import REPOSITORY, run_python

FOLDER = REPOSITORY / "examples/pillars"


def test_the_detector_learns_the_real_cars(real_kitti):
    printed = run_python(FOLDER / "train.py", "--data-root", real_kitti, "--steps", 500).stdout
    found, cars = map(int, re.search(r"Found (\d+) of (\d+)", printed).groups())
    assert float(re.search(r"Car\W+BEV\W+0\.5\W+([\d.]+)", printed)[1]) > 50
    assert found >= 0.6 * cars > 0


def test_the_runner_resumes(scene, tmp_path):
    command = [FOLDER / "train_with_runner.py", "--data-root", scene, "--work-dir", tmp_path]
    run_python(*command, "--epochs", 1)
    printed = run_python(*command, "--epochs", 2, "--resume").stdout
    assert "resumed epoch: 1, iter: 4" in printed
    assert (tmp_path / "epoch_2.pth").exists()

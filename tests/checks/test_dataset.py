import json
import os
import re
import shlex

import numpy as np
import pytest

from pointdata.checks import check_dataset
from pointdata.cli.main import main
from tests.spoilt import ERRORS, write_own
from tests.trees import CAR_LABEL, base_points, write_frame, write_splits


def test_real_kitti_and_its_conversion_are_sound(shared, real_kitti):
    assert check_dataset(shared / "kitti").items == check_dataset(real_kitti).items == []


@pytest.mark.parametrize("error", ERRORS)
def test_a_wrong_convention_is_named_with_the_option_that_mends_it(real_kitti, tmp_path, error):
    spoil, option = ERRORS[error]
    root = write_own(real_kitti, tmp_path, spoil)
    (message,) = (item.message for item in check_dataset(root).faults if item.kind == "convention")
    assert option in message.replace("=", " ")
    assert main(["create-data", "custom", "--root-path", str(root)]) == 1
    remedy = shlex.split(re.search(r"Use (.*?)(, or| \(or)", message)[1])
    assert main(["create-data", "custom", "--root-path", str(root), *remedy]) == 0
    assert check_dataset(root).items == []


def test_faults_come_with_file_and_line(base, capsys):
    nowhere, flat = CAR_LABEL.replace("10.00", "30.00"), CAR_LABEL.replace("1.60", "0")
    write_frame(base, "000001", "\n".join([CAR_LABEL.replace("Car", "Carr"), nowhere, flat]))
    write_frame(base, "000002", "Car 1", np.vstack([base_points(), [np.nan] * 4]))
    write_splits(base, train=["000000", "000001", "000002"], val=["000002"])
    (base / "training/calib/000000.txt").unlink()
    assert main(["check", str(base), "--json"]) == 1
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert {(f["kind"], os.path.basename(f["file"]), f["line"]) for f in findings} == {
        *(("class", "000001.txt", 1), ("empty", "000001.txt", 2), ("empty", "000001.txt", 3)),
        *(("size", "000001.txt", 3), ("file", "000002.txt", 1), ("points", "000002.bin", None)),
        *(("file", "000000.txt", None), ("split", "val.txt", 1)),
    }


def test_damaged_and_outdated_outputs(scene_copy):
    assert check_dataset(scene_copy).items == []
    (scene_copy / "kitti_gt_database/0_Car_0.bin").write_bytes(bytes(16))
    (scene_copy / "training/velodyne_reduced/000001.bin").unlink()
    os.utime(scene_copy / "training/label_2/000002.txt", (2**32, 2**32))
    found = {(item.kind, os.path.basename(item.file)) for item in check_dataset(scene_copy).faults}
    assert found == {("output", "0_Car_0.bin"), ("output", "000001.bin"), ("stale", "000002.txt")}

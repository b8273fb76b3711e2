import numpy as np
import pytest

from pointdata.errors import DataError
from pointdata.formats import camera_frame, kitti_labels
from pointdata.formats.kitti_calibration import read_calibration
from pointdata.formats.kitti_planes import read_plane
from pointdata.formats.split_lists import read_split
from tests.trees import CALIBRATION, CAR, CAR_LABEL, calibration_text


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return tmp_path / "a.txt"

    return write


@pytest.mark.parametrize(
    "text",
    [
        CAR_LABEL,
        f"\ufeff{CAR_LABEL}\r\n\r\n",
        f"# exported\n\n  {CAR_LABEL.lower()}  \r",
        *(CAR_LABEL.replace(" ", gap) for gap in ("\t", "   ", ",", ", ", ";")),
        '"' + CAR_LABEL.replace(" ", '","') + '",,\n,,,\n',
        f"{CAR_LABEL} 0.93",
    ],
)
def test_labels_as_people_save_them(file, text):
    labels = kitti_labels.read_labels(file(text))[:2]
    objects = kitti_labels.to_objects(*labels, read_calibration(file(calibration_text())))
    assert objects.names == ["Car"]
    np.testing.assert_allclose(objects.boxes, [CAR], atol=1e-4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Car 0.00 0 -1.57 530 180 670 311", "8 fields, where 15"),
        (f"0 7 {CAR_LABEL}", "17 fields"),
        (f"7 {CAR_LABEL}", "16 fields"),
        (CAR_LABEL.replace("Car", "Car 1"), "Put further columns last"),
        (CAR_LABEL.replace(".", ","), "decimals with a point"),
        (CAR_LABEL.replace("10.00", "nan"), "'nan', not a finite number"),
        (CAR_LABEL.replace(" ", ",").replace("530", "") + ",1", "'', not a finite number"),
    ],
)
def test_bad_labels_name_file_line_and_cause(file, line, cause):
    with pytest.raises(DataError, match=rf"a\.txt, line 2: .*{cause}"):
        kitti_labels.read_labels(file(f"{CAR_LABEL}\n{line}"))


def test_other_encodings_are_named(file):
    with pytest.raises(DataError, match="UTF-8"):
        kitti_labels.read_labels(file(CAR_LABEL, "utf-16"))


def test_calibration_is_read_by_key(file):
    full = read_calibration(file(calibration_text()))
    rows = {key.upper(): CALIBRATION[key] for key in ("Tr_velo_to_cam", "P2", "R0_rect")}
    np.testing.assert_array_equal(
        read_calibration(file(calibration_text(rows))).lidar2img, full.lidar2img
    )
    del rows["TR_VELO_TO_CAM"]
    with pytest.raises(DataError, match=r"a\.txt: there is no line for Tr_velo_to_cam"):
        read_calibration(file(calibration_text(rows)))


def test_boxes_survive_the_round_trip(file):
    calibration = read_calibration(file(calibration_text()))
    in_camera = camera_frame.boxes_to_camera(CAR[None], calibration)
    np.testing.assert_allclose(in_camera, [[0, 1.5, 10, 4, 1.5, 1.6, -np.pi / 2]], atol=1e-6)
    np.testing.assert_allclose(
        camera_frame.boxes_to_lidar(in_camera, calibration), [CAR], atol=1e-6
    )


def test_a_real_plane_gives_the_known_figures(shared):
    calibration = read_calibration(shared / "kitti/training/calib/000001.txt")
    plane = read_plane(shared / "kitti/training/planes/000001.txt")
    for given in (plane, -3 * plane):
        found = camera_frame.plane_to_lidar(given, calibration)
        np.testing.assert_allclose(found, [-0.01099, 0.00795, 0.99991, 1.75405], atol=1e-5)


def test_split_lists(file):
    names, faults = read_split(file("1\r\n\r\n000002.bin\n000001\n../x\n"), {"000001", "000002"})
    assert names == ["000001", "000002"]
    assert "line 4: 000001 is on line 1" in str(faults[0])
    assert "line 5: there is no scan" in str(faults[1])

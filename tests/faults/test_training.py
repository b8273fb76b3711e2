import pytest

from pointdata import build_dataloader
from pointdata.checks import check_dataset
from pointdata.datasets import RepeatDataset
from pointdata.errors import ConfigError, DataError
from tests.trees import kitti

STEPS = [dict(type="LoadPoints"), dict(type="Collect3D", keys=["points"])]


@pytest.fixture(params=[b"12345", b"", bytes(4096)], ids=["ragged", "empty", "whole rows"])
def damaged(scene_copy, request):
    (scene_copy / "training/velodyne_reduced/000003.bin").write_bytes(request.param)
    return scene_copy


def test_a_damaged_scan_stops_the_run(damaged):
    with pytest.raises(DataError, match=r"velodyne_reduced/000003\.bin"):
        list(build_dataloader(kitti(damaged, STEPS), num_workers=2))


def test_check_finds_it(damaged):
    assert any("000003.bin" in str(fault) for fault in check_dataset(damaged).faults)


def test_scans_in_another_folder_may_have_any_length(scene_copy):
    (thinned := scene_copy / "training/thinned").mkdir()
    (thinned / "000003.bin").write_bytes(bytes(4096))
    dataset = kitti(scene_copy, STEPS, data_prefix=dict(pts="training/thinned"))
    assert len(dataset[3]["points"].data) == 256


def test_or_it_is_skipped_and_counted(damaged):
    dataset = kitti(damaged, STEPS, skip_damaged=True)
    assert len(list(build_dataloader(dataset, batch_size=1, num_workers=2))) == len(dataset)
    assert dataset.skipped_frames == ["000003"]
    with pytest.warns(UserWarning, match=r"Skipped 1 of 8 frames.*000003\.bin"):
        kitti(damaged, STEPS, skip_damaged=True)[3]
    with pytest.raises(ConfigError, match="every frame"):
        kitti(damaged, STEPS, skip_damaged=True, test_mode=True)


def test_with_no_good_scan_left_the_run_stops(scene_copy):
    dataset = RepeatDataset(kitti(scene_copy, STEPS, skip_damaged=True), 2)
    for scan in scene_copy.glob("training/velodyne_reduced/*"):
        scan.unlink()
    with pytest.warns(UserWarning, match="Skipped"), pytest.raises(DataError, match="missing"):
        dataset[0]
    assert len(dataset.skipped_frames) == 8

"""Damaged and oversized files give a result or our own error, under a cap on memory and time."""

import pytest

from tests.trees import REPOSITORY, run_python


@pytest.mark.parametrize(("job", "count"), [("damaged", 10_000), ("oversized", 11)])
def test_bad_files(scene, nuscenes, tmp_path, job, count):
    arguments = "-m", "tests.faults.bad_files", job, scene, nuscenes, tmp_path
    assert int(run_python(*arguments, cwd=REPOSITORY, timeout=240).stdout) >= count

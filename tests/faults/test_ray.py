from tests.trees import REPOSITORY, run_python, snapshot


def test_on_a_cluster():
    """In a process of its own: one that has used Ray cannot be forked safely, as loaders do."""
    command = "-m", "pytest", "-q", "--tb=short", "tests/faults/ray_cases.py"
    assert "4 passed" in run_python(*command, cwd=REPOSITORY).stdout


def test_with_no_cluster_one_is_started(nuscenes, tmp_path):
    for engine in ("local", "ray"):
        command = "-m", "pointdata", "create-data", "nuscenes", "--version=v1.0-mini"
        paths = f"--root-path={nuscenes.with_name('raw')}", f"--out-dir={tmp_path / engine}"
        run_python(*command, *paths, f"--engine={engine}")
    assert snapshot(tmp_path / "ray") == snapshot(tmp_path / "local")

from tests.trees import REPOSITORY, run_python


def test_on_a_cluster():
    """In a process of its own: one that has used Ray cannot be forked safely, as loaders do."""
    command = "-m", "pytest", "-q", "--tb=short", "tests/faults/ray_cases.py"
    assert "4 passed" in run_python(*command, cwd=REPOSITORY).stdout

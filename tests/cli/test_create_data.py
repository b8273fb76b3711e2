from pointdata.cli.main import main
from tests.trees import CAR_LABEL, REPOSITORY, run_python, write_base_tree, write_frame


def test_the_tool_converts_data_kitti_without_torch(tmp_path):
    write_base_tree(tmp_path / "data/kitti")
    done = run_python(
        "-X", "importtime", REPOSITORY / "tools/create_data.py", "kitti", cwd=tmp_path
    )
    assert (tmp_path / "data/kitti/kitti_infos_trainval.pkl").exists()
    assert "Car" in done.stdout
    assert "numba" in done.stderr
    assert "torch" not in done.stderr


def test_bad_input_gives_a_message_and_a_failing_exit(base, capsys):
    write_frame(base, "000000", "Car 1 2")
    assert main(["create-data", "kitti", "--root-path", str(base)]) == 1
    assert "000000.txt, line 1: 3 fields" in capsys.readouterr().err


def test_class_names_are_not_read_as_markup(base, capsys):
    write_frame(base, "000000", CAR_LABEL.replace("Car", "[/bold]"))
    assert main(["create-data", "kitti", "--root-path", str(base)]) == 0
    assert "[/bold]" in capsys.readouterr().out


def test_the_demo_runs_but_never_over_other_files(base, tmp_path, capsys):
    assert main(["demo", "--out-dir", str(tmp_path / "demo")]) == 0
    assert "batch 3" in capsys.readouterr().out
    assert main(["demo", "--out-dir", str(base)]) == 1

import os
import shutil
import zipfile

from tests.trees import REPOSITORY, run_python


def test_the_wheel_holds_every_module_and_its_configs_load(tmp_path):
    source = tmp_path / "source"
    for folder in ("pointdata", "configs"):
        shutil.copytree(
            REPOSITORY / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {
        "pointdata/" + path.relative_to(source).as_posix().removeprefix("pointdata/")
        for path in source.rglob("*.*")
    }
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(REPOSITORY / name, source)
    run_python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    code = "import pointdata; print(pointdata.load_config('configs/kitti/second_car.py').filename)"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert str(tmp_path / "site") in run_python("-c", code, cwd=tmp_path, env=environment).stdout

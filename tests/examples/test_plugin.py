import os
import shutil

from tests.trees import REPOSITORY, run_python

USE = """
from pointdata import build_dataloader
steps = [dict(type="LoadPoints"), dict(type="DropPoints", probability=1.0)]
steps.append(dict(type="Collect3D", keys=["points"]))
dataset = dict(type="RoadUsersDataset", ann_file="out/kitti_infos_train.pkl", pipeline=steps)
loader = build_dataloader(dataset)
print(*loader.dataset.classes, len(next(iter(loader))["points"].data[0][0]))
"""


def test_the_installed_plugin_is_found_by_its_entry_point(tmp_path):
    source = shutil.copytree(REPOSITORY / "examples/plugin", tmp_path / "source")
    run_python(
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path / "site",
        source,
    )
    options = dict(cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    run_python("-m", "pointdata", "create-data", "generated", "--out-dir", "out", **options)
    assert run_python("-c", USE, **options).stdout.split() == ["Pedestrian", "Cyclist", "0"]


def test_custom_imports_find_it_too(tmp_path):
    (tmp_path / "c.yaml").write_text("custom_imports: {imports: [pointdata_example_plugin]}")
    code = "from pointdata import *; load_config('c.yaml'); print('DropPoints' in TRANSFORMS)"
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY / "examples/plugin")}
    assert run_python("-c", code, cwd=tmp_path, env=environment).stdout.strip() == "True"

"""The docs' commands and examples run as they are written, on generated data."""

import re
import shlex
import shutil

import numpy as np
import pytest

from pointdata.cli.main import main
from tests.spoilt import write_own
from tests.trees import REPOSITORY, run_python

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
# What installs, or needs a GPU, a cluster or mmdet3d, has tests of its own.
ELSEWHERE = re.compile(r"pip install|benchmarks[/.]|\bray\b")


@pytest.fixture
def data(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(scene, "data/kitti")
    return tmp_path / "data"


def prepare(text, data, request):
    """What a command expects to find."""
    if "data/nuscenes" in text:
        shutil.copytree(request.getfixturevalue("nuscenes").with_name("raw"), data / "nuscenes")
        (data / "nuscenes/v1.0-mini").rename(data / "nuscenes/v1.0-trainval")
    if "data/custom" in text and not (data / "custom").exists():
        write_own(data / "kitti", data / "custom")
    for number in range(20 * ("data/shapes" in text)):
        (data / f"shapes/{number % 2}").mkdir(parents=True, exist_ok=True)
        np.save(data / f"shapes/{number % 2}/{number}.npy", np.zeros((4, 3)))
    if labels := re.search(r"--labels (\S+)", text):
        (data.parent / "results").mkdir(exist_ok=True)
        for path in (data.parent / labels[1]).iterdir():
            if "Forklift" in text:
                path.write_text("9 0 0 3 1 2 0 Forklift\n5 4 0 1 1 1 0 Pallet\n")
            lines = (f"{line} 0.5\n" for line in path.read_text().splitlines())
            (data.parent / "results" / path.name).write_text("".join(lines))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page(page, data, request):
    text = page.read_text()
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            run_python("-c", block)
        elif not ELSEWHERE.search(block):
            prepare(block, data, request)
            block = block.replace("python tools/create_data.py", "pointdata create-data")
            for line in block.replace("\\\n", "").splitlines():
                assert main(shlex.split(line, comments=True)[1:]) == 0, line
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in (re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles)

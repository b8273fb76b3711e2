import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from pointdata import build_dataset, load_config
from pointdata.cli.main import main
from pointdata.converters.kitti import convert_kitti
from pointdata.viz.snapshots import before_and_after
from tests.trees import CAR_LABEL, write_frame

MARKUP = r"<b>$\x$</b>"


def test_pasted_objects_are_told_from_the_frames_own(scene):
    config = load_config("configs/kitti/pointpillars_3class.py", scene)
    before, after = before_and_after(build_dataset(config.train_dataloader.dataset.dataset), 0)
    assert not before.is_pasted.any()
    assert (~after.is_pasted).sum() <= len(before.boxes) < len(after.boxes)


def test_browse_and_stats_draw_names_as_text(base, tmp_path, capsys):
    write_frame(base, "000000", CAR_LABEL.replace("Car", MARKUP))
    convert_kitti(base)
    for command in ("browse", "stats"):
        assert main([command, str(base), "--out-dir", str(tmp_path)]) == 0
    assert re.search(
        rf"{re.escape(MARKUP)} .* 1 .* 4.00 .* 1.60 .* 10.0 .* 20", capsys.readouterr().out
    )
    for name in ("000000_bev.png", "000000_camera.png", "train_objects.png"):
        assert np.asarray(Image.open(tmp_path / name)).std() > 5


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_3d_view_shows_in_a_browser(scene, tmp_path):
    assert main(["browse", str(scene), "--out-dir", str(tmp_path), "--count", "1"]) == 0
    flags = "headless disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update use-angle=swiftshader enable-unsafe-swiftshader dump-dom"
    flags += " virtual-time-budget=5000" + " no-sandbox" * (os.geteuid() == 0)
    places = [f"--user-data-dir={tmp_path / 'user'}", f"--screenshot={tmp_path / 'shot.png'}"]
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), *places]
    page = (tmp_path / "000000_3d.html").as_uri()
    shown = subprocess.run([*command, page], capture_output=True, text=True, timeout=120).stdout
    assert 'data-unformatted="Car (pasted)"' in shown
    middle = np.asarray(Image.open(tmp_path / "shot.png").convert("RGB"))[100:, 150:-200]
    assert (np.ptp(middle, axis=2) > 60).sum() > 1000  # coloured points and boxes

"""Small datasets with known answers."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from pointdata import build_dataset

REPOSITORY = Path(__file__).parents[1]

CALIBRATION = {
    **{f"P{i}": "700 0 600 0 0 700 180 0 0 0 1 0" for i in range(4)},
    "R0_rect": "1 0 0 0 1 0 0 0 1",
    "Tr_velo_to_cam": "0 -1 0 0 0 0 -1 0 1 0 0 0",
    "Tr_imu_to_velo": "1 0 0 0 0 1 0 0 0 0 1 0",
}
CAR_LABEL = "Car 0.00 0 -1.5708 530 180 670 311 1.50 1.60 4.00 0.00 1.50 10.00 -1.5708"
CAR = np.array([10, 0, -1.5, 4, 1.6, 1.5, 0], np.float32)


def base_points():
    """20 points well inside the car, and 5 behind the sensor."""
    rng = np.random.default_rng(0)
    inside = rng.uniform([8.5, -0.6, -1.3, 0], [11.5, 0.6, -0.2, 1], (20, 4))
    behind = rng.uniform([-5, -1, -1, 0], [-5, 1, 0, 1], (5, 4))
    return np.vstack([inside, behind]).astype(np.float32)


def calibration_text(rows=CALIBRATION):
    return "".join(f"{key}: {value}\n" for key, value in rows.items())


def write_frame(root, name, label=CAR_LABEL, points=None, plane=None):
    for folder in ("velodyne", "calib", "label_2", "image_2", *["planes"] * bool(plane)):
        (root / "training" / folder).mkdir(parents=True, exist_ok=True)
    scan = base_points() if points is None else np.asarray(points, np.float32)
    scan.tofile(root / f"training/velodyne/{name}.bin")
    (root / f"training/calib/{name}.txt").write_text(calibration_text())
    (root / f"training/label_2/{name}.txt").write_text(label)
    Image.new("1", (1200, 360)).save(root / f"training/image_2/{name}.png")
    if plane:
        (root / f"training/planes/{name}.txt").write_text(f"# Plane\nWidth 4\nHeight 1\n{plane}\n")


def write_splits(root, **splits):
    (root / "ImageSets").mkdir(exist_ok=True)
    for split, names in splits.items():
        (root / f"ImageSets/{split}.txt").write_text("\n".join(names))


def write_base_tree(root, names=("000000",), **frame):
    for name in names:
        write_frame(root, name, **frame)
    write_splits(root, train=names, val=names)
    return root


def kitti(root, pipeline=(), split="train", **settings):
    config = dict(type="KittiDataset", data_root=root, ann_file=f"kitti_infos_{split}.pkl")
    return build_dataset({**config, "pipeline": list(pipeline), **settings})


def paste_step(root, use_ground_plane=False, prepare=None, **groups):
    sampler = dict(
        info_path=root / "kitti_dbinfos_train.pkl", sample_groups=groups, prepare=prepare
    )
    return dict(type="ObjectSample", db_sampler=sampler, use_ground_plane=use_ground_plane)


def unpickle(path):
    return pickle.loads(Path(path).read_bytes())


def snapshot(folder):
    """All files, but for our notes on when the inputs were changed."""
    files = (
        p for p in folder.rglob("*") if p.is_file() and not p.name.endswith(("-state", "-journal"))
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def run_python(*arguments, python=sys.executable, check=True, timeout=300, **options):
    command = [python, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert not (check and done.returncode), done.stdout[-2000:] + done.stderr[-4000:]
    return done

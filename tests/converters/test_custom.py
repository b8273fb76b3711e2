import json
import shutil

import numpy as np
import pytest
from PIL import Image

from pointdata import build_dataloader, build_dataset, load_config, unwrap
from pointdata.converters.custom import convert_custom
from pointdata.converters.kitti import convert_kitti
from pointdata.errors import ConfigError, DataError
from tests.formats.test_point_files import write_scan
from tests.oracles import inside
from tests.trees import CAR, CAR_LABEL, base_points, kitti, unpickle, write_frame

LINE = "10 0 -0.75 4 1.6 1.5 0 Forklift"
POSE = dict(position=dict(x=10, y=0, z=-0.75), scale=dict(x=4, y=1.6, z=1.5), rotation=dict(z=0))


def own_tree(root, label=LINE, names=("a",), points=None, suffix=".bin"):
    for folder in ("points", "labels"):
        (root / folder).mkdir(exist_ok=True)
    for name in names:
        scan, path = base_points() if points is None else points, root / f"points/{name}{suffix}"
        scan.tofile(path) if suffix == ".bin" else write_scan(path, scan)
        (root / f"labels/{name}.{'json' if '{' in label else 'txt'}").write_bytes(label.encode())
    return root


def first_sample(root):
    settings = dict(type="CustomDataset", data_root=root, ann_file="custom_infos_train.pkl")
    return build_dataset({**settings, "pipeline": [dict(type="LoadPoints")]})[0]


@pytest.mark.parametrize(
    ("label", "options"),
    [
        (LINE, {}),
        ("# x y z w l h yaw class\n10 0 -0.75 1.6 4 1.5 0 Forklift", {}),
        ("id,Class,x,y,z,w,l,h,yaw\n7,Forklift,10,0,-0.75,1.6,4,1.5,0", {}),
        (
            f"\ufeffYard 3 set\r\nx;y;z;dx;dy;dz;yaw;class\r\n;;\r\n{LINE.replace(' ', ';')}\r\n",
            {},
        ),
        ("Forklift 10 0 -0.75 4 1.6 1.5 0", {}),
        (
            "10 0 -1.5 1.6 4 1.5 90 Forklift",
            dict(box_origin="bottom", size_order="wlh", yaw_degrees=True, yaw_offset=-90),
        ),
        (CAR_LABEL.replace("Car", "Forklift"), {}),
        (json.dumps([dict(psr=POSE, obj_type="Forklift")]), {}),
    ],
)
def test_labels_of_each_format_give_the_box(tmp_path, label, options):
    convert_custom(own_tree(tmp_path, label), **options)
    sample = first_sample(tmp_path)
    np.testing.assert_allclose(sample["gt_bboxes_3d"].array, [CAR], atol=1e-4)
    assert (sample["classes"], len(sample["points"])) == (("Forklift",), 25)
    assert unpickle(tmp_path / "custom_dbinfos_train.pkl")["Forklift"][0]["num_points_in_gt"] == 20


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        (f"x y z a b c yaw class\n{LINE}", "line 1: the header"),
        ("nan nan nan nan nan nan nan Car", "field 1 is 'nan'"),
        (LINE.replace("10", "#REF!"), "field 1 is '#REF!'"),
        (LINE.replace(" ", ",") + ",checked", "9 fields"),
        (LINE.replace(".", ","), "decimals with a point"),
        (LINE.replace(" 4 ", " -4 "), "no Forklift measures -4"),
        (LINE.replace(" 0 F", " 0 0.9 F"), "9 fields"),
        ("10 0 -0.75 4 1.6 1.5 0", "7 fields"),
        ('[{"psr": 1}]', "object 1"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, label, cause):
    with pytest.raises(DataError, match=cause):
        convert_custom(own_tree(tmp_path, label))


@pytest.mark.parametrize("suffix", [".npy", ".pcd", ".ply", ".laz"])
def test_map_coordinates_lose_no_precision(tmp_path, suffix):
    far = np.array([500_000.123, 5_400_000.456, 300.789, 0])
    label = LINE.replace("10 0 -0.75", " ".join(map(str, np.add(far[:3], [10, 0, -0.75]))))
    convert_custom(own_tree(tmp_path, label, points=base_points() + far, suffix=suffix))
    sample = first_sample(tmp_path)
    relative = sample["points"].array[:, :3] - sample["gt_bboxes_3d"].array[0, :3]
    np.testing.assert_allclose(relative, base_points()[:, :3] - CAR[:3], atol=2e-5)


def test_units_and_other_widths(tmp_path):
    points = np.hstack([base_points() * np.float32([100, 100, 100, 1]), np.full((25, 3), 7, "f4")])
    convert_custom(own_tree(tmp_path, "1000 0 -75 400 160 150 0 box", points=points), units="cm")
    sample = first_sample(tmp_path)
    assert sample["points"].shape == (25, 7)
    assert inside(sample["points"], sample["gt_bboxes_3d"]).sum() == 20


def test_the_split_keeps_neighbours_together(tmp_path):
    own_tree(tmp_path, names=[f"yard_{i}" for i in range(11)])
    (tmp_path / "labels/yard_3.txt").unlink()
    for stray in ("points/.DS_Store", "points/._yard_1.bin", "labels/Thumbs.db"):
        (tmp_path / stray).write_text("x")
    splits = convert_custom(tmp_path).splits
    assert [[f.name for f in splits[s]] for s in ("val", "test")] == [
        ["yard_9", "yard_10"],
        ["yard_3"],
    ]


def test_the_config_works_when_moved_and_is_kept_when_edited(tmp_path):
    (tmp_path / "it's").mkdir()
    name = "'a{{fileDirname}}\\"
    convert_custom(own_tree(tmp_path / "it's", LINE.replace("Forklift", "lift"), "abcde"))
    root = shutil.move(tmp_path / "it's", tmp_path / "moved")
    (root / "labels/a.txt").write_text(LINE.replace("Forklift", name))
    convert_custom(root)
    config = load_config(root)
    assert (config.class_names, config.mean_sizes[0]) == ([name, "lift"], [4, 1.6, 1.5])
    assert len(unwrap(next(iter(build_dataloader(config.train_dataloader))))["points"]) == 4
    (root / "custom_config.py").write_text("mine = 1")
    assert "is yours" in " ".join(convert_custom(root).notes)
    assert (root / "custom_config.py").read_text() == "mine = 1"


def test_a_kitti_like_tree_with_objects_all_around(base):
    behind = "pole 0 0 0 0 0 0 0 2 3 1 0 1.5 -5 1.57 0.5 7 track_3"
    write_frame(base, "000000", f"{CAR_LABEL}\n{behind}")
    (base / "training/image_2/000000.png").unlink()
    Image.new("RGB", (1200, 360)).save(base / "training/image_2/000000.JPG")
    (base / "training/calib/000000.txt").write_text(
        "Tr_velo_cam 0 -1 0 0 0 0 -1 0 1 0 0 0\nP2: 700 0 600 0 0 700 180 0 0 0 1 0"
    )
    assert "outside the camera's view" in " ".join(convert_kitti(base).notes)
    sample = kitti(
        base, [dict(type="LoadPoints"), dict(type="LoadImageFromFile")], classes=["Car", "pole"]
    )[0]
    assert inside(sample["points"], sample["gt_bboxes_3d"]).sum(axis=0).tolist() == [20, 5]
    convert_kitti(base, crop=True)
    assert len(kitti(base, [dict(type="LoadPoints")])[0]["points"]) == 20


@pytest.mark.parametrize(
    "name", ["carla", "argoverse", "palm_trees", "datumaro_kitti_3d", "boats_npy", "sustechpoints"]
)
def test_real_datasets_give_boxes_that_hold_points(shared, tmp_path, name):
    root = shared / "kitti_like" / name
    (convert_kitti if (root / "training").is_dir() else convert_custom)(
        root, tmp_path, val_fraction=0.3
    )
    batch = unwrap(next(iter(build_dataloader(load_config(tmp_path).train_dataloader))))
    held = inside(batch["points"][0], batch["gt_bboxes_3d"][0]).any(axis=0)
    assert held.mean() > (0.3 if name == "carla" else 0.7)


def test_labels_of_another_format_get_a_remedy(shared, tmp_path):
    with pytest.raises(ConfigError, match="tracklet XML"):
        convert_custom(shared / "kitti_like/datumaro_kitti_raw", tmp_path)

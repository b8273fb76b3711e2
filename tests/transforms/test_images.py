import numpy as np
import pytest
from PIL import Image

from pointdata import collate
from pointdata.converters.database_only import rebuild_database
from pointdata.errors import ConfigError
from pointdata.transforms.camera_view import current_projection
from tests.trees import kitti, paste_step

LOAD = [
    dict(type="LoadPoints"),
    dict(type="LoadImageFromFile"),
    dict(type="LoadAnnotations3D", with_bbox=True, with_bbox_depth=True),
]


def pixels_of_centres(sample):
    centres = np.column_stack(
        [sample["gt_bboxes_3d"].gravity_center, np.ones(len(sample["depths"]))]
    )
    projected = centres @ current_projection(sample).T
    return projected[:, :2] / projected[:, 2:3]


def colours(image, pixels):
    return image[pixels[:, 1].astype(int), pixels[:, 0].astype(int)].astype(int)


def test_images_are_bgr(scene):
    sample = kitti(scene, LOAD)[0]
    np.testing.assert_array_equal(
        sample["img"], np.asarray(Image.open(sample["img_path"]))[..., ::-1]
    )


@pytest.mark.parametrize("sync_2d", [True, False])
def test_boxes_stay_on_their_pixels(scene, sync_2d):
    steps = [
        dict(type="RandomResize", scale=[(1300, 400), (2560, 768)], keep_ratio=True),
        dict(type="GlobalRotScaleTrans", translation_std=1),
        dict(type="RandomFlip3D", sync_2d=sync_2d, flip_ratio_bev_horizontal=1.0),
    ]
    plain, sample = kitti(scene, LOAD)[0], kitti(scene, LOAD + steps)[0]
    pixels = pixels_of_centres(sample)
    np.testing.assert_allclose(pixels, sample["centers_2d"], atol=0.01)
    assert ((sample["gt_bboxes"][:, :2] < pixels) & (pixels < sample["gt_bboxes"][:, 2:])).all()
    is_same = colours(sample["img"], pixels) == colours(plain["img"], plain["centers_2d"])
    assert is_same.all(axis=1).mean() >= 0.8  # the others lie on an edge
    assert sample["flip"]


def test_old_style_variants_are_padded_and_listed(scene):
    inner = [
        dict(type="Resize", multiscale_mode="value"),
        dict(type="RandomFlip3D"),
        dict(type="Normalize", mean=[1, 2, 3], std=[2, 2, 2]),
        dict(type="Pad", size_divisor=32),
        dict(type="Collect3D", keys=["points", "img"]),
    ]
    step = dict(
        type="MultiScaleFlipAug3D",
        transforms=inner,
        img_scale=(621, 999),
        flip=True,
        pcd_horizontal_flip=True,
    )
    batch = collate([kitti(scene, [*LOAD[:2], step], test_mode=True)[0]])
    plain, flipped = (points.data[0][0].numpy() for points in batch["points"])
    np.testing.assert_array_equal(plain * [1, -1, 1, 1], flipped)
    metas = batch["img_metas"][1].data[0][0]
    assert (metas["img_shape"], metas["pad_shape"], metas["flip"]) == (
        (302, 999, 3),
        (320, 1024, 3),
        True,
    )
    assert batch["img"][0].data[0][0, :, 0, 0].tolist() == [74.5, 94, 113.5]  # the sky


def test_patches_are_painted_where_objects_are_pasted(scene_copy):
    step = {**paste_step(scene_copy, Car=12), "sample_2d": True}
    with pytest.raises(ConfigError, match="--with-patches"):
        kitti(scene_copy, [*LOAD, step])
    rebuild_database(scene_copy, with_patches=True)
    plain, sample = kitti(scene_copy, LOAD)[0], kitti(scene_copy, [*LOAD, step])[0]
    changed = (plain["img"] != sample["img"]).any(axis=2)
    assert changed.sum() > 500
    for left, top, right, bottom in (
        sample["gt_bboxes"][len(plain["gt_bboxes"]) :].round().astype(int)
    ):
        changed[top:bottom, left:right] = False
    assert not changed.any()

"""Painting pasted objects into the camera image."""

from collections.abc import Sequence

import numpy as np

from pointdata.formats.images import parse_image, pixel_window
from pointdata.stores import FolderStore
from pointdata.transforms.camera_view import camera_fields, mirrored
from pointdata.transforms.images import image_of, resized
from pointdata.transforms.sample import Sample


def paint_patches(
    sample: Sample, own: np.ndarray, pasted: np.ndarray, files: Sequence[str], store: FolderStore
) -> None:
    """Fit each patch to where the camera sees its box. Nearer objects, the scene's `own` among
    them, are painted later, so that they hide farther ones."""
    boxes = np.vstack([own[:, :7], pasted[:, :7]])
    seen = camera_fields(sample, boxes, np.zeros(len(boxes), np.int64))
    original = image_of(sample)
    image = original.copy()
    for row in np.argsort(-seen["depths"], kind="stable"):
        window = pixel_window(seen["gt_bboxes"][row])
        height, width = image[window].shape[:2]
        if row < len(own):
            image[window] = original[window]
        elif height and width:
            file = files[row - len(own)]
            patch = resized(parse_image(store.read(file), file), width, height)
            image[window] = mirrored(patch) if sample.get("flip") else patch
    sample["img"] = image

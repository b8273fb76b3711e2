"""Camera images."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from pointdata.errors import DataError
from pointdata.formats.files import FilePath, read_bytes, unreadable


@contextmanager
def _opened(source: Any, path: FilePath) -> Iterator[Image.Image]:
    try:
        with Image.open(source) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from None
        raise DataError.at(path, "this is not an image, or it is damaged.") from None


def read_image_shape(path: FilePath) -> tuple[int, int]:
    """Height and width, from the header alone."""
    with _opened(path, path) as image:
        return image.height, image.width


def parse_image(data: np.ndarray, path: FilePath) -> np.ndarray:
    """Height x width x 3 uint8, in BGR order."""
    with _opened(io.BytesIO(data.data), path) as image:
        pixels = bytearray(
            (image if image.mode == "RGB" else image.convert("RGB")).tobytes("raw", "BGR")
        )
        return np.frombuffer(pixels, np.uint8).reshape(image.height, image.width, 3)


def read_image(path: FilePath) -> np.ndarray:
    return parse_image(read_bytes(path), path)


def format_png(image: np.ndarray) -> bytes:
    """From BGR. An image without pixels becomes one black pixel."""
    file = io.BytesIO()
    pixels = image[..., ::-1] if image.size else np.zeros((1, 1, 3), np.uint8)
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def pixel_window(outline: np.ndarray) -> tuple[slice, slice]:
    """The rows and the columns of left, top, right, bottom. None for NaN."""
    left, top, right, bottom = np.nan_to_num(outline).round().astype(int).tolist()
    return slice(top, bottom), slice(left, right)

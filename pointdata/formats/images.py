"""Camera images."""

from PIL import Image, UnidentifiedImageError

from pointdata.errors import DataError
from pointdata.formats.files import FilePath, unreadable


def read_image_shape(path: FilePath) -> tuple[int, int]:
    """Height and width, from the header alone."""
    try:
        with Image.open(path) as image:
            return image.height, image.width
    except (UnidentifiedImageError, Image.DecompressionBombError, ValueError):
        raise DataError.at(path, "this is not an image, or it is damaged.") from None
    except OSError as error:
        raise unreadable(path, error) from None

"""What a camera sees of points and boxes. Projections are 4 x 4, in float64."""

import math

import numpy as np

from pointdata.ops.jit import kernel, scalar, short_kernel
from pointdata.ops.layout import Columns, as_rows, copy_kept, flat, position

NEAREST, FARTHEST = 0.001, 100.0  # the depths that a reduced scan keeps, in metres
_MAX_VERTICES = 64


def crop_to_view(points: np.ndarray, lidar2img: np.ndarray, width: int, height: int) -> np.ndarray:
    """The points that fall strictly inside the image, in their order."""
    out = np.empty_like(points)
    return out[
        : _crop_to_view(*flat(points), lidar2img, (width, height), as_rows(points), as_rows(out))
    ]


@scalar
def project(matrix: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The column and the row, both times the depth, and the depth."""
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@kernel
def _crop_to_view(
    values: np.ndarray,
    columns: Columns,
    lidar2img: np.ndarray,
    size: tuple[int, int],
    rows: np.ndarray,
    out: np.ndarray,
) -> int:
    keep = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        x, y, z = position(values, columns, i)
        u, v, depth = project(lidar2img, np.float64(x), np.float64(y), np.float64(z))
        is_inside = (u > 0) & (u < size[0] * depth) & (v > 0) & (v < size[1] * depth)
        keep[i] = is_inside & (depth > NEAREST) & (depth < FARTHEST)
    return copy_kept(rows, keep, out)


@short_kernel
def project_corners(corners: np.ndarray, matrix: np.ndarray, width: int, height: int) -> np.ndarray:
    """For (N, 8, 3) corners: left, top, right, bottom of each outline's part in the image.

    The outline is the convex hull of the corners in front of the camera. NaN if none shows.
    """
    bounds = np.full((len(corners), 4), np.nan)
    pixels = np.empty((8, 2))
    for k in range(len(corners)):
        count = 0
        for c in range(8):
            u, v, depth = project(matrix, corners[k, c, 0], corners[k, c, 1], corners[k, c, 2])
            if depth > 0:
                pixels[count, 0], pixels[count, 1] = u / depth, v / depth
                count += 1
        shown = _hull_within_image(pixels[:count], width, height)
        if count >= 3 and len(shown) >= 3:
            for axis in range(2):
                low, high = math.inf, -math.inf
                for vertex in range(len(shown)):
                    low, high = min(low, shown[vertex, axis]), max(high, shown[vertex, axis])
                bounds[k, axis], bounds[k, axis + 2] = low, high
    return bounds


@scalar
def _side(pixels: np.ndarray, a: int, b: int, x: float, y: float) -> float:
    """Positive on one side of the line through pixels a and b, negative on the other."""
    along_x, along_y = pixels[b, 0] - pixels[a, 0], pixels[b, 1] - pixels[a, 1]
    return along_x * (y - pixels[a, 1]) - along_y * (x - pixels[a, 0])


@scalar
def _hull_within_image(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Cut the image's rectangle along every line that has all the pixels on one side."""
    polygon, spare, size = np.zeros((_MAX_VERTICES, 2)), np.empty((_MAX_VERTICES, 2)), 4
    polygon[1, 0] = polygon[2, 0] = width
    polygon[2, 1] = polygon[3, 1] = height
    for a in range(len(pixels)):
        for b in range(len(pixels)):
            is_edge = a != b
            for c in range(len(pixels)):
                is_edge &= _side(pixels, a, b, pixels[c, 0], pixels[c, 1]) >= -1e-6
            if not is_edge:
                continue
            kept = 0
            for i in range(min(size, _MAX_VERTICES // 2)):
                j = (i + 1) % size
                here = _side(pixels, a, b, polygon[i, 0], polygon[i, 1])
                there = _side(pixels, a, b, polygon[j, 0], polygon[j, 1])
                if here >= 0:
                    spare[kept, 0], spare[kept, 1] = polygon[i, 0], polygon[i, 1]
                    kept += 1
                if here * there < 0:
                    for axis in range(2):
                        step = polygon[j, axis] - polygon[i, axis]
                        spare[kept, axis] = polygon[i, axis] + step * here / (here - there)
                    kept += 1
            polygon, spare, size = spare, polygon, kept
    return polygon[:size]

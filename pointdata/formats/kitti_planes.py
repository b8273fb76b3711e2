"""Road planes: header lines, then `a b c d` with a x + b y + c z + d = 0 in the camera frame."""

import math

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import read_rows


def read_plane(path: FilePath) -> np.ndarray:
    rows = [row for row in read_rows(path) if not row.fields[0][:1].isalpha()]
    if len(rows) != 1:
        raise DataError.at(path, f"{len(rows)} lines of numbers, where one is expected: a b c d.")
    numbers = rows[0].numbers()
    if len(numbers) != 4:
        raise rows[0].fault(f"{len(numbers)} numbers, where 4 are expected: a b c d.")
    if abs(numbers[1]) <= math.hypot(numbers[0], numbers[2]):
        raise rows[0].fault("this is no road: in the camera frame, where y is down, b is near -1.")
    return np.array(numbers)

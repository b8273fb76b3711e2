"""The height of the ground, from a scan alone: the lowest point of each square metre."""

import math

import numpy as np

from pointdata.ops.jit import kernel, scalar
from pointdata.ops.layout import Columns, position
from pointdata.ops.membership import count_members

CLEARANCE = 0.3  # metres above the ground from which a point is something that stands there
_MAX_SIDE = 256  # cells. A wider area gets larger ones
_MAX_REACH = 10  # cells around a place in which to look for ground
_STEEPEST = 0.12  # metres a cell
_ENOUGH_CELLS = 8
_STRAY_POINTS = 2  # so many in a box are noise, not structure

# The grid's corner, and its cells a metre.
Grid = tuple[float, float, float]


@scalar
def _extremes(
    values: np.ndarray, columns: Columns, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Grid]:
    """The lowest and highest z in each cell around `places`. The border takes all beyond."""
    x0 = y0 = 1e9
    x1 = y1 = -1e9
    for k in range(len(places)):
        if abs(places[k, 0]) < 1e9 and abs(places[k, 1]) < 1e9:
            x0, x1 = min(x0, places[k, 0]), max(x1, places[k, 0])
            y0, y1 = min(y0, places[k, 1]), max(y1, places[k, 1])
    per_metre = _MAX_SIDE / max(x1 - x0, y1 - y0, float(_MAX_SIDE))
    margin = _MAX_REACH + 2
    rows, cols = (
        int(max(x1 - x0, 0.0) * per_metre) + 2 * margin + 1,
        int(max(y1 - y0, 0.0) * per_metre) + 2 * margin + 1,
    )
    lows = np.full((rows, cols), np.inf, np.float32)
    grid = math.floor(x0) - margin / per_metre, math.floor(y0) - margin / per_metre, per_metre
    cells = np.empty(len(values) // len(columns), np.uint32)
    for i in range(len(cells)):  # a loop of its own, so that it is vectorised
        x, y, _ = position(values, columns, i)
        row, col = _cell(grid, lows, x, y)
        cells[i] = row * cols + col
    highs = np.full((rows, cols), -np.inf, np.float32)
    each_low, each_high = lows.reshape(-1), highs.reshape(-1)
    for i in range(len(cells)):
        z = values[i * len(columns) + 2]
        if z < each_low[cells[i]]:
            each_low[cells[i]] = z
        if z > each_high[cells[i]]:
            each_high[cells[i]] = z
    return lows, highs, grid


@scalar
def _within(value: np.float32, count: int) -> np.int32:
    value = value if value > np.float32(0) else np.float32(0)  # NaN too
    return np.int32(value if value < np.float32(count - 1) else np.float32(count - 1))


@scalar
def _cell(grid: Grid, lows: np.ndarray, x: float, y: float) -> tuple[np.int32, np.int32]:
    per_metre = np.float32(grid[2])
    return (
        _within((np.float32(x) - np.float32(grid[0])) * per_metre, lows.shape[0]),
        _within((np.float32(y) - np.float32(grid[1])) * per_metre, lows.shape[1]),
    )


@scalar
def _ground_near(
    lows: np.ndarray, highs: np.ndarray, row: int, col: int, found: np.ndarray
) -> float:
    """A low quantile of the nearest cells: above stray echoes, below cells that objects cover.

    Only flat cells count, since a wall's foot may be hidden, unless the scan is dense here, as
    it is under a roof.
    """
    filled = 0
    for r in range(max(row - 2, 1), min(row + 3, lows.shape[0] - 1)):
        for c in range(max(col - 2, 1), min(col + 3, lows.shape[1] - 1)):
            filled += lows[r, c] < np.inf
    count, tallest = 0, np.inf if filled >= 20 else CLEARANCE / 2
    for ring in range(_MAX_REACH + 1):
        for r in range(max(row - ring, 1), min(row + ring + 1, lows.shape[0] - 1)):
            step = 1 if abs(r - row) == ring else 2 * ring
            for c in range(col - ring, col + ring + 1, step):
                if 0 < c < lows.shape[1] - 1 and 0 <= highs[r, c] - lows[r, c] < tallest:
                    place = count
                    while place and found[place - 1] > lows[r, c]:
                        found[place] = found[place - 1]
                        place -= 1
                    found[place] = lows[r, c]
                    count += 1
        if ring >= 2 and count >= _ENOUGH_CELLS:
            break
    return found[count // 5] if count >= 3 else math.nan


@scalar
def _is_raised(lows: np.ndarray, row: int, col: int, height: float) -> bool:
    """Whether more than a few cells around lie lower than any road could fall."""
    lower = 0
    for r in range(max(row - 6, 1), min(row + 7, lows.shape[0] - 1)):
        for c in range(max(col - 6, 1), min(col + 7, lows.shape[1] - 1)):
            lower += lows[r, c] < height - CLEARANCE - _STEEPEST * (abs(r - row) + abs(c - col))
    return lower > _STRAY_POINTS


@kernel
def ground_heights(values: np.ndarray, columns: Columns, boxes: np.ndarray) -> np.ndarray:
    """The ground's z under each box. NaN where the scan shows none: no point is within ten
    metres, or the lowest are the top of something, far above the box or the ground nearby."""
    lows, highs, grid = _extremes(values, columns, boxes)
    found, heights = (
        np.empty((2 * _MAX_REACH + 1) ** 2, np.float32),
        np.empty(len(boxes), np.float32),
    )
    for k in range(len(boxes)):
        row, col = _cell(grid, lows, boxes[k, 0], boxes[k, 1])
        heights[k] = _ground_near(lows, highs, int(row), int(col), found)
        rise, distance = heights[k] - boxes[k, 2], math.hypot(boxes[k, 0], boxes[k, 1])
        if rise > 1 + 0.01 * distance or _is_raised(lows, int(row), int(col), heights[k]):
            heights[k] = math.nan
    return heights


@kernel
def is_occupied(values: np.ndarray, columns: Columns, boxes: np.ndarray) -> np.ndarray:
    """Whether something stands in each box: points in it that are clear of its bottom."""
    raised = boxes.copy()
    for k in range(len(boxes)):
        lift = min(CLEARANCE, boxes[k, 5] / 2)
        raised[k, 2], raised[k, 5] = boxes[k, 2] + lift, boxes[k, 5] - lift
    counts, occupied = count_members(values, columns, raised), np.empty(len(boxes), np.bool_)
    for k in range(len(boxes)):
        occupied[k] = counts[k] > _STRAY_POINTS
    return occupied


@kernel
def is_above_ground(values: np.ndarray, columns: Columns, bounds: np.ndarray) -> np.ndarray:
    """Whether each point is clear of the lowest in the cells around it, within two corners."""
    lows, _, grid = _extremes(values, columns, bounds)
    above = np.empty(len(values) // len(columns), np.bool_)
    for i in range(len(above)):
        x, y, z = position(values, columns, i)
        row, col = _cell(grid, lows, x, y)
        low = z
        for r in range(max(int(row) - 1, 0), min(int(row) + 2, lows.shape[0])):
            for c in range(max(int(col) - 1, 0), min(int(col) + 2, lows.shape[1])):
                low = min(low, lows[r, c])
        above[i] = z > low + CLEARANCE
    return above

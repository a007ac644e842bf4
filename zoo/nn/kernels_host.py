"""The inner loops of `kernel_sum` on the CPU. Along a row, two products give each value from the last."""

import math
from typing import Any

import numpy as np

from topozoo.evaluators.fem.lanes import Constant, add, at, constant, inlined, kernel, load, store, zeros

REACH = 3.0**2
EDGE = math.exp(-REACH / 2)


def visit(kernels: tuple[np.ndarray, ...], grid: np.ndarray, *, backward: bool) -> list[np.ndarray]:
    """Add kernels (centres, axes, weights) to `grid`; or, `backward`, turn its slopes into theirs."""
    slopes = [np.empty_like(each) for each in kernels]
    _visit(*kernels, grid.reshape(-1, *grid.shape[-3:]), backward, *slopes, constant(grid.shape[-1]))
    return slopes


@kernel
def _visit(
    centres: np.ndarray,
    axes: np.ndarray,
    weights: np.ndarray,
    grid: np.ndarray,
    backward: bool,
    by_centre: np.ndarray,
    by_axis: np.ndarray,
    by_weight: np.ndarray,
    width: Constant,
) -> None:
    lanes, skip = len(width), 3 - centres.shape[1]  # a picture is a volume of one layer
    centre, p = np.zeros(3), np.eye(3)  # p is the inverse covariance
    sums = np.empty((3, 4, lanes), dtype=grid.dtype)  # of slope * value * (z, y, x) * (z, y, x, 1)
    moments = np.empty((4, 4))
    for k in range(len(centres)):
        for i in range(skip, 3):
            centre[i] = centres[k, i - skip]
            for j in range(skip, 3):
                p[i, j] = 0
                for axis in range(3 - skip):
                    p[i, j] += np.float64(axes[k, i - skip, axis]) * axes[k, j - skip, axis]
        # Completing the square in x, then y, gives the span of each row and of each layer.
        xx, xy, xz = p[2, 2], p[1, 2] / p[2, 2], p[0, 2] / p[2, 2]
        yy = max(p[1, 1] - xx * xy * xy, 1e-12)
        yz = (p[0, 1] - xx * xy * xz) / yy
        zz = max(p[0, 0] - xx * xz * xz - yy * yz * yz, 1e-12)
        decay, weight, total = math.exp(-xx), load(weights, k * lanes, width), zeros(grid, width)
        for place in range(12 * backward):
            store(sums, place * lanes, total)
        for layer in range(*_span(centre[0], REACH / zz, grid.shape[0])):
            z = layer - centre[0]
            for row in range(*_span(centre[1] - yz * z, (REACH - zz * z * z) / yy, grid.shape[1])):
                y = row - centre[1]
                least, middle = zz * z * z + yy * (y + yz * z) ** 2, centre[2] - xy * y - xz * z
                first, last = _span(middle, (REACH - least) / xx, grid.shape[2])
                if first >= last:
                    continue
                value = math.exp(-(least + xx * (first - middle) ** 2) / 2)
                ratio = math.exp(-xx * (first - middle + 0.5))
                start = (layer * grid.shape[1] + row) * grid.shape[2]
                s0 = s1 = s2 = zeros(grid, width)
                for col in range(first, last):
                    if backward:
                        slope, x = load(grid, (start + col) * lanes, width), col - centre[2]
                        total += slope * (value - EDGE)
                        slope *= value
                        s0, s1, s2 = s0 + slope, s1 + slope * x, s2 + slope * (x * x)
                    else:
                        add(grid, (start + col) * lanes, weight * (value - EDGE))
                    value, ratio = value * ratio, ratio * decay
                if backward:
                    _add_row(sums, 0, lanes, s0 * z, s1 * z, z, y)
                    _add_row(sums, 4 * lanes, lanes, s0 * y, s1 * y, z, y)
                    _add_row(sums, 8 * lanes, lanes, s1, s2, z, y)
        if backward:
            store(by_weight, k * lanes, total)
            for i in range(skip, 3):
                for j in range(i, 4):
                    moment = 0.0
                    for lane in range(lanes):
                        moment += at(sums, (4 * i + j) * lanes + lane) * at(weights, k * lanes + lane)
                    moments[i, j] = moments[j, i] = moment
            for i in range(skip, 3):
                by_centre[k, i - skip] = 0
                for j in range(skip, 3):
                    by_centre[k, i - skip] += p[i, j] * moments[j, 3]
                    by_axis[k, i - skip, j - skip] = 0
                    for m in range(skip, 3):
                        by_axis[k, i - skip, j - skip] -= moments[i, m] * axes[k, m - skip, j - skip]


@inlined
def _add_row(sums: np.ndarray, start: int, lanes: int, plain: Any, times_x: Any, z: float, y: float) -> None:
    """Add `plain` times (z, y, x, 1)."""
    add(sums, start, plain * z)
    add(sums, start + lanes, plain * y)
    add(sums, start + 2 * lanes, times_x)
    add(sums, start + 3 * lanes, plain)


@inlined
def _span(middle: float, square: float, size: int) -> tuple[int, int]:
    """The range of indices whose squared distance from `middle` is at most `square`."""
    if not square >= 0 or not math.isfinite(middle):
        return 0, 0
    radius = math.sqrt(square)
    return math.ceil(min(max(middle - radius, 0), size)), math.floor(
        max(min(middle + radius, size - 1), -1)
    ) + 1

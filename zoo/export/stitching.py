"""Copies of a cell's closed surface, joined into one by sharing the points of their seams.

That is far cheaper than a boolean union, and leaves no wall between cells.
"""

from collections.abc import Sequence

import numpy as np

from topozoo.export.triangles import Triangles, distinct, is_manifold

INSIDE = -1  # the side of a triangle that lies in none of the cell's faces


def sides_of(cell: Triangles, period: np.ndarray) -> np.ndarray:
    """The face of the cell that each triangle lies in: 0 to 2 for the low x, y and z, 3 to 5 for the high."""
    points, faces = cell
    within = np.logical_and.reduce(np.hstack([points == 0, points == period])[faces], axis=1)
    return np.where(within.any(axis=1), within.argmax(axis=1), INSIDE)


def stitched(cell: Triangles, period: np.ndarray, tiles: Sequence[int]) -> Triangles:
    points, faces = cell
    sides, far = sides_of(cell, period), points == period
    shared, numbers = distinct(np.where(far, 0, points))  # a point on a far face is the next cell's
    shape = np.add(tiles, 1)
    strides = len(shared) * np.array([shape[1] * shape[2], shape[2], 1])
    keys = (numbers + far @ strides).astype(np.int32)[faces]

    places = np.argwhere(np.ones(tiles, bool))
    outer = np.column_stack([places == 0, places == shape - 2, np.ones(len(places), bool)])  # by side
    offsets = (places @ strides).astype(np.int32)[:, None, None]
    copies = [(offsets[outer[:, side]] + keys[sides == side]).reshape(-1, 3) for side in np.unique(sides)]
    keys, used = np.concatenate(copies), np.zeros(shape[0] * strides[0], bool)
    used[keys] = True
    *place, point = np.nonzero(used.reshape(*shape, -1))
    return shared[point] + np.column_stack(place) * period, (used.cumsum(dtype=np.int32) - 1)[keys]


def can_stitch(cell: Triangles, period: np.ndarray, tiles: Sequence[int]) -> bool:
    """Whether the result would be manifold. Two cells each way show every kind of seam."""
    return is_manifold(stitched(cell, period, [min(count, 2) for count in tiles])[1])

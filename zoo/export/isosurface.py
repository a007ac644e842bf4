"""The smooth surface of a tiled 3D design, in voxels.

One cell's surface is thinned out with its seams left as they are. Its copies then share their seams' points,
which is far cheaper than a boolean union, and leaves no wall between cells.
"""

import math
from collections.abc import Sequence

import fast_simplification
import numpy as np
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from topozoo.export.smoothing import VOLUME_ERROR, Field, level_set
from topozoo.export.specimen import Specimen
from topozoo.export.triangles import Triangles, distinct, is_manifold, volumes, welded

BUDGET = 500_000  # triangles that the cells share, unless their shape needs more
FEWEST = 2000  # triangles in a cell
STRAY = 1.2  # samples: how far the middle of a triangle may lie from every point of the full surface
INSIDE = -1  # the side of a triangle that lies in none of the cell's faces


def smooth_triangles(specimen: Specimen, field: Field) -> Triangles | None:
    """None if no smooth surface is both manifold and true to the design's volume."""
    copies, period = math.prod(specimen.tiles), specimen.period
    specimen.require_triangles(copies * FEWEST)
    full = level_set(field, int(specimen.design.solid.sum()), _closed_surface, _volume)
    if full is None:
        return None
    points, faces = full
    near, spacing = KDTree(points, balanced_tree=False), 2 * field.axes[0][1]
    count = max(min(BUDGET // copies, len(faces) // 10), FEWEST)
    while True:
        cell = _thinned(full, period, count) if count < len(faces) else full
        if (
            abs(_volume(cell) / specimen.design.solid.sum() - 1) < 2 * VOLUME_ERROR
            and near.query(cell[0][cell[1]].mean(axis=1))[0].max() < STRAY * spacing
            and is_manifold(_stitched(cell, period, [min(each, 2) for each in specimen.tiles])[1])
        ):
            specimen.require_triangles(copies * int(np.sum(_sides(cell, period) == INSIDE)))
            return _stitched(cell, period, specimen.tiles)
        if cell is full:
            return None
        count = count * 3 // 2


def _volume(cell: Triangles) -> float:
    return volumes(*cell).sum()


def _closed_surface(field: Field) -> Triangles:
    """What the marching cubes put just outside the cell is pressed flat into its faces."""
    outside = np.pad(field.values, 1, constant_values=-1)
    indices, faces, *_ = marching_cubes(outside, 0, gradient_direction="ascent")
    points = [np.interp(index, np.arange(len(axis)) + 1, axis) for index, axis in zip(indices.T, field.axes)]
    return welded(np.column_stack(points), faces)


def _sides(cell: Triangles, period: np.ndarray) -> np.ndarray:
    """The face of the cell that each triangle lies in: 0 to 2 for the low x, y and z, 3 to 5 for the high."""
    points, faces = cell
    within = np.logical_and.reduce(np.hstack([points == 0, points == period])[faces], axis=1)
    return np.where(within.any(axis=1), within.argmax(axis=1), INSIDE)


def _thinned(cell: Triangles, period: np.ndarray, count: int) -> Triangles:
    sides, faces = _sides(cell, period), []
    points: list[np.ndarray] = []
    for side in np.unique(sides):
        used, patch = np.unique(cell[1][sides == side], return_inverse=True)
        patch = patch.reshape(-1, 3)
        wanted = min(count if side == INSIDE else 1, len(patch))
        kept, patch = fast_simplification.simplify(
            cell[0][used], patch, target_count=wanted, agg=5.0, preserve_border=True
        )
        faces.append(patch + sum(map(len, points)))
        on_seam = ((kept == 0) | (kept == period)).any(axis=1, keepdims=True)
        points.append(np.where(on_seam, kept, kept.clip(0.01, period - 0.01)))  # new points may bulge outside
    return welded(np.concatenate(points), np.concatenate(faces))


def _stitched(cell: Triangles, period: np.ndarray, tiles: Sequence[int]) -> Triangles:
    points, faces = cell
    sides, far = _sides(cell, period), points == period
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

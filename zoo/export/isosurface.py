"""The smooth surface of a 3D cell, in voxels, thinned out with its seams left as they are."""

import math

import fast_simplification
import numpy as np
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from topozoo.export.smoothing import VOLUME_ERROR, Field, level_set
from topozoo.export.specimen import Specimen
from topozoo.export.stitching import INSIDE, can_stitch, sides_of
from topozoo.export.triangles import Triangles, count_folds, volumes, welded

BUDGET = 500_000  # triangles that the cells share, unless their shape needs more
FEWEST = 2000  # triangles in a cell
STRAY = 1.2  # samples: how far the middle of a triangle may lie from every point of the full surface


def smooth_cell(specimen: Specimen, field: Field) -> Triangles | None:
    """None if no smooth surface is both manifold and true to the design's volume."""
    copies, period = math.prod(specimen.tiles), specimen.period
    specimen.require_triangles(copies * FEWEST)
    volume = int(specimen.design.solid.sum())
    full = level_set(field, volume, _closed_surface, _volume)
    if full is None:
        return None
    points, faces = full
    allowed = max(abs(_volume(full) / volume - 1), VOLUME_ERROR) + VOLUME_ERROR
    near, spacing = KDTree(points, balanced_tree=False), 2 * field.axes[0][1]
    folds, count = count_folds(*full), max(min(BUDGET // copies, len(faces) // 10), FEWEST)
    while True:
        cell = _thinned(full, period, count) if count < len(faces) else full
        if (
            abs(_volume(cell) / volume - 1) < allowed
            and near.query(cell[0][cell[1]].mean(axis=1))[0].max() < STRAY * spacing
            and can_stitch(cell, period, specimen.tiles)
            and count_folds(*cell) <= folds
        ):
            return cell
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


def _thinned(cell: Triangles, period: np.ndarray, count: int) -> Triangles:
    sides, faces = sides_of(cell, period), []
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

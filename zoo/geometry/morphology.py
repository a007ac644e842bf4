"""Percolation, and the two measures of width in the GenTO paper, for one periodic cell."""

import numpy as np
from scipy import ndimage

from topozoo.geometry.connectivity import seams_of, walk


def percolates(cell: np.ndarray) -> np.ndarray:
    """For x, y (and z): whether a path through the faces of the tiled solid goes on for ever that way."""
    return np.flip(_reach(cell)[1].any(axis=0))


def without_islands(cell: np.ndarray) -> np.ndarray:
    """The pieces of the tiled solid that go on for ever in some direction."""
    labels, reach = _reach(cell)
    return np.take(reach.any(axis=1), labels)


def _reach(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels of the untiled cell, and (label, axis): whether that label's piece is unbounded that way."""
    labels, count = ndimage.label(cell)
    seams = seams_of(labels, axes=list(range(cell.ndim)))
    waiting, reach = set(seams), np.zeros((count + 1, cell.ndim), dtype=bool)
    while waiting:
        piece, loops = walk(waiting.pop(), seams, cell.ndim)
        reach[list(piece)] = np.any(list(loops), axis=0)
        waiting -= piece
    return labels, reach


def bridge_width(cell: np.ndarray) -> float:
    """Equation 80: the narrowest bridge between two voids of the 3 x 3 tiling; NaN with fewer than two."""
    solid = np.tile(cell, (3, 3))
    voids, count = ndimage.label(~solid)
    if count < 2:
        return np.nan
    distance, nearest = ndimage.distance_transform_edt(solid, return_indices=True)
    owner, distance = voids[tuple(nearest)], np.where(solid, distance, np.inf)
    widths = [
        (distances[1:] + distances[:-1])[owners[1:] != owners[:-1]].min(initial=np.inf)
        for owners, distances in ((owner, distance), (owner.T, distance.T))
    ]
    return float(min(widths))


def skeleton_width(cell: np.ndarray) -> float:
    """Equation 106: twice the least distance from the skeleton to the void; 0 if empty, infinite if full."""
    from skimage.morphology import skeletonize  # slow to import, and needed nowhere else

    if cell.all() or not cell.any():
        return np.inf if cell.all() else 0.0
    solid, middle = np.tile(cell, (3, 3)), tuple(slice(size, 2 * size) for size in cell.shape)
    radii = ndimage.distance_transform_edt(solid)[middle][skeletonize(solid)[middle]]
    return float(2 * radii.min(initial=np.inf))

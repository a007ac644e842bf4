"""Triangle meshes as plain arrays."""

import numpy as np

Triangles = tuple[
    np.ndarray, np.ndarray
]  # points (point, 3), and each triangle's, anticlockwise from outside


def volumes(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each triangle's share of the volume inside a closed surface."""
    x, y, z = (np.ascontiguousarray(axis, dtype=float) for axis in points.T)
    a, b, c = faces.T
    return (z[a] + z[b] + z[c]) * ((x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a])) / 6


def welded(points: np.ndarray, faces: np.ndarray) -> Triangles:
    points, numbers = distinct(points)
    faces = numbers[faces]
    return points, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As np.unique along the first axis, with its inverse, but several times sooner."""
    order = np.lexsort(points.T)
    first = np.r_[True, np.diff(points[order], axis=0).any(axis=1)]
    numbers = np.empty(len(points), np.int32)
    numbers[order] = first.cumsum() - 1
    return points[order[first]], numbers


def is_manifold(faces: np.ndarray) -> bool:
    """Each edge is passed once in each direction, and no two triangles are back to back."""
    start, end = faces.ravel().astype(np.int64), np.roll(faces, 1, axis=1).ravel().astype(np.int64)
    forth, back = np.sort(start << 32 | end), np.sort(end << 32 | start)
    return bool(np.array_equal(forth, back) and np.diff(forth).all() and np.bincount(start)[start].min() > 2)

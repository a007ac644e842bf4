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
    forth, back = map(np.sort, _edges(faces))
    triangles = np.bincount(faces.ravel())[faces]
    return bool(np.array_equal(forth, back) and np.diff(forth).all() and triangles.min() > 2)


def count_folds(points: np.ndarray, faces: np.ndarray) -> int:
    """The edges of a manifold surface at which it doubles back on itself."""
    unit = normals(points[faces])
    one, other = (unit[edges.argsort() // 3] for edges in _edges(faces))
    return int(np.sum(np.vecdot(one, other) < -0.98)) // 2


def normals(corners: np.ndarray) -> np.ndarray:
    crossed = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return crossed / np.linalg.norm(crossed, axis=1, keepdims=True).clip(1e-300)


def _edges(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each side of each triangle, and for that side reversed."""
    start, end = faces.ravel().astype(np.int64), np.roll(faces, 1, axis=1).ravel().astype(np.int64)
    return start << 32 | end, end << 32 | start

"""Voxels from a closed triangle surface."""

import numpy as np

from topozoo.errors import InputError
from topozoo.geometry.compiled import kernel

NUDGE = np.array([1.2345e-7, 2.7183e-7, 0])  # keeps the rays off edges and vertices that lie on the grid


def voxel_counts(triangles: np.ndarray, resolution: int) -> tuple[int, ...]:
    """The shape (z, row, col) of the bounding box, with `resolution` voxels along its longest edge."""
    extent = np.ptp(triangles, axis=(0, 1))
    return tuple(max(round(size), 1) for size in extent[::-1] / extent.max() * resolution)


def voxelise(triangles: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """voxels[z, row, col] over the bounding box: True where the centre is inside. Bodies may overlap."""
    points = (triangles - triangles.min(axis=(0, 1))) / np.ptp(triangles, axis=(0, 1)) * shape[::-1] - 0.5
    crossings = np.zeros((shape[0] + 1, *shape[1:]), dtype=np.int16)
    _cross(points + NUDGE, crossings)
    winding = crossings.cumsum(axis=0, dtype=np.int16)
    if winding[-1].any():
        raise InputError("the surface is not closed, or some of its triangles face the wrong way")
    return winding[:-1, ::-1] != 0


@kernel
def _cross(triangles: np.ndarray, crossings: np.ndarray) -> None:
    """Count where a ray up each column of voxel centres enters (+1) and leaves (-1)."""
    for k in range(len(triangles)):
        ax, ay, az = triangles[k, 0]
        bx, by, bz = triangles[k, 1]
        cx, cy, cz = triangles[k, 2]
        for y in range(int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy))) + 1):
            for x in range(int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx))) + 1):
                a = (bx - x) * (cy - y) - (by - y) * (cx - x)
                b = (cx - x) * (ay - y) - (cy - y) * (ax - x)
                c = (ax - x) * (by - y) - (ay - y) * (bx - x)
                if min(a, b, c) > 0 or max(a, b, c) < 0:
                    crossings[int(np.ceil((a * az + b * bz + c * cz) / (a + b + c))), y, x] += (
                        1 if a < 0 else -1
                    )

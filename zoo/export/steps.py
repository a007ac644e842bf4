"""The exact surface of pixels and voxels, kept manifold where they touch only at an edge or a corner."""

import math
from itertools import combinations, product

import numpy as np

from topozoo.export.design import to_xyz
from topozoo.export.specimen import Specimen
from topozoo.export.triangles import Triangles

WEB = 0.002  # voxels: how thick the join is that such a contact gets


def stepped_rectangles(specimen: Specimen) -> list[np.ndarray]:
    """Those that make up a tiled 2D design."""
    grid, (xs, ys) = _tiled_boxes(specimen)
    column, row = np.nonzero(np.diff(grid, axis=1, prepend=False, append=False))
    left, right, bottom, top = xs[column[::2]], xs[column[::2] + 1], ys[row[::2]], ys[row[1::2]]
    return list(np.stack([left, bottom, right, bottom, right, top, left, top], axis=1).reshape(-1, 4, 2))


def stepped_triangles(specimen: Specimen) -> Triangles:
    """Those of a tiled 3D design."""
    grid, planes = _tiled_boxes(specimen)
    shape = np.array(grid.shape) + 1
    strides, quads = np.array([shape[1] * shape[2], shape[2], 1]), []
    for axis in range(3):
        u, v = strides[(axis + 1) % 3], strides[(axis + 2) % 3]
        change = np.diff(grid.view(np.int8), axis=axis, prepend=np.int8(0), append=np.int8(0))
        for sign, around in ((-1, [0, u, u + v, v]), (1, [0, v, u + v, u])):
            quads.append((np.argwhere(change == sign) @ strides)[:, None] + around)
    corners, used = np.concatenate(quads), np.zeros(shape, bool)
    used.ravel()[corners] = True
    points = np.column_stack([along[index] for along, index in zip(planes, np.nonzero(used))])
    numbers = used.cumsum(dtype=np.int32) - 1
    return points, numbers[corners][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _tiled_boxes(specimen: Specimen) -> tuple[np.ndarray, list[np.ndarray]]:
    """Which boxes are solid, and the planes between them along each axis. Equal layers are one."""
    cell, planes = to_xyz(specimen.design.solid), []
    for axis, size in enumerate(cell.shape):
        starts = np.r_[0, 1 + np.flatnonzero(_in_layers(np.diff(cell, axis=axis), axis))]
        cell = cell.take(starts, axis)
        planes.append((starts, size))
    tiles = [count if layers > 1 else 1 for count, layers in zip(specimen.tiles, cell.shape)]
    _require_room(specimen, cell, math.prod(tiles))

    grid = np.tile(cell, tiles)
    coordinates = [
        np.r_[(size * np.arange(count)[:, None] + starts).ravel(), size * whole].astype(float)
        for (starts, size), count, whole in zip(planes, tiles, specimen.tiles)
    ]
    web = max(WEB, 1e-6 * specimen.extent.max())  # single precision has to tell its sides apart
    contacts = _contacts(grid)
    for axis, along in enumerate(coordinates):
        layers = np.flatnonzero(_in_layers(contacts, axis)[: grid.shape[axis] - 1])
        joins = grid.take(layers, axis) | grid.take(layers + 1, axis)
        grid = np.insert(grid, layers + 1, joins, axis) if len(layers) else grid
        along[layers + 1] += web / 2
        coordinates[axis] = np.insert(along, layers + 1, along[layers + 1] - web)
    return grid, coordinates


def _require_room(specimen: Specimen, cell: np.ndarray, copies: int) -> None:
    if cell.ndim == 2:
        triangles = 4 * int(np.diff(np.diff(np.pad(cell, 1), axis=0), axis=1).sum())
    else:
        triangles = 2 * sum(int(np.diff(np.pad(cell, 1), axis=axis).sum()) for axis in range(3))
    contacts = _contacts(np.pad(cell, (0, 1), "wrap"))
    growth = math.prod(1 + _in_layers(contacts, axis).mean() for axis in range(cell.ndim))
    specimen.require_triangles(copies * max(triangles * growth ** (2 / 3), cell.size * growth / 10))


def _in_layers(mask: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(mask.any(axis=tuple(other for other in range(mask.ndim) if other != axis)))


def _contacts(grid: np.ndarray) -> np.ndarray:
    """The nodes at which the solid, or the void, touches itself only diagonally."""
    grid = np.pad(grid, [(0, int(size == 1)) for size in grid.shape])  # a lone layer has no nodes inside it
    corners = list(product((0, 1), repeat=grid.ndim))
    at = {
        corner: grid[tuple(slice(i, size - 1 + i) for i, size in zip(corner, grid.shape))]
        for corner in corners
    }
    found = np.zeros_like(at[corners[0]])
    for axes in combinations(range(grid.ndim), 2):
        for corner in (each for each in corners if not each[axes[0]] and not each[axes[1]]):
            a, b, c, d = (
                at[tuple(step + (axis in moved) for axis, step in enumerate(corner))]
                for moved in ((), axes[:1], axes[1:], axes)
            )
            found |= (a == d) & (b == c) & (a != b)
    if grid.ndim == 3:
        count = sum(layer.view(np.int8) for layer in at.values())
        for near, far in zip(corners[:4], corners[::-1]):
            found |= (at[near] == at[far]) & np.where(at[near], count == 2, count == 6)
    return found

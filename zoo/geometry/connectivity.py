"""Pieces of a periodic 2D or 3D cell, joined through faces and across its seams."""

from collections import defaultdict
from itertools import combinations
from math import gcd

import numpy as np
from scipy import ndimage


def connected(cell: np.ndarray) -> bool:
    """Whether the tiled solid is one body, unbounded in every direction."""
    _, spans = _spanning_labels(cell)
    return len(spans) > 1 and bool(spans[1:].all())


def backbone(cell: np.ndarray) -> np.ndarray:
    """The piece that is one unbounded body when tiled; empty when there is none."""
    labels, spans = _spanning_labels(cell)
    return spans[labels]


def grounded(cell: np.ndarray) -> np.ndarray:
    """The pieces of a 2D cell that reach its bottom edge, when only its sides are periodic."""
    footing = np.ones((1, cell.shape[1]), bool)
    labels, count = ndimage.label(np.concatenate([cell, footing]))
    seams = seams_of(labels, axes=[1])
    keep = np.zeros(count + 1, bool)
    keep[list(walk(labels[-1, 0], seams, cell.ndim)[0])] = True
    return keep[labels[:-1]]


Shift = tuple[int, ...]
Seams = dict[int, list[tuple[int, Shift]]]


def _spanning_labels(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels of the untiled image, and which of them belong to the first piece that spans the tiling."""
    labels, count = ndimage.label(cell)
    seams = seams_of(labels, axes=list(range(cell.ndim)))
    spans = np.zeros(count + 1, bool)
    waiting = set(seams)
    while waiting:
        piece, loops = walk(min(waiting), seams, cell.ndim)
        if _reach_every_tile(loops, cell.ndim):
            spans[list(piece)] = True
            break
        waiting -= piece
    return labels, spans


def seams_of(labels: np.ndarray, axes: list[int]) -> Seams:
    """For each label, the labels that it touches across a seam, and the tile that they lie in."""
    seams: Seams = defaultdict(list)
    for axis in axes:
        last, first = labels.take(-1, axis), labels.take(0, axis)
        touching = (last > 0) & (first > 0)
        for a, b in set(zip(last[touching].tolist(), first[touching].tolist())):
            for here, there, sign in ((a, b, 1), (b, a, -1)):
                seams[here].append((there, tuple(sign * (i == axis) for i in range(labels.ndim))))
    return seams


def walk(start: int, seams: Seams, dim: int) -> tuple[set[int], set[Shift]]:
    """The labels joined to `start`, and the tile shifts of the closed loops through them."""
    tile = {start: (0,) * dim}
    loops, stack = set(), [start]
    while stack:
        here = stack.pop()
        for there, shift in seams[here]:
            reached = tuple(a + b for a, b in zip(tile[here], shift))
            if there in tile:
                loops.add(tuple(a - b for a, b in zip(reached, tile[there])))
            else:
                tile[there] = reached
                stack.append(there)
    return set(tile), loops


def _reach_every_tile(loops: set[Shift], dim: int) -> bool:
    """Integer vectors generate the whole lattice when their determinants have no common factor."""
    distinct = [loop for loop in loops if loop > (0,) * dim]
    return gcd(*(round(np.linalg.det(basis)) for basis in combinations(distinct, dim))) == 1

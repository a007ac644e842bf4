"""Necks of a periodic 2D cell.

A neck is two void pixels, with a gap g between their squares, that no 4-connected void path joins while
staying within 1.5 g + 2 of the first. A strip of w pixels measures w, and a corner contact 0.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from topozoo.geometry.compiled import inlined, kernel


class Necks(NamedTuple):
    """Narrowest first. The ends are void (row, col) pixels; `far` may lie in a neighbouring tile."""

    near: np.ndarray
    far: np.ndarray
    gap: np.ndarray


def min_width(cell: np.ndarray) -> float:
    """The narrowest neck in pixels: 0 for an empty cell, and infinite where there is no neck."""
    if not cell.any():
        return 0.0
    searched, limit = 0.0, 8.0
    while searched < max(cell.shape):
        if len(gap := necks(cell, limit, at_least=searched, first_only=True).gap):
            return float(gap[0])
        searched, limit = limit, 2 * limit
    return np.inf


def is_thick(cell: np.ndarray, width: float) -> bool:
    """Whether `min_width(cell) >= width`, for a cell with some solid, without finding by how much."""
    return not len(necks(cell, width, first_only=True).gap)


def necks(
    cell: np.ndarray, below: float, at_least: float = 0.0, spacing: int = 0, first_only: bool = False
) -> Necks:
    """The necks narrower than `below`; of those whose near ends are within `spacing`, only the narrowest."""
    margin = int(2.5 * below) + 6
    solid = np.pad(cell.astype(bool, copy=False), margin, "wrap")
    offsets, gaps = _offsets(below, at_least)
    found = _find_necks(solid, margin, offsets, gaps, spacing, first_only)
    near = found[:, :2] - margin
    return Necks(near, near + offsets[found[:, 2]], gaps[found[:, 2]])


@lru_cache(maxsize=64)
def _offsets(below: float, at_least: float) -> tuple[np.ndarray, np.ndarray]:
    reach = int(below) + 1
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    gaps = np.hypot(*np.maximum(abs(offsets) - 1, 0).T)
    keep = np.flatnonzero((gaps >= at_least) & (gaps < below) & (abs(offsets).sum(1) > 1))
    keep = keep[gaps[keep].argsort(kind="stable")]
    return offsets[keep], gaps[keep]


@kernel
def _find_necks(
    solid: np.ndarray, margin: int, offsets: np.ndarray, gaps: np.ndarray, spacing: int, first_only: bool
) -> np.ndarray:
    """Rows of (row, col, index of the offset to the pixel whose path is restricted)."""
    # The near end has solid on both sides that face the far end, so list such pixels by direction.
    facing = [[(0, 0) for _ in range(0)] for _ in range(9)]
    for r in range(margin, solid.shape[0] - margin):
        for c in range(margin, solid.shape[1] - margin):
            if not solid[r, c] and (solid[r - 1, c] | solid[r + 1, c] | solid[r, c - 1] | solid[r, c + 1]):
                for down in range(-1, 2):
                    for right in range(-1, 2):
                        if (down == 0 or solid[r + down, c]) and (right == 0 or solid[r, c + right]):
                            facing[3 * down + right + 4].append((r, c))

    visited = np.zeros((2 * margin + 1, 2 * margin + 1), np.int64)
    stack = np.empty((visited.size, 2), np.int64)
    found = [(0, 0, 0) for _ in range(0)]
    covered = np.zeros_like(solid)
    search = 0
    for k in range(len(gaps)):
        dr, dc = offsets[k, 0], offsets[k, 1]
        down, right = np.sign(dr), np.sign(dc)
        back_r, back_c = (down, 0) if abs(dr) > abs(dc) else (0, right)
        # If the far end can step closer through void and its disk stays inside this one, that pair decides.
        closer = np.hypot(max(abs(dr - back_r) - 1, 0), max(abs(dc - back_c) - 1, 0))
        nested = 1.5 * (gaps[k] - closer) >= 1
        for r, c in facing[3 * down + right + 4]:
            if (
                solid[r + dr, c + dc]
                or covered[r, c]
                or (nested and not solid[r + dr - back_r, c + dc - back_c])
            ):
                continue
            search += 1
            if not _joined(solid, r + dr, c + dc, -dr, -dc, 1.5 * gaps[k] + 2, visited, search, stack):
                found.append((r, c, k))
                covered[r - spacing : r + spacing + 1, c - spacing : c + spacing + 1] = True
                if first_only:
                    break
        if first_only and len(found):
            break

    rows = np.empty((len(found), 3), np.int64)
    for i in range(len(found)):
        rows[i, 0], rows[i, 1], rows[i, 2] = found[i]
    return rows


@inlined
def _joined(
    solid: np.ndarray,
    row: int,
    col: int,
    goal_r: int,
    goal_c: int,
    radius: float,
    visited: np.ndarray,
    search: int,
    stack: np.ndarray,
) -> bool:
    """Depth-first search through void around (row, col), trying the steps towards the goal first."""
    centre = len(visited) // 2
    stack[0, 0], stack[0, 1], size = 0, 0, 1
    while size:
        size -= 1
        r, c = stack[size, 0], stack[size, 1]
        if r == goal_r and c == goal_c:
            return True
        down, right = 1 if goal_r > r else -1, 1 if goal_c > c else -1
        if abs(goal_r - r) > abs(goal_c - c):
            steps = ((r - down, c), (r, c - right), (r, c + right), (r + down, c))
        else:
            steps = ((r, c - right), (r - down, c), (r + down, c), (r, c + right))
        for i, j in steps:
            if i * i + j * j <= radius**2 and not solid[row + i, col + j]:  # noqa: SIM102
                if visited[centre + i, centre + j] != search:
                    visited[centre + i, centre + j] = search
                    stack[size, 0], stack[size, 1] = i, j
                    size += 1
    return False

"""Making a 0/1 layout into a part that holds together."""

from itertools import combinations

import numpy as np
from scipy import ndimage

from topozoo.evaluators.structures import to_nodes
from topozoo.models.brief import Brief


def repaired(brief: Brief, level: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """With no hinges or idle islands, and all kept solid held still. It adds where `level` is high."""
    structure, cells = brief.structure, _without_hinges(brief, level, cells)
    labels = ndimage.label(cells)[0]
    for label in np.unique(labels[brief.kept]):
        if structure.free_motion(to_nodes(labels == label)):
            tied = brief.mirrored(_tied_down(brief, level, cells, labels == label))
            cells = _without_hinges(brief, level, tied)
    cells = structure.supported(cells)
    if structure.weight is None and not structure.background:
        labels = ndimage.label(cells)[0]
        cells = np.isin(labels, np.unique(labels[brief.kept]))
    return brief.mirrored(cells)


def _without_hinges(brief: Brief, level: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Where two elements share only an edge, fill the likelier of the two gaps between them."""
    level, count = np.where(brief.structure.space, level, -np.inf), -1
    while count < (count := cells.sum()):
        for plane in combinations(range(cells.ndim), 2):
            for turn in (1, -1):
                solid, rank = (np.moveaxis(grid, plane, (0, 1))[::turn] for grid in (cells, level))
                hinged = solid[1:, 1:] & solid[:-1, :-1] & ~solid[1:, :-1] & ~solid[:-1, 1:]
                solid[1:, :-1] |= hinged & (rank[1:, :-1] > rank[:-1, 1:])
                solid[:-1, 1:] |= hinged & (rank[1:, :-1] < rank[:-1, 1:])
        cells = brief.mirrored(cells)
    return cells


def _tied_down(brief: Brief, level: np.ndarray, cells: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Join a body to one support after another, by short ways on high ground, until it cannot move."""
    from skimage.graph import MCP

    structure, cells, start = brief.structure, cells.copy(), np.argwhere(body)[:1]
    depth = (level.max() - level) / np.ptp(level)
    search = MCP(np.where(structure.space, np.where(cells, 1e-3, 0.1 + depth), np.inf), fully_connected=False)
    costs = search.find_costs(start)[0]
    while True:
        labels = ndimage.label(cells)[0]
        body = labels == labels[tuple(start[0])]
        ends = np.where(structure.footing & ~body, costs, np.inf)
        if not structure.free_motion(to_nodes(body)) or np.isinf(ends.min()):
            return cells
        cells[tuple(np.transpose(search.traceback(np.unravel_index(ends.argmin(), ends.shape))))] = True

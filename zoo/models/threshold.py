"""From a field to a 0/1 design that can be made: its highest elements, joined through their faces."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from topozoo.errors import ConvergenceError, InputError
from topozoo.models.brief import Brief


class Design(NamedTuple):
    cells: np.ndarray
    cuts: np.ndarray  # for each zone, the field's value on the design's surface


class Threshold:
    def __init__(self, brief: Brief, level: np.ndarray) -> None:
        self.brief, self.solves = brief, 0
        order = brief.unfold(np.arange(level.size).reshape(level.shape)) / level.size
        self.level = level + order * (1e-10 * np.ptp(level) or 1)  # only mirror images are tied
        zones = range(1, len(brief.volumes) + 1)
        self.ranked = [
            np.r_[-np.sort(-self.level[brief.free & (brief.zones == zone)]), -np.inf] for zone in zones
        ]

    def fullest(self, volumes: np.ndarray) -> Design:
        """As near to each zone's volume fraction as it can be without passing it."""
        brief = self.brief
        allowed = np.floor(volumes * brief.sizes + 1e-6).astype(int)
        asked, best, spare = allowed - brief.count(brief.kept), None, math.inf
        for attempt in range(40):  # repairs add and remove elements, so ask again for fewer or more
            design = self._highest(asked)
            left = allowed - brief.count(design.cells)
            if left.min() >= 0 and left.sum() < spare:
                best, spare = design, left.sum()
            if best and (spare < 2 ** len(brief.mirrors) * len(left) or attempt > 6):
                return best._replace(cells=self._topped_up(best.cells, allowed))
            asked += left - (attempt > 3) * (left < 0) * attempt
        raise InputError(
            "the volume is too small to join every load to a support; raise it or the resolution"
        )

    def lightest(self, volume: float, limit: float) -> Design:
        """The least volume whose deflection is within the limit, by a search that starts at `volume`."""
        brief, best = self.brief, None
        most = brief.structure.space.sum() / brief.sizes.sum()
        low, high, step = 0.0, math.inf, 0.01
        while high > low + max(0.002 * low, 1 / brief.sizes.sum()):
            try:
                design = self.fullest(np.array([volume]))
                self.solves += 1
                stiff_enough = brief.structure.analyse(design.cells).deflection.max() <= limit * (1 - 1e-4)
            except (InputError, ConvergenceError):  # too little to reach the supports
                stiff_enough = False
            if stiff_enough:
                best, high = design, volume
            elif volume >= most:
                break
            else:
                low = volume
            volume = (
                min(low * (1 + step), most)
                if best is None
                else (low + high) / 2
                if low
                else high / (1 + step)
            )
            step *= 2
        if best is None:
            raise InputError("no layout that was found keeps within the limit; relax it or enlarge the space")
        return best

    def _highest(self, counts: np.ndarray) -> Design:
        brief = self.brief
        cuts = np.array(
            [ranked[np.clip(count, 0, len(ranked) - 1)] for ranked, count in zip(self.ranked, counts)]
        )
        cells = self._without_hinges(
            brief.kept | brief.free & (self.level > np.r_[np.inf, cuts][brief.zones])
        )
        joined = brief.structure.supported(cells)
        if (stray := brief.kept & ~joined).any():
            cells = self._without_hinges(brief.mirrored(cells | self._paths(cells, stray)))
            joined = brief.structure.supported(cells)
        if brief.structure.weight is None and not brief.structure.background:  # a body with no load is idle
            labels = ndimage.label(joined)[0]
            joined = np.isin(labels, np.unique(labels[brief.kept]))
        return Design(brief.mirrored(joined), cuts)

    def _without_hinges(self, cells: np.ndarray) -> np.ndarray:
        """Where two elements share only an edge, fill the likelier of the two gaps between them."""
        level, count = np.where(self.brief.structure.space, self.level, -np.inf), -1
        while count < (count := cells.sum()):
            for plane in combinations(range(cells.ndim), 2):
                for turn in (1, -1):
                    solid, rank = (np.moveaxis(grid, plane, (0, 1))[::turn] for grid in (cells, level))
                    hinged = solid[1:, 1:] & solid[:-1, :-1] & ~solid[1:, :-1] & ~solid[:-1, 1:]
                    solid[1:, :-1] |= hinged & (rank[1:, :-1] > rank[:-1, 1:])
                    solid[:-1, 1:] |= hinged & (rank[1:, :-1] < rank[:-1, 1:])
            cells = self.brief.mirrored(cells)
        return cells

    def _paths(self, cells: np.ndarray, stray: np.ndarray) -> np.ndarray:
        """The shortest way through high ground from each stray body to a support."""
        from skimage.graph import MCP

        structure, paths = self.brief.structure, np.zeros_like(cells)
        depth = (self.level.max() - self.level) / np.ptp(self.level)
        search = MCP(
            np.where(structure.space, np.where(cells, 1e-3, 0.1 + depth), np.inf), fully_connected=False
        )
        search.find_costs(np.argwhere(structure.footing))
        firsts = np.unique(ndimage.label(cells)[0][stray], return_index=True)[1]
        for start in np.argwhere(stray)[firsts]:
            paths[tuple(np.transpose(search.traceback(start)))] = True
        return paths

    def _topped_up(self, cells: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Spend what repairs left over on the highest elements along the surface."""
        brief = self.brief
        while (left := allowed - brief.count(cells)).any():
            shore, grown = ndimage.binary_dilation(cells) & ~cells & brief.free, cells.copy()
            for zone, count in enumerate(left, 1):
                candidates = shore & (brief.zones == zone)
                cut = np.r_[-np.sort(-self.level[candidates]), -np.inf][min(count, candidates.sum())]
                grown |= candidates & (self.level > cut)
            if grown.sum() == cells.sum():
                break
            cells = grown
        return cells

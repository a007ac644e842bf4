"""From a field to a 0/1 design that can be made: its highest elements, joined through their faces."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from topozoo.errors import ConvergenceError, InputError
from topozoo.evaluators.structures import Response
from topozoo.models.brief import Brief
from topozoo.models.members import Members
from topozoo.models.repairs import repaired

# A member thinner than an element stays grey, and a plain cut may break it. So cuts are also tried that spare
# the skeleton of the design with this many times the volume.
SPINES = 1.0, 1.1
MARGIN = 0.999  # of a limit, for the solver's error


class Design(NamedTuple):
    cells: np.ndarray
    cuts: np.ndarray  # for each zone, the field's value on the design's surface
    spine: np.ndarray  # what was spared


class Threshold:
    def __init__(self, brief: Brief, level: np.ndarray, members: Members | None) -> None:
        self.brief, self.members, self.unopened, self.solves = brief, members, level, 0
        level = members.opened(level) + 1e-4 * level if members else level
        order = brief.unfold(np.arange(level.size).reshape(level.shape)) / level.size
        self.level = level + order * (1e-10 * np.ptp(level) or 1)  # only mirror images are tied
        zones = range(1, len(brief.volumes) + 1)
        self.ranked = [_descending(self.level[brief.free & (brief.zones == zone)]) for zone in zones]

    def stiffest(self, volumes: np.ndarray, grey: float = 0) -> Design:
        """The best of a few cuts at these volumes, or the first that is as stiff as the `grey` design."""
        best, least = None, (True, math.inf)
        for spine in self._spines(volumes):
            with suppress(ConvergenceError):
                design = self._fullest(volumes, spine)
                if (
                    design
                    and (fault := (self._has_neck(design), self._analyse(design).compliance.sum())) < least
                ):
                    best, least = design, fault
            if not self.members and least[1] < 1.005 * grey:
                break
        if best is None:
            raise InputError(
                "the volume is too small to join every load to its supports; raise it or the resolution"
            )
        return best

    def lightest(self, volume: float, limit: float) -> Design:
        """The least volume whose deflection is within the limit, by a search that starts at `volume`."""
        brief, best, spine = self.brief, None, np.zeros_like(self.brief.kept)
        with suppress(InputError):
            spine = self.stiffest(np.array([volume])).spine
        most = brief.structure.space.sum() / brief.sizes.sum()
        low, high, step = 0.0, math.inf, 0.01
        while high > low + max(0.002 * low, 1 / brief.sizes.sum()):
            design = self._fullest(np.array([volume]), spine)
            if design and not self._has_neck(design) and self._deflection(design) <= limit * MARGIN:
                best, high = design, volume
            elif volume >= most:
                break
            else:
                low = volume
            outwards = high / (1 + step) if best else min(low * (1 + step), most)
            volume = (low + high) / 2 if best and low else outwards
            step *= 2
        if best is None:
            raise InputError("no layout that was found keeps within the limit; relax it or enlarge the space")
        return best

    def _analyse(self, design: Design) -> Response:
        self.solves += 1
        return self.brief.structure.analyse(design.cells)

    def _has_neck(self, design: Design) -> bool:
        return bool(self.members and self.members.has_neck(design.cells))

    def _deflection(self, design: Design) -> float:
        try:
            return self._analyse(design).deflection.max()
        except ConvergenceError:  # a mechanism
            return math.inf

    def _spines(self, volumes: np.ndarray) -> Iterator[np.ndarray]:
        brief = self.brief
        yield np.zeros_like(brief.kept)
        from skimage.morphology import skeletonize  # slow to import, and often not needed

        ranked = _descending(self.unopened[brief.free])
        for share in SPINES:
            cut = ranked[np.clip(int(share * volumes @ brief.sizes) - brief.kept.sum(), 0, len(ranked) - 1)]
            spine = brief.unfold(skeletonize(brief.kept | brief.free & (self.unopened > cut)))
            yield self.members.thickened(spine & brief.free) if self.members else spine

    def _fullest(self, volumes: np.ndarray, spine: np.ndarray) -> Design | None:
        """As near to each zone's volume fraction as it can be without passing it."""
        brief = self.brief
        allowed = np.floor(volumes * brief.sizes + 1e-6).astype(int)
        asked, best, spare = allowed - brief.count(brief.kept), None, math.inf
        for attempt in range(30):  # repairs add and remove elements, so ask again for fewer or more
            cuts = self._cuts(asked)
            cells = repaired(brief, self.level, self._above(cuts) | spine)
            left = allowed - brief.count(cells)
            if left.min() >= 0 and left.sum() < spare:
                best, spare = Design(cells, cuts, spine), left.sum()
            if best and (spare < 2 ** len(brief.mirrors) * len(left) or attempt > 6):
                return best._replace(cells=self._topped_up(best.cells, allowed))
            asked += left - (attempt > 3) * (left < 0) * attempt
        return None

    def _cuts(self, counts: np.ndarray) -> np.ndarray:
        return np.array(
            [ranked[np.clip(count, 0, len(ranked) - 1)] for ranked, count in zip(self.ranked, counts)]
        )

    def _above(self, cuts: np.ndarray) -> np.ndarray:
        return self.brief.kept | self.brief.free & (self.level > np.r_[np.inf, cuts][self.brief.zones])

    def _topped_up(self, cells: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Spend what repairs left over on the highest elements along the surface."""
        brief = self.brief
        while (left := allowed - brief.count(cells)).any():
            shore, grown = ndimage.binary_dilation(cells) & ~cells & brief.free, cells.copy()
            for zone, count in enumerate(left, 1):
                candidates = shore & (brief.zones == zone)
                cut = _descending(self.level[candidates])[min(count, candidates.sum())]
                grown |= candidates & (self.level > cut)
            if grown.sum() == cells.sum():
                break
            cells = grown
        return cells


def _descending(values: np.ndarray) -> np.ndarray:
    """Entry n is the cut that the n highest are above."""
    return np.r_[np.sort(values)[::-1], -np.inf]

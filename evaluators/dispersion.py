"""Band diagrams and complete band gaps of in-plane waves in 2D cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy  # which loads `optimize` only when it is used
from scipy.ndimage import maximum_filter

from topozoo.errors import InputError
from topozoo.evaluators.batch import Array
from topozoo.evaluators.fem.bloch import BlochModel
from topozoo.evaluators.materials import Materials, Plane
from topozoo.evaluators.waves import Medium
from topozoo.geometry.morphology import without_islands

POINTS = {"Γ": (0, 0), "X": (1, 0), "M": (1, 1), "Y": (0, 1)}
PATH, STEPS = "ΓXMΓYM", 16
ZONE_STEPS = 8  # from the centre of the zone to its face, before each extreme is refined
NARROWEST = 0.005  # of its centre: a narrower gap cannot be told from two bands that touch
MAX_BANDS, MAX_PIXELS = 40, 512**2

Spectrum = Callable[[float, float], np.ndarray]


@dataclass(frozen=True)
class Bands:
    """Frequencies are in Hz, if the rest is in SI units."""

    wavevectors: np.ndarray  # (point, 2): (kx, ky) in units of pi over the cell's width and height
    labels: dict[int, str]  # the names of the default path's corners, by point
    frequencies: Array  # (..., point, band)
    gaps: Array  # (..., gap, 2): lower and upper edges, lowest first; NaN fills up a batch


def bands(
    cells: Array,
    materials: Materials,
    *,
    size: float,
    count: int = 10,
    plane: Plane = "stress",
    wavevectors: Any = None,
) -> Bands:
    """The lowest bands along a path, and the complete gaps between them over the whole zone.

    Pieces that float, or hang by a corner, carry no waves and are left out.

    Args:
        cells: an array or tensor (..., row, col).
        materials: as for `homogenise`, each with a density.
        size: the width of a cell, in metres.
        count: how many bands.
        plane: "stress" for a thin plate, or "strain" for long rods or holes.
        wavevectors: (point, 2), in place of the path Γ-X-M-Γ-Y-M.
    """
    medium = Medium(cells, materials, size, plane, MAX_PIXELS)
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_BANDS:
        raise InputError(f"the number of bands must be a whole number from 1 to {MAX_BANDS}, not {count!r}")
    labels = {k * STEPS: name for k, name in enumerate(PATH)} if wavevectors is None else {}
    path = _default_path() if wavevectors is None else np.atleast_2d(np.asarray(wavevectors, dtype=float))
    if path.shape[1:] != (2,) or not np.isfinite(path).all():
        raise InputError("wavevectors must be pairs (kx, ky) of finite numbers")

    def solve(cell: np.ndarray) -> tuple[np.ndarray, list[tuple[float, float]]]:
        solid = without_islands(medium.phases.solid(cell))
        if 2 * solid.sum() < count:
            raise InputError(
                f"too few pixels for {count} bands"
                if solid.any()
                else "no solid path crosses the cell, so it carries no waves"
            )
        model = BlochModel(medium.body(cell, [False, False], solid), count)

        @cache
        def spectrum(kx: float, ky: float) -> np.ndarray:
            return medium.hertz * np.sqrt(model.eigenvalues(np.array([kx, ky])))

        mirrored = any(np.array_equal(cell, np.flip(cell, axis)) for axis in (0, 1))
        return np.array([spectrum(*point) for point in path]), _gaps(spectrum, mirrored)

    solved = medium.map(solve, memory=32)
    most = max((len(gaps) for _, gaps in solved), default=0)
    padded = [gaps + [(math.nan, math.nan)] * (most - len(gaps)) for _, gaps in solved]
    frequencies = medium.batch.wrap([diagram for diagram, _ in solved], (len(path), count))
    return Bands(path, labels, frequencies, medium.batch.wrap(padded, (most, 2)))


def _default_path() -> np.ndarray:
    corners, places = (
        np.array([POINTS[name] for name in PATH]),
        np.arange(STEPS * (len(PATH) - 1) + 1) / STEPS,
    )
    return np.stack([np.interp(places, range(len(PATH)), axis) for axis in corners.T], axis=1)


def _gaps(spectrum: Spectrum, mirrored: bool) -> list[tuple[float, float]]:
    """Waves at k and -k are alike, so half the zone will do; with a mirror, a quarter."""
    kx, ky = np.arange(ZONE_STEPS + 1), np.arange(0 if mirrored else -ZONE_STEPS, ZONE_STEPS + 1)
    grid = np.stack(np.meshgrid(kx, ky), axis=-1) / ZONE_STEPS
    samples = np.array([[spectrum(*point) for point in row] for row in grid])

    def extreme(band: int, sign: int) -> float:
        """The band's top (1) or bottom (-1), climbing from the best few peaks among the samples."""
        heights = sign * samples[..., band]
        peaks = heights == maximum_filter(heights, size=3)
        climbs = [
            scipy.optimize.minimize(
                lambda point: -sign * spectrum(*point)[band],
                start,
                method="Nelder-Mead",
                options={
                    "initial_simplex": start + np.eye(3, 2, -1) / (2 * ZONE_STEPS),
                    "xatol": 2e-3,
                    "fatol": math.inf,
                },
            )
            for start in grid[peaks][np.argsort(-heights[peaks])[:3]]
        ]
        return -sign * min(climb.fun for climb in climbs)

    def is_open(lower: float, upper: float) -> bool:
        return upper - lower > NARROWEST * (upper + lower) / 2

    tops, bottoms = samples.max(axis=(0, 1)), samples.min(axis=(0, 1))
    likely = [band for band in range(len(tops) - 1) if is_open(tops[band], bottoms[band + 1])]
    return [gap for gap in ((extreme(band, 1), extreme(band + 1, -1)) for band in likely) if is_open(*gap)]

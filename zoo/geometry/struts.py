"""Body-centred cubic lattices with curved struts.

In one octant of the cell, scaled to [0, 1]^3, the strut runs from the cell's corner to its centre along
x = y = t and a cubic z(t) with end slopes `tz0` and `tz1`. (1, 1) is the straight lattice.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from topozoo.errors import InputError
from topozoo.geometry.compiled import kernel

RESOLUTION = 100
MAX_RESOLUTION = 320
SEGMENTS = 512  # of the centre line, which then strays from the cubic by under a thousandth of a voxel
TIE = 1e-10  # squared distances this close differ only by rounding


class Lattice(NamedTuple):
    voxels: np.ndarray  # bool (z, row, col)
    diameter: float  # of the struts, as a share of the cell's edge


def curved_bcc(tz0: float, tz1: float, volume: float, resolution: int = RESOLUTION) -> Lattice:
    """The voxels within one radius of the struts, at the radius that comes nearest the `volume` fraction."""
    if not (math.isfinite(tz0 + tz1) and 0 < volume < 1):
        raise InputError(f"a lattice has finite slopes and a volume within 0 to 1, not {tz0, tz1, volume}")
    require_resolution(resolution)
    squared = _squared_distances(min(tz0, tz1), max(tz0, tz1), resolution // 2)
    limit = _nearest_level(squared, volume)
    voxels = squared <= limit
    if tz0 > tz1:  # built from its twin, so that the two match voxel for voxel
        voxels = np.flip(voxels)
    return Lattice(np.pad(voxels, (0, resolution // 2), mode="symmetric"), math.sqrt(limit))


def require_resolution(resolution: int) -> None:
    if resolution % 2 or not 4 <= resolution <= MAX_RESOLUTION:
        raise InputError(f"the resolution is even and from 4 to {MAX_RESOLUTION}, not {resolution}")


def height(tz0: float, tz1: float, t: np.ndarray) -> np.ndarray:
    """z along the strut, folded back where it overshoots the octant."""
    z = 3 * t**2 - 2 * t**3 + tz0 * t * (1 - t) ** 2 - tz1 * t**2 * (1 - t)
    return 1 - abs(1 - abs(z))


def overhang(tz0: Any, tz1: Any) -> np.ndarray:
    """The strut's largest angle from the build direction z, in degrees: 54.7 if straight, 90 where level."""
    a, b = 3 * (tz0 + tz1 - 2), 6 - 4 * tz0 - 2 * tz1  # the slope is a t^2 + b t + tz0
    turn = np.clip(-b / np.where(a == 0, 1, 2 * a), 0, 1)
    least = np.minimum(np.minimum(tz0, tz1), (a * turn + b) * turn + tz0)
    return np.degrees(np.arctan2(math.sqrt(2), np.maximum(least, 0)))


def _squared_distances(tz0: float, tz1: float, size: int) -> np.ndarray:
    """From each voxel's centre in the octant. The strut lies in the plane x = y, so the search is 2D."""
    t = np.linspace(0, 1, SEGMENTS + 1)
    index = np.arange(size)
    along = np.arange(1, 2 * size) / (size * math.sqrt(2))
    within = _to_polyline(along, (index + 0.5) / size, math.sqrt(2) * t, height(tz0, tz1, t))
    return within[:, index[:, None] + index] + ((index[:, None] - index) / size) ** 2 / 2


@kernel
def _to_polyline(us: np.ndarray, zs: np.ndarray, line_u: np.ndarray, line_z: np.ndarray) -> np.ndarray:
    squared = np.full((len(zs), len(us)), np.inf)
    for k in range(len(line_u) - 1):
        du, dz = line_u[k + 1] - line_u[k], line_z[k + 1] - line_z[k]
        inverse = 1 / (du * du + dz * dz)
        for i in range(len(zs)):
            for j in range(len(us)):
                u, z = us[j] - line_u[k], zs[i] - line_z[k]
                share = min(max((u * du + z * dz) * inverse, 0.0), 1.0)
                squared[i, j] = min(squared[i, j], (u - share * du) ** 2 + (z - share * dz) ** 2)
    return squared


def _nearest_level(values: np.ndarray, share: float) -> float:
    """The level that has nearest this share of the values at or below it, and splits no tie."""
    ordered = np.sort(values, axis=None)
    counts = np.flatnonzero(np.diff(ordered, append=np.inf) > TIE) + 1
    return float(ordered[counts[abs(counts - share * values.size).argmin()] - 1])

"""What decides whether a 0/1 grid can be printed. A 2D grid is extruded along z, and z is up."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from topozoo.geometry import widths
from topozoo.geometry.connectivity import connected, seams_of, walk

CELL_MM = 10.0  # a cell's edge, where nothing gives one
STEEPEST = 45  # degrees from the vertical that a surface may lean without support
BLUR = 1.5  # voxels: enough to hide the steps of a voxel surface
LEVEL = 0.35  # a distance field that is flatter than this is midway between two nearly parallel surfaces
MARGIN = 6  # voxels that the blur reaches


@dataclass(frozen=True)
class PrintCheck:
    wall: float  # the thinnest, in mm; infinite if there is none
    gap: float
    overhang: float  # the share of the surface that needs support
    pores: int  # closed ones
    bodies: int
    volume: float | None  # mm^3; unknown for a 2D grid with no thickness
    density: float | None  # kg/m^3

    @property
    def mass(self) -> float | None:
        """In grams."""
        return self.volume * self.density * 1e-6 if self.volume and self.density else None

    def rows(self) -> dict[str, str]:
        wall, gap = (f"{width:.3g} mm" if width < math.inf else "none" for width in (self.wall, self.gap))
        rows = {
            "Thinnest wall": wall,
            "Narrowest gap": gap,
            f"Overhang past {STEEPEST} degrees": f"{self.overhang:.0%} of the surface",
            "Closed pores": f"{self.pores}{', which would trap powder or resin' if self.pores else ''}",
            "Separate bodies": str(self.bodies),
        }
        if self.volume is not None:
            rows["Volume"] = f"{self.volume:,.{0 if self.volume > 1e3 else 3}f} mm3"
            rows["Mass"] = (
                f"{self.mass:,.{0 if self.mass > 1e3 else 4}f} g" if self.mass else "needs a density"
            )
        return rows


def check_printing(
    solid: np.ndarray,
    spacing: float,
    *,
    periodic: bool,
    density: float | None = None,
    thickness: float | None = None,
) -> PrintCheck:
    """Check one part, or one cell of an endless tiling.

    Args:
        solid: Booleans, [row, col] or [z, row, col].
        spacing: A voxel's edge in mm.
        periodic: Whether the grid is a cell. Its counts and its mass are then those of one cell.
        density: In kg/m^3.
        thickness: Of a 2D grid, in mm.
    """
    flat = solid.ndim == 2
    depth = thickness if flat else spacing
    wall, gap = _narrowest(solid, periodic)
    if periodic and flat and (neck := widths.min_width(solid)) < math.inf:
        wall = neck  # it is exact, and it is what steering holds a cell's walls to
    return PrintCheck(
        wall * spacing,
        gap * spacing,
        0.0 if flat else _overhang(solid, periodic),
        count_pores(solid, periodic),
        count_bodies(solid, periodic),
        depth and int(solid.sum()) * spacing**2 * depth,
        density,
    )


def _narrowest(solid: np.ndarray, periodic: bool) -> tuple[float, float]:
    """Wall and gap in voxels. The middle of either is where the signed distance to the surface levels out."""
    if solid.all() and periodic:
        return math.inf, math.inf
    margins = [MARGIN] * solid.ndim
    for axis, size in enumerate(solid.shape * periodic):
        if size % 2 == 0 and np.array_equal(solid, np.flip(solid, axis)):
            solid, margins[axis] = solid.take(range(size // 2), axis), 0  # nothing past a mirror is nearer
        else:
            margins[axis] += size // 8
    wide = np.pad(solid, np.c_[margins, margins], "wrap" if periodic else "constant")
    inner = tuple(slice(margin, margin + size) for margin, size in zip(margins, solid.shape))
    depth = (ndimage.distance_transform_edt(wide) + ndimage.distance_transform_edt(~wide) - 0.5).astype("f4")
    slope = ndimage.gaussian_gradient_magnitude(np.where(wide, depth, -depth), BLUR)[inner]
    across = 2 * (depth[inner] + 1.25 * BLUR * slope)  # the slope tells how far off the middle a voxel is
    wall, gap = (np.round(across[(slope < LEVEL) & phase].min(initial=np.inf)) for phase in (solid, ~solid))
    return float(wall), float(gap)


def _overhang(solid: np.ndarray, periodic: bool) -> float:
    grid = solid.astype(np.float32)
    if not periodic:  # void all around, except under what stands on the bed
        grid = np.pad(grid[solid.any(axis=(1, 2)).argmax() :], [(0, MARGIN), *[(MARGIN, MARGIN)] * 2])
    mode = "wrap" if periodic else "nearest"
    rise, *others = (ndimage.gaussian_filter(grid, 1.0, order, mode=mode) for order in np.eye(3, dtype=int))
    area = np.sqrt(rise**2 + others[0] ** 2 + others[1] ** 2)
    overhanging = rise > (math.sin(math.radians(STEEPEST)) + 0.005) * area  # exactly that lean is allowed
    return float(area[overhanging].sum() / max(area.sum(), 1))


def count_pores(solid: np.ndarray, periodic: bool) -> int:
    if solid.ndim == 2:  # its holes are open at both ends
        return 0
    if periodic:
        return count_pieces(~solid)[0]
    return ndimage.label(np.pad(~solid, 1, constant_values=True))[1] - 1


def count_bodies(solid: np.ndarray, periodic: bool) -> int:
    if not periodic:
        return ndimage.label(solid)[1]
    return max(sum(count_pieces(solid)), 1 if connected(solid) else 2)  # parallel strips are one piece a cell


def count_pieces(cell: np.ndarray) -> tuple[int, int]:
    """How many pieces of a periodic cell are bounded, and how many go on for ever."""
    labels, count = ndimage.label(cell)
    seams = seams_of(labels, axes=list(range(cell.ndim)))
    waiting = set(seams)
    counts = [count - len(waiting), 0]
    while waiting:
        piece, loops = walk(waiting.pop(), seams, cell.ndim)
        counts[bool(np.any(list(loops)))] += 1
        waiting -= piece
    return counts[0], counts[1]

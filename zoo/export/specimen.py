"""A design laid out: tiled, cut to its box, and given its skins and grips."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topozoo.errors import InputError
from topozoo.export.design import Design, from_xyz, to_xyz
from topozoo.export.options import Options

MAX_BYTES = 6e8  # of a file before compression; making one takes a few times that in memory
MAX_VOXELS = 3e8
TRIANGLE_BYTES = 50  # in an STL file


class Made(NamedTuple):
    """What a file holds, as the print check counts it."""

    size: np.ndarray  # of the bounding box, in mm
    volume: float | None  # mm^3
    bodies: int
    pores: int = 0


@dataclass(frozen=True)
class Specimen:
    """Lengths are in voxels, along x, y (and z), from the first cell's lowest corner."""

    design: Design
    options: Options
    extent: np.ndarray  # of the box that the cells fill
    plates: np.ndarray  # (plate, lowest and highest corner, axis): the skins and grips
    thickness: float  # in mm, of a 2D design
    origin: np.ndarray  # where the first cell's lowest corner is, in mm

    @property
    def period(self) -> np.ndarray:
        return np.array(self.design.solid.shape[::-1])

    @property
    def tiles(self) -> list[int]:
        return [math.ceil(count) for count in self.extent / self.period]

    @property
    def is_cut(self) -> bool:
        return bool((self.extent % self.period).any())

    @property
    def is_periodic(self) -> bool:
        """Whether it is whole cells and nothing more."""
        return not (self.design.structure or self.is_cut or len(self.plates))

    @property
    def bounds(self) -> np.ndarray:
        corners = np.vstack([0 * self.extent, self.extent, *self.plates])
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def place(self, points: np.ndarray) -> np.ndarray:
        """In mm."""
        return points * self.design.spacing + self.origin

    def require_triangles(self, count: float) -> None:
        """Refuse a surface that would be enormous."""
        self._require_room(count * TRIANGLE_BYTES, f"{count:,.0f} triangles")

    def require_voxels(self, bytes_each: float) -> None:
        """The same for a file with so many bytes for each voxel of material."""
        voxels = math.prod(np.ptp(self.bounds, axis=0).tolist())
        plated = sum(math.prod((high - low).tolist()) for low, high in self.plates)
        filled = math.prod(self.extent.tolist()) * (self.design.phases > 0).mean() + plated
        size = max(filled * bytes_each, voxels * MAX_BYTES / MAX_VOXELS)
        self._require_room(size, f"{filled:,.0f} elements")

    def grid(self, values: np.ndarray) -> np.ndarray:
        """A cell's values over the whole specimen, with 1 in the plates. Lengths are rounded to voxels."""
        low, high = self.bounds.round().astype(int)
        indices = [np.arange(*span) % size for *span, size in zip(low, high, self.period)]
        grid = to_xyz(values)[np.ix_(*indices)]
        plates = self.plates.round().astype(int) - low
        if (plates[:, 0] == plates[:, 1]).any() or not grid.size:
            raise InputError(f"in this format no length is under a voxel, of {self.design.spacing:.3g} mm")
        if (off := abs(np.vstack([self.extent, *self.plates]) % 1 - 0.5).min()) < 0.499:
            self.design.notes.append(
                f"lengths are rounded to voxels, by {(0.5 - off) * self.design.spacing:.2g} mm"
            )
        for plate in plates:
            grid[tuple(map(slice, *plate))] = 1
        return np.ascontiguousarray(from_xyz(grid))

    def _require_room(self, size: float, what: str) -> None:
        if size > MAX_BYTES:
            raise InputError(
                f"{self.design.name}: that would be about {what} and {size / 1e9:,.2f} GB, past the limit of "
                f"{MAX_BYTES / 1e9:g} GB; ask for fewer cells, or a lower --resolution"
            )


def lay_out(design: Design, options: Options) -> Specimen:
    dim, period = design.dim, np.array(design.solid.shape[::-1], dtype=float)
    if dim == 3:
        options.refuse({"thickness", "plane"}, "a 3D design")
    if structure := design.structure:
        origin = np.array(structure.origin[:dim])
        return Specimen(design, options, period, np.empty((0, 2, dim)), structure.thickness, origin)

    for name, values in options.pick({"tile", "box"}).items():
        if np.size(values) not in (dim, 2 if name == "tile" else dim):
            advice = "; its depth is --thickness" if dim == 2 else ""
            raise InputError(f"{design.name} is {dim}D, so --{name} takes {dim} numbers{advice}")

    def voxels(length: object) -> np.ndarray:
        return (np.asarray(length) / design.spacing).round(4)  # so that whole cells come out whole

    tiles = np.array([*([] if options.tile is None else options.tile), 1, 1, 1][:dim], dtype=float)
    extent = period * tiles if options.box is None else voxels(options.box)
    plates = []
    if options.skin:
        names = "xyz"[:dim]
        for name in dict.fromkeys((options.skin_on or names[-1]).lower()):
            if name not in names:
                raise InputError(f"--skin-on takes letters of {names}, not {options.skin_on!r}")
            axis, depth = names.index(name), voxels(options.skin)
            if 2 * depth >= extent[axis]:
                raise InputError(f"two skins of {options.skin:g} mm leave no room for cells along {name}")
            plates += _ends(extent, axis, depth)
    grips = voxels(options.grips or 0) * np.eye(dim)[-1]
    if options.grips:
        plates += _ends(extent, dim - 1, -grips[-1])
    thickness = options.thickness or period[0] * design.spacing
    return Specimen(
        design, options, extent, np.reshape(plates, (-1, 2, dim)), thickness, grips * design.spacing
    )


def _ends(extent: np.ndarray, axis: int, depth: np.ndarray) -> list[np.ndarray]:
    """A plate on each of two opposite faces: inside them, or outside for a negative depth."""
    plates = [np.array([0 * extent, extent]) for _ in range(2)]
    plates[0][1, axis], plates[1][0, axis] = depth, extent[axis] - depth
    return [np.sort(plate, axis=0) for plate in plates]

"""Regions of a part, and the nodes, faces and elements of the grid that they pick."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from topozoo.evaluators.structures import corner_slices
from topozoo.runs.recipes import Settings

Place = float | Literal["min", "max", "middle"]
Span = Place | tuple[Place, Place] | None


@dataclass(frozen=True)
class Grid:
    """Square or cubic elements, in the problem's units. The axes 0, 1 and 2 are x, y and z."""

    shape: tuple[int, ...]  # as an array's
    spacing: float
    origin: tuple[float, ...]
    extent: tuple[float, ...]  # as stated, which the grid covers to within half an element

    @property
    def dim(self) -> int:
        return len(self.shape)

    def count(self, axis: int) -> int:
        return self.shape[-1 - axis]

    def steps(self, axis: int, place: Place) -> float:
        """A coordinate in elements from the origin. The stated far face is the grid's."""
        if isinstance(place, str):
            return self.count(axis) * {"min": 0, "middle": 0.5, "max": 1}[place]
        at_end = np.isclose(place - self.origin[axis], self.extent[axis], rtol=1e-4)
        return self.count(axis) if at_end else round((place - self.origin[axis]) / self.spacing, 6)

    def along(self, axis: int, values: np.ndarray) -> np.ndarray:
        """Values that rise along an axis of space, shaped to broadcast against the arrays."""
        return (values[::-1] if axis == 1 else values).reshape(-1, *[1] * axis)


class Region(Settings):
    """Everywhere, cut down by each field that is given.

    Args:
        x: A range [from, to], or one coordinate for a plane; "min", "middle" and "max" are the space's.
        y: Likewise.
        z: Likewise.
        centre: With `radius`, a disc or ball. With an `axis` too, a cylinder through this point.
        radius: A hole's own radius picks its wall.
        axis: Of the cylinder.
    """

    x: Span = None
    y: Span = None
    z: Span = None
    centre: tuple[float, float] | tuple[float, float, float] | None = None
    radius: PositiveFloat | None = None
    axis: Literal["x", "y", "z"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.centre is None) != (self.radius is None) or (self.axis and not self.radius):
            raise ValueError("a round region needs both a centre and a radius")
        return self

    def misfit(self, dim: int) -> str | None:
        if dim == 2 and (self.z is not None or self.axis in ("x", "y")):
            return "has a third dimension, and the space is 2D"
        if self.centre and len(self.centre) != dim:
            return f"needs {dim} coordinates in its centre"
        return None

    def elements(self, grid: Grid) -> np.ndarray:
        """The share of each element that is inside. A plane picks the elements on both its sides."""
        shares = [grid.along(axis, self._halves(grid, axis).mean(axis=1)) for axis in range(grid.dim)]
        shares = [np.ceil(share) if self._is_plane(axis) else share for axis, share in enumerate(shares)]
        return reduce(np.minimum, shares, self._within(grid) * np.ones(grid.shape))

    def nodes(self, grid: Grid, space: np.ndarray) -> np.ndarray:
        """How much of the space around each node is inside, which spreads a total load evenly."""
        weights = np.zeros([size + 1 for size in grid.shape])
        for corner in corner_slices(grid.dim):
            weights[corner] += space * self._corner(grid, corner, wall=True)
        return weights

    def pressed(self, grid: Grid, space: np.ndarray) -> np.ndarray:
        """(*nodes, component): the forces of a unit pressure on the space's faces, with unit elements."""
        forces = np.zeros((*[size + 1 for size in grid.shape], grid.dim))
        planes = [axis for axis in range(grid.dim) if self._is_plane(axis)]
        walls = [axis for axis in range(grid.dim) if "xyz"[axis] != self.axis]
        for axis in planes or walls:
            for corner in corner_slices(grid.dim):
                far, along = corner[-1 - axis].start, grid.dim - 1 - axis
                padded = np.pad(space, [(1, 1) if each == along else (0, 0) for each in range(grid.dim)])
                exposed = space & ~padded.take(np.arange(grid.shape[along]) + 2 * far, along)
                inward = (1 - 2 * far) * (-1 if axis == 1 else 1)
                forces[..., axis][corner] += (
                    inward * exposed * self._corner(grid, corner, wall=not planes) / 2 ** (grid.dim - 1)
                )
        return forces

    def _is_plane(self, axis: int) -> bool:
        return not isinstance((self.x, self.y, self.z)[axis], tuple | None)

    def _halves(self, grid: Grid, axis: int) -> np.ndarray:
        """(element, 2): the share of each half that is inside. A plane moves to the nearest nodes."""
        span, starts = (self.x, self.y, self.z)[axis], np.arange(2 * grid.count(axis)).reshape(-1, 2) / 2
        if span is None:
            return np.ones(starts.shape)
        low, high = sorted(
            grid.steps(axis, end) for end in (span if isinstance(span, tuple) else (span, span))
        )
        if low == high:
            nearest = np.array([np.floor(low + 0.5), np.ceil(low - 0.5)])  # both, if it lies halfway
            return np.isin(np.ceil(starts), nearest).astype(float)
        return 2 * (np.minimum(starts + 0.5, high) - np.maximum(starts, low)).clip(0)

    def _corner(self, grid: Grid, corner: tuple[slice, ...], wall: bool) -> np.ndarray:
        """For each element, the share of its part at one corner that is inside."""
        upper = [corner[-1 - axis].start ^ (axis == 1) for axis in range(grid.dim)]
        shares = (grid.along(axis, self._halves(grid, axis)[:, side]) for axis, side in enumerate(upper))
        # The nodes on the stepped wall of a hole lie up to half a diagonal outside its radius.
        on_wall = self._beyond(grid, upper) <= np.sqrt(grid.dim - bool(self.axis and grid.dim == 3)) / 2
        return reduce(np.multiply, shares) * (on_wall if wall else self._within(grid))

    def _within(self, grid: Grid) -> np.ndarray:
        return (0.5 - self._beyond(grid, [0.5] * grid.dim)).clip(0, 1)

    def _beyond(self, grid: Grid, offsets: list[float]) -> np.ndarray:
        """How many elements outside the radius a point of each element is."""
        if self.centre is None or self.radius is None:
            return np.array(-np.inf)
        squares = (
            grid.along(axis, np.arange(grid.count(axis)) + offset - grid.steps(axis, self.centre[axis])) ** 2
            for axis, offset in enumerate(offsets)
            if "xyz"[axis] != self.axis
        )
        return np.sqrt(reduce(np.add, squares)) - self.radius / grid.spacing

"""A problem's design space on a grid: a box, an image or an STL file."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from topozoo.errors import InputError
from topozoo.geometry.voxels import voxelise
from topozoo.io.cells import read_cells, read_triangles
from topozoo.optimize.problem import Problem
from topozoo.optimize.regions import Grid

USUAL_ELEMENTS = {2: 10_000, 3: 40_000}
MAX_ELEMENTS = {2: 2_000_000, 3: 4_000_000}
SUBDIVISION = 3  # voxels along an element's edge when an STL is read, so that its surface stays smooth


def read_space(problem: Problem) -> tuple[Grid, np.ndarray]:
    """The grid, and the share of each element that is in the space."""
    if problem.space is None:
        assert isinstance(problem.size, tuple)
        grid = _grid(problem.size, (0.0,) * len(problem.size), problem.resolution)
        return grid, np.ones(grid.shape)
    return (_from_surface if problem.space.suffix.lower() == ".stl" else _from_image)(problem.space, problem)


def _from_surface(path: Path, problem: Problem) -> tuple[Grid, np.ndarray]:
    try:
        if problem.size is not None:
            raise InputError("it has its own size, in the problem's units; remove `size`")
        triangles = read_triangles(path)
        origin, extent = triangles.min(axis=(0, 1)), np.ptp(triangles, axis=(0, 1))
        grid = _grid(tuple(extent.tolist()), tuple(origin.tolist()), problem.resolution)
        # The grid may miss the far faces by up to half an element: those move to it, and nothing else does.
        box, inside = np.array(grid.shape[::-1]) * grid.spacing, triangles - origin
        inside = np.where(np.isclose(inside, extent, rtol=1e-4), box, np.minimum(inside, box))
        voxels = voxelise(inside, tuple(size * SUBDIVISION for size in grid.shape))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grid, voxels.reshape([part for size in grid.shape for part in (size, SUBDIVISION)]).mean((1, 3, 5))


def _from_image(path: Path, problem: Problem) -> tuple[Grid, np.ndarray]:
    pictures = read_cells(path, dim=2)
    if len(pictures) > 1:
        raise InputError(f"{path} holds {len(pictures)} pictures, and a space is one")
    if not isinstance(problem.size, float):
        raise InputError(f"give the width of {path} as `size`, one number")
    rows, cols = pictures[0].shape
    grid = _grid((problem.size, problem.size * rows / cols), (0.0, 0.0), problem.resolution)
    shares = Image.fromarray(pictures[0].astype(np.float32)).resize(
        list(grid.shape[::-1]), Image.Resampling.BOX
    )
    return grid, np.asarray(shares)


def _grid(extent: tuple[float, ...], origin: tuple[float, ...], resolution: int | None) -> Grid:
    shares = np.array(extent) / max(extent)
    if resolution is None:
        usual = (USUAL_ELEMENTS[len(extent)] / shares.prod()) ** (1 / len(extent))
        options = np.arange(math.ceil(0.8 * usual), math.ceil(min(1.25 * usual, 0.8 * usual + 1000)) + 1)
        counts = options[:, None] * shares
        misfit = (abs(counts - counts.round()) / counts).sum(axis=1) + 1e-4 * (counts.round() % 2).sum(axis=1)
        resolution = int(options[np.argmin(misfit + 1e-4 * abs(options / usual - 1))])
    shape = tuple(max(round(share * resolution), 1) for share in shares[::-1].tolist())
    if math.prod(shape) > MAX_ELEMENTS[len(shape)]:
        raise InputError(
            f"a resolution of {resolution} gives {math.prod(shape):,} elements, past the limit of "
            f"{MAX_ELEMENTS[len(shape)]:,}"
        )
    return Grid(shape, max(extent) / resolution, origin, extent)

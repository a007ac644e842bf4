"""The smooth field that a design's voxels stand for, where they stand for one."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, TypeVar

import einops
import numpy as np
from scipy import ndimage

from topozoo.export.design import to_xyz
from topozoo.export.specimen import Specimen
from topozoo.geometry.printing import count_pieces

COARSEST = 32  # voxels across a cell; with fewer, the steps are the design
BLUR = 1.0  # voxels; half as much spares even a member one voxel wide
STRAIGHT = 0.1  # corners for each face, under which a cell was drawn along its grid
VOLUME_ERROR = 0.005  # aimed at in tracing a surface, and allowed in thinning it out
CLEARANCE = 0.004  # of any value from the level, so that no two vertices meet in single precision
MAX_SAMPLES = 2e7  # of a part's own field
FINEST = {2: 8, 3: 3}  # samples of it along a voxel
CROWD = 100  # cells

Shape = TypeVar("Shape")


class Field(NamedTuple):
    """Positive in the solid. It is sampled between the cell's faces and also on them."""

    values: np.ndarray  # [x, y] or [x, y, z]
    axes: list[np.ndarray]  # the coordinates of the samples, in voxels


def smooth_field(specimen: Specimen) -> Field | None:
    """None where the steps are the design."""
    design = specimen.design
    if specimen.options.blocky:
        return None
    if design.sample:
        scale = int(np.clip((MAX_SAMPLES / design.solid.size) ** (1 / design.dim), 1, FINEST[design.dim]))
        return _field(to_xyz(np.asarray(design.sample(scale))) - 0.5, scale, "edge")
    solid = to_xyz(design.solid)
    if min(solid.shape) < COARSEST or _is_rectilinear(solid):
        return None
    field = _blurred(solid, BLUR)
    # Every point on a seam is kept, so a large block is sampled half as finely if its cells can bear that.
    crowded = design.dim == 3 and math.prod(specimen.tiles) > CROWD and min(solid.shape) >= 2 * COARSEST
    if crowded and not (specimen.period % 2).any():
        coarse = einops.reduce(field, "(x 2) (y 2) (z 2) -> x y z", "mean")
        if _is_faithful(solid, einops.repeat(coarse > 0, "x y z -> (x 2) (y 2) (z 2)")):
            return _field(coarse, 0.5, "wrap")
    return _field(field if _is_faithful(solid, field > 0) else _blurred(solid, BLUR / 2), 1, "wrap")


def level_set(
    field: Field, volume: int, trace: Callable[[Field], Shape], measure: Callable[[Shape], float]
) -> Shape | None:
    """What `trace` makes of the zero level, or of a near one with the design's volume, if there is one."""
    low, high, level = -0.45, 0.45, 0.0
    for attempt in range(10):
        values = field.values - np.float32(level)
        shape = trace(Field(np.copysign(np.maximum(abs(values), CLEARANCE), values), field.axes))
        excess = measure(shape) / volume - 1
        if abs(excess) < VOLUME_ERROR * (1 if attempt < 6 else 2.5):
            return shape
        low, high = (level, high) if excess > 0 else (low, level)
        slope = (float(np.mean(abs(values) < 0.2)) + 1e-9) / 0.4 / float(np.mean(field.values > 0) + 1e-9)
        level = guess if low < (guess := level + excess / slope) < high else (low + high) / 2
    return None


def _is_rectilinear(solid: np.ndarray) -> bool:
    steps = [solid ^ np.roll(solid, 1, axis) for axis in range(solid.ndim)]
    corners = sum((steps[i] ^ np.roll(steps[i], 1, j)).sum() for i, j in combinations(range(solid.ndim), 2))
    return bool(corners <= STRAIGHT * sum(step.sum() for step in steps))


def _blurred(solid: np.ndarray, sigma: float) -> np.ndarray:
    """Positive in about as many voxels as are solid."""
    blurred = ndimage.gaussian_filter(solid.astype(np.float32), sigma, mode="wrap")
    void = solid.size - int(solid.sum())
    level = np.partition(blurred, [void - 1, void], axis=None)[void - 1 : void + 1].mean()
    return blurred - level.clip(0.4, 0.6)


def _is_faithful(solid: np.ndarray, smoothed: np.ndarray) -> bool:
    """No member or slot has vanished, and no neck has parted. A fringe may go, and a crevice fill."""
    phases = [(solid, smoothed), (~solid, ~smoothed)]
    if any((before & ~ndimage.maximum_filter(after, 5, mode="wrap")).any() for before, after in phases):
        return False
    # In 2D a parted neck joins two holes. In 3D a new or lost pore is a speck.
    return all(count_pieces(before) == count_pieces(after) for before, after in phases[: 4 - solid.ndim])


def _field(values: np.ndarray, scale: float, beyond: str) -> Field:
    axes = [np.r_[0, np.arange(size) + 0.5, size] / scale for size in values.shape]
    values = np.pad(values.astype(np.float32), 1, beyond)  # type: ignore[call-overload]
    for axis in range(values.ndim):
        layers = values.swapaxes(axis, 0)
        layers[[0, -1]] = (layers[[0, -1]] + layers[[1, -2]]) / 2
    return Field(values, axes)

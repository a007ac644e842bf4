"""The smooth field that a design's voxels stand for, where they stand for one."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import ndimage

from topozoo.export.design import Design, to_xyz
from topozoo.geometry.printing import count_pieces

COARSEST = 32  # voxels across a cell; with fewer, the steps are the design
STRAIGHT = 0.1  # corners for each face, under which a cell was drawn along its grid
VOLUME_ERROR = 0.005  # of a traced surface, and again of thinning it out
CLEARANCE = 0.004  # of any value from the level, so that no two vertices meet in single precision
MAX_SAMPLES = 2e7

Shape = TypeVar("Shape")


class Field(NamedTuple):
    """Positive in the solid. It is sampled between the cell's faces and also on them."""

    values: np.ndarray  # [x, y] or [x, y, z]
    axes: list[np.ndarray]  # the coordinates of the samples, in voxels


def smooth_field(design: Design) -> Field | None:
    """None where smoothing would change the design, and not just take off its steps."""
    if design.sample:
        scale = int(
            np.clip((MAX_SAMPLES / design.solid.size) ** (1 / design.dim), 1, 8 if design.dim == 2 else 3)
        )
        return _field(to_xyz(np.asarray(design.sample(scale))) - 0.5, scale, "edge")
    solid = to_xyz(design.solid)
    if min(solid.shape) < COARSEST or _is_rectilinear(solid):
        return None
    blurred = ndimage.gaussian_filter(solid.astype(np.float32), 1.0, mode="wrap")
    void = solid.size - int(solid.sum())
    level = np.partition(blurred, [void - 1, void], axis=None)[void - 1 : void + 1].mean()  # keeps the volume
    field = blurred - level.clip(0.4, 0.6)
    return _field(field, 1, "wrap") if _is_faithful(solid, field > 0) else None


def level_set(
    field: Field, volume: int, trace: Callable[[Field], Shape], measure: Callable[[Shape], float]
) -> Shape | None:
    """What `trace` makes of the zero level, or of a near one that has the design's volume. None if none has."""
    low, high, level = -0.4, 0.4, 0.0
    for _ in range(8):
        values = field.values - np.float32(level)
        shape = trace(Field(np.copysign(np.maximum(abs(values), CLEARANCE), values), field.axes))
        excess = measure(shape) / volume - 1
        if abs(excess) < VOLUME_ERROR:
            return shape
        low, high = (level, high) if excess > 0 else (low, level)
        slope = max(np.count_nonzero(abs(values) < 0.2), 1) / 0.4 / np.count_nonzero(field.values > 0)
        level = guess if low < (guess := level + excess / slope) < high else (low + high) / 2
    return None


def _is_rectilinear(solid: np.ndarray) -> bool:
    steps = [solid ^ np.roll(solid, 1, axis) for axis in range(solid.ndim)]
    corners = sum((steps[i] ^ np.roll(steps[i], 1, j)).sum() for i, j in combinations(range(solid.ndim), 2))
    return bool(corners <= STRAIGHT * sum(step.sum() for step in steps))


def _is_faithful(solid: np.ndarray, smoothed: np.ndarray) -> bool:
    """No member or slot has vanished, and no neck has parted."""
    for before, after, reach in ((solid, smoothed, 3), (~solid, ~smoothed, 7)):  # a crevice may fill a little
        if (before & ~ndimage.maximum_filter(after, reach, mode="wrap")).any():
            return False
    phases = [(solid, smoothed), (~solid, ~smoothed)]
    return all(count_pieces(before) == count_pieces(after) for before, after in phases)


def _field(values: np.ndarray, scale: int, beyond: str) -> Field:
    axes = [np.r_[0, np.arange(size) + 0.5, size] / scale for size in values.shape]
    values = np.pad(values.astype(np.float32), 1, beyond)  # type: ignore[call-overload]
    for axis in range(values.ndim):
        layers = values.swapaxes(axis, 0)
        layers[[0, -1]] = (layers[[0, -1]] + layers[[1, -2]]) / 2
    return Field(values, axes)

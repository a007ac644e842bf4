"""The outline of a 2D specimen, in voxels."""

import math
from itertools import pairwise

import contourpy
import cv2
import numpy as np
from manifold3d import CrossSection, OpType

from topozoo.export.smoothing import Field, level_set, smooth_field
from topozoo.export.specimen import Specimen
from topozoo.export.steps import stepped_rectangles

STRAY = 0.3  # of a sample's spacing: how far a straight stretch may lie from the contour


def outline(specimen: Specimen) -> CrossSection:
    if (cell := smooth_section(specimen)) is not None:
        specimen.require_triangles(4 * cell.num_vert() * math.prod(specimen.tiles))
        copies = [cell.translate(specimen.period * tile) for tile in np.ndindex(*specimen.tiles)]
        section = CrossSection.batch_boolean(copies, OpType.Add)
    else:
        section = CrossSection(stepped_rectangles(specimen))
    if specimen.is_cut:
        section ^= CrossSection.square(specimen.extent)
    for low, high in specimen.plates:
        section += CrossSection.square(high - low).translate(low)
    section = section.simplify(1e-5)
    return max(section.decompose(), key=CrossSection.area) if specimen.options.drop_loose else section


def smooth_section(specimen: Specimen) -> CrossSection | None:
    """Of one cell."""
    field = smooth_field(specimen)
    return field and level_set(field, int(specimen.design.solid.sum()), _contours, CrossSection.area)


def _contours(field: Field) -> CrossSection:
    x, y = field.axes
    tracer = contourpy.contour_generator(x, y, field.values.T, fill_type="OuterOffset")
    rings = [ring for points, ends in zip(*tracer.filled(0, np.inf)) for ring in np.split(points, ends[1:-1])]
    return CrossSection.even_odd([_straightened(ring, field) for ring in rings])


def _straightened(ring: np.ndarray, field: Field) -> np.ndarray:
    """Points on the cell's edges stay, so that neighbours meet exactly. The ring ends where it starts."""
    size, spacing = [axis[-1] for axis in field.axes], 2 * field.axes[0][1]
    ring = np.where(np.isclose(ring, size, rtol=0), size, ring).astype(np.float32)
    ends = np.union1d([0, len(ring) - 1], np.flatnonzero(((ring == 0) | (ring == size)).any(axis=1)))
    kept = np.union1d(ends, (ends[:-1] + ends[1:]) // 2)  # or a shallow bay would be flattened onto an edge
    stretches = (ring[start : end + 1] for start, end in pairwise(kept))
    points = [cv2.approxPolyDP(each, STRAY * spacing, False)[:-1, 0] for each in stretches]
    return np.concatenate(points, dtype=float)

"""The closed surface of a specimen."""

import math

import numpy as np
from manifold3d import CrossSection, Manifold, Mesh64, OpType
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from topozoo.errors import InputError
from topozoo.export.outline import smooth_section
from topozoo.export.smoothing import smooth_field
from topozoo.export.specimen import Made, Specimen
from topozoo.export.steps import stepped_rectangles, stepped_triangles
from topozoo.export.stitching import INSIDE, can_stitch, sides_of, stitched
from topozoo.export.triangles import Triangles, volumes

SPECK = 0.9  # voxels: a smaller pore or body is only where a plane grazed the surface
MAX_MERGED = 400_000  # triangles up to which it is worth the time to merge those in one plane


def surface(specimen: Specimen) -> tuple[Triangles, Made]:
    """In mm."""
    points, faces = _finished(specimen, _tiled(specimen))
    shells, enclosed = _shells(points, faces)
    kept = abs(enclosed) > SPECK
    if specimen.options.drop_loose:
        kept &= _in_largest_body((points, faces), shells, enclosed)
    kept[enclosed.argmax()] = True
    (points, faces), enclosed = _subset((points, faces), kept[shells]), enclosed[kept]
    spacing, dim = specimen.design.spacing, specimen.design.dim
    scale = np.array([spacing, spacing, specimen.thickness if dim == 2 else spacing])
    points = points * scale + _in_3d(specimen.origin, 0)
    bodies, pores = int((enclosed > 0).sum()), int((enclosed < 0).sum())
    return (points, faces), Made(np.ptp(points, axis=0), float(enclosed.sum() * scale.prod()), bodies, pores)


def _tiled(specimen: Specimen) -> Triangles:
    """In voxels; a 2D design is one thick."""
    period, tiles = _in_3d(specimen.period, 1), _in_3d(specimen.tiles, 1).tolist()
    cell = _smooth_cell(specimen)
    if cell and can_stitch(cell, period, tiles):
        sides = sides_of(cell, period)
        copies = [math.prod(tiles) // (1 if side == INSIDE else tiles[side % 3]) for side in np.unique(sides)]
        specimen.require_triangles(float(np.dot(np.unique_counts(sides).counts, np.array(copies, float))))
        return stitched(cell, period, tiles)
    if specimen.design.dim == 2:
        return _extruded(CrossSection(stepped_rectangles(specimen)))
    stepped = stepped_triangles(specimen)
    return _triangles(_manifold(*stepped).simplify(1e-5)) if len(stepped[1]) <= MAX_MERGED else stepped


def _smooth_cell(specimen: Specimen) -> Triangles | None:
    if specimen.design.dim == 2:
        section = smooth_section(specimen)
        return None if section is None else _extruded(section)
    from topozoo.export.isosurface import smooth_cell  # slow to import

    field = smooth_field(specimen)
    return field and smooth_cell(specimen, field)


def _extruded(section: CrossSection) -> Triangles:
    return _triangles(section.simplify(1e-5).extrude(1).remove_degenerates())


def _finished(specimen: Specimen, tiled: Triangles) -> Triangles:
    """Cut to the box, and joined to the plates."""
    if not (specimen.is_cut or len(specimen.plates)):
        return tiled
    solid = _manifold(*tiled)
    if specimen.is_cut:
        solid ^= Manifold.cube(_in_3d(specimen.extent, 1))
    plates = [Manifold.cube(_in_3d(high - low, 1)).translate(_in_3d(low, 0)) for low, high in specimen.plates]
    return _triangles(solid + Manifold.batch_boolean(plates, OpType.Add))


def _in_3d(values: ArrayLike, z: int) -> np.ndarray:
    return np.append(values, z)[:3]


def _manifold(points: np.ndarray, faces: np.ndarray) -> Manifold:
    mesh = Mesh64(np.ascontiguousarray(points), faces.astype(np.uint64, order="C"))
    return Manifold(mesh).with_precision(0)  # that of a file's numbers, so no edge is too short for them


def _triangles(solid: Manifold) -> Triangles:
    if solid.is_empty():
        raise InputError("the box holds no solid; make it larger")
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties), mesh.tri_verts.astype(np.int32)


def _shells(points: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shell of each point, and the volume in each shell: negative for a pore's."""
    edges = np.ones(2 * len(faces), bool), (faces[:, :2].ravel(), faces[:, 1:].ravel())
    shells = connected_components(coo_array(edges, shape=(len(points),) * 2), directed=False)[1]
    return shells, np.bincount(shells[faces[:, 0]], volumes(points, faces))


def _subset(mesh: Triangles, kept: np.ndarray) -> Triangles:
    """Of these points, which make up whole shells."""
    points, faces = mesh
    return mesh if kept.all() else (points[kept], (kept.cumsum(dtype=np.int32) - 1)[faces[kept[faces[:, 0]]]])


def _in_largest_body(mesh: Triangles, shells: np.ndarray, enclosed: np.ndarray) -> np.ndarray:
    """Which shells are that body's or its pores'."""
    loose, pores = enclosed > 0, np.flatnonzero(enclosed < 0)
    loose[enclosed.argmax()] = False
    if loose.any() and len(pores):
        on_pores = mesh[0][np.unique(shells, return_index=True)[1][pores]]
        loose[pores] = _manifold(*_subset(mesh, loose[shells])).winding_number(on_pores)
    return ~loose

"""The closed surface of a specimen."""

import numpy as np
from manifold3d import Manifold, Mesh64, OpType
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from topozoo.errors import InputError
from topozoo.export.outline import outline
from topozoo.export.smoothing import smooth_field
from topozoo.export.specimen import Made, Specimen
from topozoo.export.steps import stepped_triangles
from topozoo.export.triangles import Triangles, volumes

MAX_MERGED = 400_000  # triangles up to which it is worth the time to merge those in one plane


def surface(specimen: Specimen) -> tuple[Triangles, Made]:
    """In mm."""
    if specimen.design.dim == 2:
        points, faces = _triangles(outline(specimen).extrude(1))
        points = np.column_stack([specimen.place(points[:, :2]), points[:, 2] * specimen.thickness])
    else:
        points, faces = _finished(specimen, _tiled(specimen))
        points = specimen.place(points)
    shells, enclosed = _shells(points, faces)
    if specimen.options.drop_loose and (enclosed > 0).sum() > 1:
        points, faces = _largest_body(points, faces, shells, enclosed)
        enclosed = _shells(points, faces)[1]
    made = Made(np.ptp(points, axis=0), float(enclosed.sum()), int((enclosed > 0).sum()), int((enclosed < 0).sum()))
    return (points, faces), made


def _tiled(specimen: Specimen) -> Triangles:
    from topozoo.export.isosurface import smooth_triangles  # slow to import, and only for 3D

    field = None if specimen.options.blocky else smooth_field(specimen.design)
    if smooth := field and smooth_triangles(specimen, field):
        return smooth
    stepped = stepped_triangles(specimen)
    return _triangles(_manifold(*stepped).simplify(1e-5)) if len(stepped[1]) <= MAX_MERGED else stepped


def _finished(specimen: Specimen, tiled: Triangles) -> Triangles:
    """Cut to the box, and joined to the plates."""
    if not (specimen.is_cut or len(specimen.plates)):
        return tiled
    solid = _manifold(*tiled)
    if specimen.is_cut:
        solid ^= Manifold.cube(specimen.extent)
    plates = [Manifold.cube(high - low).translate(low) for low, high in specimen.plates]
    return _triangles(solid + Manifold.batch_boolean(plates, OpType.Add))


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


def _largest_body(
    points: np.ndarray, faces: np.ndarray, shells: np.ndarray, enclosed: np.ndarray
) -> Triangles:
    """With the pores that are in it."""

    def part(kept: np.ndarray) -> Triangles:
        return points[kept], (kept.cumsum(dtype=np.int32) - 1)[faces[kept[faces[:, 0]]]]

    loose = enclosed > 0
    loose[enclosed.argmax()] = False
    kept = ~loose
    if (enclosed < 0).any():
        pores, firsts = np.flatnonzero(enclosed < 0), np.unique(shells, return_index=True)[1]
        others = _manifold(*part(loose[shells]))
        kept[pores] = np.equal(others.winding_number(points[firsts[pores]]), 0)
    return part(kept[shells])

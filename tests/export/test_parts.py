"""STL and 3MF files, read back by trimesh."""

import numpy as np
import pytest
import trimesh

import topozoo
from topozoo.geometry.sdf import random_field, threshold
from topozoo.io.cells import read_cells


def solid(done):
    """The file's mesh, with its points merged by position, once it is known to be a proper solid."""
    mesh = trimesh.load_mesh(done.path)
    mesh.merge_vertices()
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    fans = trimesh.graph.connected_components(corner_pairs(mesh), nodes=np.arange(3 * len(mesh.faces)))
    assert len(fans) == len(mesh.vertices)  # no two sheets meet in a point
    assert done.check.volume == pytest.approx(mesh.volume, rel=1e-4)
    return mesh


def corner_pairs(mesh):
    """The corners of neighbouring triangles that are at one vertex."""
    faces, ends = mesh.face_adjacency.repeat(2, axis=0), mesh.face_adjacency_edges.ravel()
    return 3 * faces + (mesh.faces[faces] == ends[:, None, None]).argmax(axis=2)


def area_in_plane(mesh, axis, place):
    return mesh.area_faces[(abs(mesh.triangles[..., axis] - place) < 1e-5).all(axis=1)].sum()


def test_the_papers_specimen(write):
    cell = threshold(random_field(np.random.default_rng(0), 256, 24), 0.5, "4fold")
    done = write(cell, ".stl", size=20, tile=(5, 5), thickness=60)
    mesh = solid(done)
    assert mesh.bounds.tolist() == [[0, 0, 0], [100, 100, 60]] and done.path.stat().st_size < 5e6
    assert mesh.volume == pytest.approx(0.5 * 100 * 100 * 60, rel=0.01)
    assert area_in_plane(mesh, 0, 20) == area_in_plane(mesh, 1, 40) == 0
    assert mesh.body_count == done.check.bodies


@pytest.mark.parametrize(("size", "suffix"), [(1, ".3mf"), (4, ".stl"), (10, ".stl")])
def test_a_tiled_lattice_is_one_smooth_body(write, size, suffix):
    voxels = topozoo.curved_bcc(0.6, 3.4, 0.2, 48).voxels
    done = write(voxels, suffix, size=size, tile=(3, 2, 1), material="steel")
    mesh = solid(done)
    assert mesh.bounds == pytest.approx(np.array([[0, 0, 0], [3, 2, 1]]) * size, abs=1e-6)
    assert mesh.volume == pytest.approx(6 * voxels.mean() * size**3, rel=0.01)
    assert done.check.mass == pytest.approx(mesh.volume * 8e-3, rel=1e-4)
    assert mesh.body_count == 1 and area_in_plane(mesh, 0, size) == area_in_plane(mesh, 1, size) == 0
    assert suffix == ".stl" or trimesh.load(done.path).units.startswith("millimeter")
    assert (abs(mesh.face_normals).max(axis=1) < 0.99) @ mesh.area_faces > 0.6 * mesh.area  # it has no steps


@pytest.mark.parametrize("dim", [2, 3])
def test_a_cell_with_no_symmetry_keeps_its_shape_across_seams(write, blobs, dim):
    cell = blobs(40, dim)
    done = write(cell, ".stl", size=4, tile=(2,) * dim, **({"thickness": 0.1} if dim == 2 else {}))
    assert not any(area_in_plane(solid(done), axis, 4) for axis in range(dim))
    again = read_cells(done.path, resolution=80)[0].squeeze()
    assert (again != np.tile(cell, (2,) * dim)).mean() < 0.01


@pytest.mark.parametrize("dim", [2, 3])
def test_a_full_block_has_only_its_six_faces(write, dim):
    mesh = solid(write(np.ones((40,) * dim), ".stl", size=2, tile=(3,) * dim))
    depth = 2 if dim == 2 else 6
    assert (len(mesh.faces), mesh.volume, mesh.area) == pytest.approx((12, 36 * depth, 72 + 24 * depth))


@pytest.mark.parametrize("suffix", [".stl", ".3mf"])
@pytest.mark.parametrize(
    "cell",
    [
        np.eye(2),
        np.eye(2)[None].repeat(2, axis=0),
        np.arange(8).reshape(2, 2, 2) % 7 == 0,
        np.arange(8).reshape(2, 2, 2) % 7 != 0,
        np.random.default_rng(0).random((5, 6, 7)) < 0.5,
        np.random.default_rng(0).random((33, 40)) < 0.5,
    ],
    ids=["pixels", "edge", "corner", "void corner", "3D noise", "2D noise"],
)
def test_voxels_that_touch_only_diagonally(write, cell, suffix):
    mesh = solid(write(cell, suffix, size=cell.shape[-1], tile=(2,) * cell.ndim))
    depth = cell.shape[-1] if cell.ndim == 2 else 2
    assert mesh.volume == pytest.approx(4 * cell.sum() * depth, rel=0.01)
    assert mesh.extents[:2].tolist() == [2 * cell.shape[-1], 2 * cell.shape[-2]]


def test_an_ell_keeps_its_handedness_through_export_and_import(write, ell):
    voxels = np.zeros((6, 12, 16), bool)
    voxels[:2], voxels[:, :2, :3] = ell, True  # a post stands on the top of the upright
    done = write(voxels, ".stl", size=16)
    z, row, col = np.argwhere(voxels).mean(axis=0) + 0.5
    assert solid(done).center_mass == pytest.approx([col, 12 - row, z])
    assert np.array_equal(read_cells(done.path, resolution=16)[0], voxels)
    assert solid(write(done.path, ".3mf", resolution=32)).center_mass == pytest.approx([col, 12 - row, z])


def test_skins_lie_inside_the_box_and_grips_outside(write, blobs):
    cell = blobs(32, 3)
    done = write(cell, ".3mf", size=4, box=(9, 8, 6.5), skin=0.5, grips=2)
    mesh = solid(done)
    assert mesh.bounds == pytest.approx(np.array([[0, 0, 0], [9, 8, 10.5]]), abs=1e-6)
    core = np.tile(cell, (2, 2, 3))[4:48, :, :72]
    assert mesh.volume == pytest.approx(72 * (5 + 5.5 * core.mean()), rel=0.005)
    assert [area_in_plane(mesh, 2, z) for z in (0, 2, 8.5, 10.5)] == pytest.approx([72, 0, 0, 72])

    boxed = write(cell, ".stl", size=4, tile=(2, 2, 2), skin=0.2, skin_on="xyz")
    assert solid(boxed).body_count == 1 + boxed.check.pores > 1 and boxed.check.wall == 0.2


def test_a_2d_specimen_with_grips_and_a_cut_cell(write, ell):
    mesh = solid(write(ell, ".stl", size=16, box=(20, 24), grips=5, thickness=2))
    assert mesh.extents.tolist() == [20, 34, 2]
    assert mesh.volume == pytest.approx(2 * (np.tile(ell, (2, 2))[:, :20].sum() + 2 * 5 * 20))


def test_loose_bodies_are_counted_and_can_be_dropped_with_their_pores(write):
    voxels = np.zeros((5, 5, 9), bool)
    voxels[:, :, :5] = voxels[:3, :3, 6:] = True
    voxels[2, 2, 2] = voxels[1, 1, 7] = False
    done = write(voxels, ".stl", size=9)
    assert (done.check.bodies, done.check.pores) == (2, 2) and "--drop-loose" in done.notes[-1]
    done = write(voxels, ".stl", size=9, drop_loose=True)
    assert (done.check.bodies, done.check.pores, solid(done).volume) == pytest.approx((1, 1, 124))


def test_a_hole_that_barely_crosses_a_seam_stays_smooth(write):
    row, col = np.indices((64, 64))
    for centre in np.linspace(18.5, 20, 7):
        cell = np.hypot(np.minimum(abs(row - centre), abs(row - 64 - centre)), col - 30) > 20
        assert len(solid(write(cell, ".stl", tile=(1, 2))).faces) < 500


def test_a_large_block_is_light(write):
    voxels = topozoo.curved_bcc(1, 1, 0.2, 64).voxels
    done = write(voxels, ".stl", size=1, tile=(101, 1, 1))
    assert done.path.stat().st_size < 101 * 6000 * 50
    assert done.check.volume == pytest.approx(101 * voxels.mean(), rel=0.015) and done.check.bodies == 1


def test_blocky_keeps_every_pixel(write, blobs):
    cell = blobs(40, 2)
    mesh = solid(write(cell, ".stl", size=40, thickness=1, blocky=True))
    assert mesh.volume == cell.sum() and (abs(mesh.face_normals).max(axis=1) == 1).all()


def test_a_member_too_thin_to_smooth_is_kept(write, blobs):
    cell = blobs(64, 2)
    cell[:, 20] = True
    again = read_cells(write(cell, ".stl", size=64, thickness=1).path, resolution=64, dim=3)
    assert again[0, 0, :, 20].all()

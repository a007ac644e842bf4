"""Each file is read by a library that did not write it."""

import cv2
import dxfgrabber
import meshio
import numpy as np
import pytest
import svgelements
from matplotlib.path import Path as Outline
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellCenters
from vtkmodules.vtkFiltersGeneral import vtkCellDerivatives
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOLegacy import vtkUnstructuredGridReader
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

from topozoo import evaluators as ev

STEEL = ev.MATERIALS["steel"]


def read_svg(path):
    drawing = svgelements.SVG.parse(str(path), ppi=25.4)
    (shape,) = drawing.elements(lambda each: isinstance(each, svgelements.Path))
    assert shape.values["fill-rule"] == "evenodd"
    return [[(step.end.x, drawing.height - step.end.y) for step in ring] for ring in shape.as_subpaths()]


def read_dxf(path):
    drawing = dxfgrabber.readfile(path)
    assert drawing.header["$INSUNITS"] == 4 and all(each.is_closed for each in drawing.entities)
    return [each.points for each in drawing.entities]


@pytest.mark.parametrize(("suffix", "read"), [(".svg", read_svg), (".dxf", read_dxf)])
def test_outlines_enclose_the_solid(write, ell, blobs, suffix, read):
    for cell in (ell, blobs(64, 2)):
        rings = read(write(cell, suffix, size=4, tile=(3, 2)).path)
        tiled, spacing = np.tile(cell, (2, 3)), 4 / cell.shape[1]
        assert np.concatenate(rings).max(axis=0) == pytest.approx([12, len(tiled) * spacing], rel=1e-5)
        row, col = np.indices(tiled.shape).reshape(2, -1) + 0.5
        centres = np.c_[col, len(tiled) - row] * spacing
        inside = sum(Outline(ring).contains_points(centres) for ring in rings) % 2
        assert (inside != tiled.ravel()).mean() <= (cell is not ell) * 0.005


def test_a_png_has_the_pixels_and_their_size(write, ell):
    path = write(ell, ".png", size=4, tile=(2, 1), grips=0.5).path
    expected = np.pad(np.tile(ell, (1, 2)), [(2, 2), (0, 0)], constant_values=True)
    assert np.array_equal(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) == 0, expected)
    assert int.from_bytes(path.read_bytes().split(b"pHYs")[1][:4]) == 4000  # pixels a metre


@pytest.mark.parametrize("dim", [2, 3])
def test_a_nastran_mesh_has_a_property_for_each_label(write, ell, dim):
    labels = (ell + 2 * (np.arange(16) == 15)).reshape((1,) * (dim - 2) + ell.shape)
    mapping = {0: None, 1: STEEL, 2: None, 3: ev.MATERIALS["epoxy"]}
    path = write(labels, ".bdf", size=8, label=mapping).path
    mesh = meshio.read(path)
    (block,), corners = mesh.cells, mesh.points[mesh.cells[0].data]
    row, col = np.nonzero(ell)
    assert corners.mean(axis=1)[:, :2] == pytest.approx(np.c_[col + 0.5, 11.5 - row] / 2)
    assert block.type == ("quad", "hexahedron")[dim - 2]
    assert (np.cross(corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]) == [0, 0, 0.25]).all()
    assert np.array_equal(mesh.cell_data["nastran:ref"][0], 1 + (col == 15))
    young = [float(line[24:40]) for line in path.read_text().splitlines() if line.startswith("MAT1*")]
    assert young == [200e3, 3.5e3]


def test_a_nastran_card_of_a_solid_cell_is_hookes_law(write):
    text = write(
        np.ones((2, 2, 2)), ".nas", homogenised=True, young=2.5e6, poisson=0.25, density=1e3
    ).path.read_text()
    values = [float(word) for word in text.split("MAT9*")[1].replace("*", "").split()]
    hooke = np.diag([2.0, 2, 2, 1, 1, 1]) + np.pad(np.ones((3, 3)), (0, 3))
    assert values[1:22] == pytest.approx(hooke[np.triu_indices(6)], abs=1e-6) and values[22] == 1e-9


def through(step, grid):
    step.SetInputData(grid)
    step.Update()
    return step.GetOutput()


def read_vtk(path):
    reader = vtkUnstructuredGridReader() if path.suffix == ".vtk" else vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def on_cells(grid, name):
    return vtk_to_numpy(grid.GetCellData().GetArray(name))


def gradient(grid, name):
    """At the centre of each element, by VTK's own shape functions."""
    vector = grid.GetPointData().GetArray(name).GetNumberOfComponents() == 3
    (grid.GetPointData().SetActiveVectors if vector else grid.GetPointData().SetActiveScalars)(name)
    return on_cells(through(vtkCellDerivatives(), grid), "VectorGradient" if vector else "ScalarGradient")


@pytest.mark.parametrize(("dim", "suffix"), [(2, ".vtk"), (3, ".vtu")])
def test_vtk_fields_obey_the_material_and_average_to_the_tensor(write, blobs, dim, suffix):
    cell = np.pad(blobs(8, dim), [(0, 0)] * (dim - 2) + [(0, 8), (0, 0)], "symmetric")  # mirrored in y alone
    options = {"size": 4, "tile": (2, 2, 1)[:dim], "material": "steel"}
    grid = read_vtk(write(cell, suffix, **options, **({"plane": "strain"} if dim == 2 else {})).path)
    sizes = on_cells(through(vtkCellSizeFilter(), grid), "Area" if dim == 2 else "Volume")
    assert sizes @ on_cells(grid, "density") == pytest.approx(4 * cell.sum() / 2**dim)

    slopes, (lame, shear) = gradient(grid, "displacement_xy").reshape(-1, 3, 3), STEEL.lame()
    hooke = lame * np.einsum("nkk,ij->nij", slopes, np.eye(3)) + shear * (slopes + slopes.swapaxes(1, 2))
    stress = on_cells(grid, "stress_xy")
    assert stress == pytest.approx(1e-6 * hooke[:, [0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]], abs=0.01)
    modulus = ev.stiffness(cell, STEEL, dim=dim, plane="strain")[-1, -1]
    assert stress[:, 3].mean() * cell.mean() == pytest.approx(1e-9 * modulus, rel=2e-3)

    grid = read_vtk(write(cell, suffix, **options, physics="thermal").path)
    assert on_cells(grid, "flux_y") == pytest.approx(-15 * gradient(grid, "temperature_y"), abs=1e-3)


def test_vtk_keeps_grey_densities_where_they_are(write, ell):
    grid = read_vtk(write(ell * np.linspace(0.1, 1, 16), ".vtu", size=16).path)
    centres = vtk_to_numpy(through(vtkCellCenters(), grid).GetPoints().GetData())
    assert on_cells(grid, "density") == pytest.approx(0.07 + 0.06 * centres[:, 0])
    assert centres[centres[:, 0] > 3, 1].max() == 1.5

"""Abaqus decks and material cards, solved by CalculiX."""

from types import SimpleNamespace

import numpy as np
import pytest

from topozoo import evaluators as ev
from topozoo.evaluators.fem.element import VOIGT
from topozoo.evaluators.structures import Structure

STEEL, EPOXY = ev.MATERIALS["steel"], ev.MATERIALS["epoxy"]


def mean_stresses(printed, dim, area):
    """(step, component, axis), from the forces on the high faces."""
    return np.stack([printed[f"{axis}MAX"].sum(axis=1) for axis in "XYZ"[:dim]], axis=-1) / area


def stiffness(printed, dim, area):
    stress = mean_stresses(printed, dim, area)
    return np.array([stress[:, i, j] for i, j in VOIGT[dim]]) / 1e-3 * 1e6


def assert_close(found, expected, tolerance=1e-3):
    assert abs(found - expected).max() < tolerance * abs(expected).max()


@pytest.mark.parametrize("plane", ["stress", "strain"])
def test_a_periodic_2d_cell_with_an_island(write, calculix, blobs, plane):
    cell = blobs(24, 2)
    cell[8, 8] = True
    done = write(cell, ".inp", size=4, thickness=12, material="steel", plane=plane)
    assert any("1 elements in loose bodies" in note for note in done.notes)
    assert_close(stiffness(calculix(done.path), 2, 4 * 12), ev.stiffness(cell, STEEL, plane=plane))


def test_a_periodic_3d_cell_of_two_materials(write, calculix, blobs):
    cell = blobs(6, 3)
    printed = calculix(write(cell, ".inp", size=1, material="steel", fill="epoxy").path)
    assert_close(stiffness(printed, 3, 1), ev.stiffness(cell, {0: EPOXY, 1: STEEL}, dim=3))


@pytest.mark.parametrize("dim", [2, 3])
def test_a_periodic_cell_under_heat(write, calculix, blobs, dim):
    cell = blobs(8, dim)
    printed = calculix(write(cell, ".inp", size=10, material="steel", physics="thermal").path)
    assert_close(mean_stresses(printed, dim, 100)[:, 0], ev.conductivity(cell, STEEL, dim=dim))


@pytest.mark.parametrize("dim", [2, 3])
def test_a_specimen_of_columns_between_its_ends(write, calculix, dim):
    cell = np.zeros((4,) * dim, bool)
    cell[..., 1:3] = True
    options = {"size": 5, "tile": (2,) * dim, "material": "steel"}
    area, end = (25, "YMAX") if dim == 2 else (50, "ZMAX")
    force = calculix(write(cell, ".inp", **options).path)[end][0].sum(axis=0)[dim - 1]
    assert force == pytest.approx(-1e-3 * 200e3 * area, rel=1e-5)
    heat = calculix(write(cell, ".inp", physics="thermal", **options).path)[end].sum()
    assert heat == pytest.approx(15 * area, rel=1e-5)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_homogenised_card_in_a_full_cell_gives_the_cells_tensor(write, calculix, blobs, dim):
    def solve(cell, physics):
        card = write(cell, ".inp", homogenised=True, material="steel").path.read_text()
        assert float(card.split("*DENSITY")[1]) == pytest.approx(8e-9 * cell.mean())
        deck = write(np.ones((2,) * dim), ".inp", size=1, physics=physics).path
        before, rest = deck.read_text().split("*MATERIAL")
        after = rest[rest.index("*SOLID SECTION") :].replace("MATERIAL1", "HOMOGENISED")
        deck.write_text(before + card + after)
        return calculix(deck)

    cell = blobs(8, dim)
    assert_close(stiffness(solve(cell, "elastic"), dim, 1), ev.stiffness(cell, STEEL, dim=dim))
    mirrored = np.pad(cell, (0, 8), "symmetric")
    found = mean_stresses(solve(mirrored, "thermal"), dim, 1)[:, 0]
    assert_close(found, ev.conductivity(mirrored, STEEL, dim=dim))


@pytest.mark.parametrize(
    ("shape", "physics"), [((6, 20), "elastic"), ((3, 6, 10), "elastic"), ((6, 20), "thermal")]
)
def test_a_part_carries_its_supports_loads_and_weight(write, calculix, shape, physics):
    dim, elastic = len(shape), physics == "elastic"
    nodes, components = [size + 1 for size in shape], dim if elastic else 1
    supports, loads = np.zeros((*nodes, components), int), np.zeros((*nodes, components, 3))
    gravity, cells = np.zeros((components, 3)), np.ones(shape, bool)
    supports[..., 0, :], loads[..., -1, -1, 0, 0], loads[..., 0, 5, -1, 2] = 1, 30, -20
    gravity[-1, 1], cells[..., 2:4, 3:8] = -9810 * elastic, False
    structure = Structure(
        physics,
        ev.Material(young=114e3, poisson=0.34, conductivity=6.7, density=4.43e-9),
        np.ones(shape, bool),
        supports,
        loads,
        gravity,
        support_names=("wall",),
        cases=("pull\n*END STEP", "own weight", "Stoß"),
        spacing=2.0,
        origin=(5.0, -3.0, 1.0),
        thickness=10.0,
        background=0 if elastic else 0.01,
    )
    model = SimpleNamespace(cells=cells, structure=structure, sample=None)
    printed = calculix(write(model, ".inp").path)
    deflection = np.linalg.norm(printed["NODES"], axis=2).max(axis=1)
    assert deflection == pytest.approx(structure.analyse(cells * 1.0).deflection, rel=2e-3, abs=1e-12)

"""The homogenised material of a cell, as a card for a coarse model of a part that is made of it."""

from pathlib import Path

import numpy as np

from topozoo import evaluators as ev
from topozoo.export.abaqus import UNITS, keyword
from topozoo.export.design import Design
from topozoo.export.elements import count_made
from topozoo.export.nastran import entry
from topozoo.export.specimen import Made, Specimen
from topozoo.export.text import inert

ABAQUS = [0, 1, 2, 5, 4, 3]  # the places in Voigt order of 11, 22, 33, 12, 13, 23
NASTRAN = [0, 1, 2, 5, 3, 4]  # and of xx, yy, zz, xy, yz, zx
IN_PLANE = [0, 1, 5]


def write_abaqus_card(specimen: Specimen, path: Path) -> Made:
    design = specimen.design
    stiffness, conductivity, density = _constants(design)
    text = f"** Homogenised from {inert(design.name)}\n** {UNITS}\n"
    text += "** Abaqus needs an *ORIENTATION on each section that uses it.\n*MATERIAL, NAME=HOMOGENISED\n"
    if stiffness is not None:
        text += keyword("ELASTIC, TYPE=ANISO", stiffness[np.ix_(ABAQUS, ABAQUS)][np.tril_indices(6)])
    if conductivity is not None and abs(np.triu(conductivity, 1)).max() < 1e-9 * conductivity.max():
        text += keyword("CONDUCTIVITY, TYPE=ORTHO", conductivity.diagonal())
    elif conductivity is not None:
        order = "in Abaqus's order, 11 12 22 13 23 33; CalculiX needs them as 11 22 33 12 13 23"
        design.notes.append(f"the conductivities are {order}")
        text += f"** These are {order}.\n" + keyword(
            "CONDUCTIVITY, TYPE=ANISO", conductivity[np.tril_indices(3)]
        )
    path.write_text(text + (keyword("DENSITY", [density]) if density else ""), encoding="ascii")
    return count_made(specimen, design.solid)


def write_nastran_card(specimen: Specimen, path: Path) -> Made:
    design = specimen.design
    stiffness, conductivity, density = _constants(design)
    text = f"$ Homogenised from {inert(design.name)}\n$ {UNITS}\n"
    if stiffness is not None:
        name, order = ("MAT2", IN_PLANE) if design.dim == 2 else ("MAT9", NASTRAN)
        text += entry(name, [1, *stiffness[np.ix_(order, order)][np.triu_indices(len(order))], density])
    if conductivity is not None:
        text += entry("MAT5", [1, *conductivity[np.triu_indices(3)]])
    path.write_text(text, encoding="ascii")
    return count_made(specimen, design.solid)


def _constants(design: Design) -> tuple[np.ndarray | None, np.ndarray | None, float | None]:
    """The 6 x 6 stiffness, 3 x 3 conductivity and density, as far as the materials' constants are known."""
    materials, stiffness, conductivity = design.solvable_materials(), None, None
    shares = np.bincount(design.phases.ravel(), minlength=len(materials) + 1)[1:] / design.phases.size

    def mean(constant: str) -> float | None:
        values = [getattr(material, constant) for material in materials]
        return None if None in values else float(shares @ values)

    def conduct(constants: list[float]) -> np.ndarray:
        conductors = [ev.Material(conductivity=each) for each in constants]
        return ev.conductivity(design.phases, {0: None, **dict(enumerate(conductors, 1))}, dim=design.dim)

    if mean("young") is not None and mean("poisson") is not None:
        mapping = {0: None, **dict(enumerate(materials, 1))}
        stiffness = ev.stiffness(design.phases, mapping, dim=design.dim, plane=design.plane)
        if design.dim == 2:  # z is left uncoupled, so that both kinds of plane element get the 2D tensor
            flat, stiffness = stiffness, np.zeros((6, 6))
            stiffness[np.ix_(IN_PLANE, IN_PLANE)], stiffness[2, 2] = flat, mean("young")
            # Shear along the extrusion obeys the equation of conduction.
            stiffness[np.ix_([4, 3], [4, 3])] = conduct([material.lame()[1] for material in materials])
    if (along := mean("conductivity")) is not None:
        conductivity = np.diag([0, 0, along])
        conductivity[: design.dim, : design.dim] = conduct([each.need("conductivity") for each in materials])
    return stiffness, conductivity, mean("density")

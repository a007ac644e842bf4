"""Abaqus decks, in the keywords that CalculiX also runs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from topozoo.evaluators.materials import Material
from topozoo.export.conditions import Conditions, Step, Values, conditions_of
from topozoo.export.elements import Elements
from topozoo.export.specimen import Made, Specimen
from topozoo.export.text import inert, lines

UNITS = "Units: mm, N, MPa, tonne, s, mW and K."
ELEMENT_BYTES = {2: 80, 3: 130}
SIDES = {2: ["S4", "S2", "S1", "S3"], 3: ["S6", "S4", "S3", "S5", "S1", "S2"]}  # at XMIN, XMAX, YMIN, ...
TEMPERATURE = 11  # its number as a degree of freedom
SHEET = """** Isotropic in its plane. CalculiX solves a sheet as a solid, which is in plane stress at any
** thickness only if it has no Poisson's ratio across it.
"""


def write_deck(specimen: Specimen, path: Path) -> Made:
    design = specimen.design
    specimen.require_voxels(ELEMENT_BYTES[design.dim if design.physics == "elastic" else 3])
    materials, conditions = design.solvable_materials(), conditions_of(specimen)
    with path.open("w", encoding="ascii") as file:
        file.writelines(_Deck(conditions).text(materials))
    return conditions.elements.made


class _Deck:
    def __init__(self, conditions: Conditions) -> None:
        self.conditions, self.elements, self.specimen = (
            conditions,
            conditions.elements,
            conditions.elements.specimen,
        )
        self.design, self.nodes = self.specimen.design, self.elements.mesh.nodes
        self.thermal = self.design.physics == "thermal"
        self.first_dof = TEMPERATURE if self.thermal else 1
        # The two solvers share no flat element for heat, so there a sheet is one layer of bricks.
        self.layers = 2 if self.thermal and self.design.dim == 2 else 1  # of nodes
        self.dim = self.design.dim + self.layers - 1

    def text(self, materials: list[Material]) -> Iterator[str]:
        yield f"*HEADING\ntopozoo export\n** Of {inert(self.design.name)}\n** {UNITS}\n"
        yield from self._mesh()
        yield from self._faces(self.elements)
        for name, nodes in self.conditions.sets.items():
            yield from _set("NSET", name, self._numbers(nodes))
        if self.dim == 2:
            yield "*ORIENTATION, NAME=SHEET\n1., 0., 0., 0., 1., 0.\n"
        for number in np.unique(self.elements.materials):
            yield from _set("ELSET", f"PHASE{number}", np.flatnonzero(self.elements.materials == number) + 1)
            yield from self._material(number, materials[number - 1])
        yield from self._equations()
        if self.thermal:
            yield "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nNODES, 0.\n"
        yield from self._boundary(self.conditions.held)
        for number, step in enumerate(self.conditions.steps, 1):
            yield from self._step(number, step)

    def _numbers(self, nodes: ArrayLike) -> np.ndarray:
        """In the deck: in each layer, along the last axis."""
        return np.hstack([np.add(nodes, 1 + layer * self.nodes) for layer in range(self.layers)])

    def _reference(self, axis: int) -> int:
        return self.layers * self.nodes + axis + 1

    def _mesh(self) -> Iterator[str]:
        corners, points = self._numbers(self.elements.corners), self.elements.points
        points = np.vstack(
            [points + np.array([0, 0, k * self.specimen.thickness]) for k in range(self.layers)]
        )
        yield "*NODE, NSET=NODES\n"
        yield from lines("%d, %.10g, %.10g, %.10g\n", np.arange(len(points)) + 1, points)
        for axis, name in enumerate(self.conditions.references):
            yield f"*NODE, NSET={name}\n{self._reference(axis)}, 0., 0., 0.\n"
        flat = "CPS4" if self.design.plane == "stress" else "CPE4"
        kind = "DC3D8" if self.thermal else flat if self.dim == 2 else "C3D8"
        yield f"*ELEMENT, TYPE={kind}, ELSET=ELEMENTS\n"
        yield from lines("%d" + ", %d" * corners.shape[1] + "\n", np.arange(len(corners)) + 1, corners)

    def _faces(self, elements: Elements) -> Iterator[str]:
        for (axis, high), side in zip(np.ndindex(self.design.dim, 2), SIDES[self.dim]):
            nodes, name = elements.face(axis, bool(high)), "XYZ"[axis] + ("MAX" if high else "MIN")
            if nodes.any():
                touching = nodes[elements.mesh.corners].any(axis=1)
                yield from _set("NSET", name, self._numbers(np.flatnonzero(nodes)))
                yield from _set("ELSET", f"{name}_ELEMENTS", np.flatnonzero(touching) + 1)
                yield f"*SURFACE, NAME={name}_FACE, TYPE=ELEMENT\n{name}_ELEMENTS, {side}\n"

    def _material(self, number: int, material: Material) -> Iterator[str]:
        yield f"*MATERIAL, NAME=MATERIAL{number}\n"
        young, poisson = material.young, material.poisson
        if young and poisson is not None and self.dim == 2 and self.design.plane == "stress":
            shear = material.lame()[1]
            yield SHEET + keyword(
                "ELASTIC, TYPE=ENGINEERING CONSTANTS", [*[young] * 3, poisson, 0, 0, *[shear] * 3]
            )
        elif young and poisson is not None:
            yield keyword("ELASTIC", [young, poisson])
        if material.conductivity is not None:
            yield keyword("CONDUCTIVITY", [material.conductivity])
        if material.density:
            yield keyword("DENSITY", [material.density])
        sheet = f", ORIENTATION=SHEET\n{self.specimen.thickness:.10g}" if self.dim == 2 else ""
        yield f"*SOLID SECTION, ELSET=PHASE{number}, MATERIAL=MATERIAL{number}{sheet}\n"

    def _equations(self) -> Iterator[str]:
        ties, dofs = self.conditions.ties, [TEMPERATURE] if self.thermal else range(1, self.dim + 1)
        if ties is None:
            return
        yield "*EQUATION\n"
        nodes, images = self._numbers(ties[:, 0]), self._numbers(ties[:, 1])
        for node, image, periods in zip(nodes.tolist(), images.tolist(), ties[:, 2:].tolist() * self.layers):
            terms = [(node, 1), (image, -1), *((self._reference(i), -k) for i, k in enumerate(periods) if k)]
            for dof in dofs:
                words = [f"{each}, {dof}, {factor}." for each, factor in terms]
                yield "\n".join([str(len(terms)), ", ".join(words[:4]), *words[4:], ""])  # four to a line

    def _boundary(self, values: Values) -> Iterator[str]:
        yield "*BOUNDARY\n" if values else ""
        for where, component, value in values:
            dof = self.first_dof + component
            for each in [where] if isinstance(where, str) else self._numbers(where):
                yield f"{each}, {dof}, {dof}, {value:.10g}\n"

    def _step(self, number: int, step: Step) -> Iterator[str]:
        yield f"** Step {number}: {inert(step.title)}\n*STEP\n"
        yield "*HEAT TRANSFER, STEADY STATE\n1., 1.\n" if self.thermal else "*STATIC\n"
        yield from self._boundary(step.imposed)
        if self.design.structure:
            yield f"*{'CFLUX' if self.thermal else 'CLOAD'}, OP=NEW\n"
            for node, component, load in step.loads:
                for each in self._numbers(node):
                    yield f"{each}, {self.first_dof + component}, {load / self.layers:.10g}\n"
        if any(each.gravity is not None for each in self.conditions.steps):
            yield "*DLOAD, OP=NEW\n"
        if step.gravity is not None:
            size = np.linalg.norm(step.gravity)
            yield from lines(
                "PHASE1, GRAV" + ", %.10g" * 4 + "\n", np.r_[size, step.gravity / size, 0][None, :4]
            )
        field, reaction, stress = ("NT", "RFL", "HFL") if self.thermal else ("U", "RF", "S")
        if self.design.structure:
            yield f"*NODE PRINT, NSET=NODES\n{field}\n"
        for name in self.conditions.reactions:
            yield f"*NODE PRINT, NSET={name}, TOTALS=YES\n{reaction}\n"
        yield f"*NODE FILE\n{field}\n*EL FILE\n{stress}\n*END STEP\n"


def keyword(name: str, values: ArrayLike) -> str:
    """With its numbers, eight to a line."""
    rows = np.split(np.asarray(values), range(8, np.size(values), 8))
    return f"*{name}\n" + "".join(", ".join(f"{value:.10g}" for value in row) + "\n" for row in rows)


def _set(kind: str, name: str, members: np.ndarray) -> Iterator[str]:
    if len(members) > 1 and members[-1] - members[0] == len(members) - 1:
        yield f"*{kind}, {kind}={name}, GENERATE\n{members[0]}, {members[-1]}, 1\n"
        return
    yield f"*{kind}, {kind}={name}\n"
    for row in np.split(members, range(10, len(members), 10)):
        yield ", ".join(map(str, row.tolist())) + "\n"

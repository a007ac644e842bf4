"""Abaqus decks, in the keywords that CalculiX also runs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from topozoo.evaluators.materials import Material
from topozoo.export.conditions import Conditions, Step, Values, conditions_of
from topozoo.export.elements import Elements
from topozoo.export.specimen import Made, Specimen
from topozoo.export.text import inert, lines

UNITS = "Units: mm, N, MPa, tonne, s, mW and K."
ELEMENT_BYTES = {2: 80, 3: 130}
SIDES = {2: ["S4", "S2", "S1", "S3"], 3: ["S6", "S4", "S3", "S5", "S1", "S2"]}  # at XMIN, XMAX, YMIN, ...
TEMPERATURE = 11  # its number as a degree of freedom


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
        # The two solvers share no flat element for heat, so a sheet is a layer of bricks with tied faces.
        self.layered = self.thermal and self.design.dim == 2
        self.dim = 3 if self.layered else self.design.dim

    def text(self, materials: list[Material]) -> Iterator[str]:
        yield f"*HEADING\ntopozoo export\n** Of {inert(self.design.name)}\n** {UNITS}\n"
        yield from self._mesh()
        yield from self._faces(self.elements)
        for name, nodes in self.conditions.sets.items():
            yield from _set("NSET", name, nodes)
        for number in np.unique(self.elements.materials):
            yield from _set("ELSET", f"PHASE{number}", np.flatnonzero(self.elements.materials == number))
            yield from self._material(number, materials[number - 1])
        yield from self._equations()
        if self.thermal:
            yield "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nNODES, 0.\n"
        yield from self._boundary(self.conditions.held)
        for number, step in enumerate(self.conditions.steps, 1):
            yield from self._step(number, step)

    def _mesh(self) -> Iterator[str]:
        points, corners = self.elements.points, self.elements.corners + 1
        node = "%d, %.10g, %.10g, %.10g\n"
        references = self.design.dim if self.conditions.ties is not None else 0
        yield "*NODE, NSET=NODES\n"
        yield from lines(node, np.arange(self.nodes) + 1, points)
        if self.layered:
            corners = np.hstack([corners, corners + self.nodes + references])
            points[:, 2] = self.specimen.thickness
            yield from lines(node, np.arange(self.nodes) + self.nodes + references + 1, points)
        if references:
            yield "*NODE\n"
            yield from lines(node, np.arange(references) + self.nodes + 1, np.zeros((references, 3)))
        flat = "CPS4" if self.design.plane == "stress" else "CPE4"
        kind = "DC3D8" if self.thermal else flat if self.dim == 2 else "C3D8"
        yield f"*ELEMENT, TYPE={kind}, ELSET=ELEMENTS\n"
        yield from lines("%d" + ", %d" * corners.shape[1] + "\n", np.arange(len(corners)) + 1, corners)

    def _faces(self, elements: Elements) -> Iterator[str]:
        for index, side in enumerate(SIDES[self.dim][: 2 * self.design.dim]):
            nodes, name = (
                elements.face(index // 2, bool(index % 2)),
                "XYZ"[index // 2] + ("MIN", "MAX")[index % 2],
            )
            if nodes.any():
                yield from _set("NSET", name, np.flatnonzero(nodes))
                yield from _set(
                    "ELSET", f"{name}_ELEMENTS", np.flatnonzero(nodes[elements.corners].any(axis=1))
                )
                yield f"*SURFACE, NAME={name}_FACE, TYPE=ELEMENT\n{name}_ELEMENTS, {side}\n"

    def _material(self, number: int, material: Material) -> Iterator[str]:
        yield f"*MATERIAL, NAME=MATERIAL{number}\n"
        if material.young is not None and material.poisson is not None:
            yield f"*ELASTIC\n{material.young:.10g}, {material.poisson:.10g}\n"
        if material.conductivity is not None:
            yield f"*CONDUCTIVITY\n{material.conductivity:.10g}\n"
        if material.density:
            yield f"*DENSITY\n{material.density:.10g}\n"
        yield f"*SOLID SECTION, ELSET=PHASE{number}, MATERIAL=MATERIAL{number}\n"
        if self.dim == 2:
            yield f"{self.specimen.thickness:.10g}\n"

    def _equations(self) -> Iterator[str]:
        ties = self.conditions.ties
        if self.layered:
            nodes = np.arange(self.nodes) + 1
            above = nodes + self.nodes + (0 if ties is None else self.design.dim)
            yield "*EQUATION\n"
            yield from lines(f"2\n%d, {TEMPERATURE}, 1., %d, {TEMPERATURE}, -1.\n", above, nodes)
        if ties is None:
            return
        yield "*EQUATION\n"
        for node, image, *periods in ties.tolist():
            terms = [
                (node, 1),
                (image, -1),
                *((self.nodes + axis, -k) for axis, k in enumerate(periods) if k),
            ]
            for dof in range(self.first_dof, self.first_dof + (1 if self.thermal else self.dim)):
                words = [f"{each + 1}, {dof}, {factor}." for each, factor in terms]
                yield "\n".join([str(len(terms)), ", ".join(words[:4]), *words[4:], ""])  # four to a line

    def _boundary(self, values: Values) -> Iterator[str]:
        yield "*BOUNDARY\n" if values else ""
        for where, component, value in values:
            dof = self.first_dof + component
            yield f"{where if isinstance(where, str) else where + 1}, {dof}, {dof}, {value:.10g}\n"

    def _step(self, number: int, step: Step) -> Iterator[str]:
        yield f"** Step {number}: {inert(step.title)}\n*STEP\n"
        yield "*HEAT TRANSFER, STEADY STATE\n1., 1.\n" if self.thermal else "*STATIC\n"
        yield from self._boundary(step.imposed)
        if self.design.structure:
            yield f"*{'CFLUX' if self.thermal else 'CLOAD'}, OP=NEW\n"
            yield from (
                f"{int(node) + 1}, {self.first_dof + i}, {value:.10g}\n" for node, i, value in step.loads
            )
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


def _set(kind: str, name: str, members: np.ndarray) -> Iterator[str]:
    if len(members) > 1 and members[-1] - members[0] == len(members) - 1:
        yield f"*{kind}, {kind}={name}, GENERATE\n{members[0] + 1}, {members[-1] + 1}, 1\n"
        return
    yield f"*{kind}, {kind}={name}\n"
    for row in np.split(members + 1, range(10, len(members), 10)):
        yield ", ".join(map(str, row.tolist())) + "\n"

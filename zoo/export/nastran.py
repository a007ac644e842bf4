"""NASTRAN bulk data: the mesh that COMSOL imports, with a property for each material."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from topozoo.export.abaqus import ELEMENT_BYTES, UNITS
from topozoo.export.elements import Elements
from topozoo.export.specimen import Made, Specimen
from topozoo.export.text import inert, lines

GRID = "GRID*   %16d                %16.8E%16.8E\n*       %16.8E\n"
ELEMENT = {2: "CQUAD4  " + "%8d" * 6 + "\n", 3: "CHEXA   " + "%8d" * 8 + "+\n+       %8d%8d\n"}


def write_bulk(specimen: Specimen, path: Path) -> Made:
    design = specimen.design
    specimen.require_voxels(ELEMENT_BYTES[design.dim] + 70)
    elements = Elements(specimen, specimen.grid(design.phases))
    with path.open("w", encoding="ascii") as file:
        file.write(f"$ topozoo export of {inert(design.name)}\n$ {UNITS}\nBEGIN BULK\n")
        file.writelines(lines(GRID, np.arange(elements.mesh.nodes) + 1, elements.points))
        numbers = np.arange(len(elements.corners)) + 1
        file.writelines(lines(ELEMENT[design.dim], numbers, elements.materials, elements.corners + 1))
        for number, material in enumerate(design.solvable_materials(), 1):
            if design.dim == 3:
                file.write(entry("PSOLID", [number, number]))
            else:  # a second material of -1 means plane strain
                strain = -1 if design.plane == "strain" else None
                file.write(entry("PSHELL", [number, number, float(specimen.thickness), strain]))
            constants = [material.young, None, material.poisson, material.density]
            if material.young is not None:
                file.write(
                    entry("MAT1", [number, *(each if each is None else float(each) for each in constants)])
                )
            if material.conductivity is not None:
                file.write(entry("MAT4", [number, float(material.conductivity)]))
        file.write("ENDDATA\n")
    return elements.made


def entry(name: str, values: Iterable[float | None]) -> str:
    """In the large format, with four fields to a line."""
    fields = [
        "" if each is None else f"{each:.8E}" if isinstance(each, float) else str(each) for each in values
    ]
    rows = ["".join(each.rjust(16) for each in fields[at : at + 4]) for at in range(0, len(fields), 4)]
    return f"{name + '*':8}" + "\n*       ".join(rows) + "\n"

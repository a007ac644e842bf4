import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

SHAPE, MATERIAL, SOLVING, READING = (
    Parameter(group=Group.create_ordered(name)) for name in ("Shape", "Material", "Solving", "Reading")
)
SEVERAL = Parameter(consume_multiple=True)


def export(
    source: str,
    /,
    *,
    to: Path,
    design: int | None = None,
    overwrite: bool = False,
    size: Annotated[float | None, SHAPE] = None,
    tile: Annotated[list[int] | None, SHAPE, SEVERAL] = None,
    box: Annotated[list[float] | None, SHAPE, SEVERAL] = None,
    thickness: Annotated[float | None, SHAPE] = None,
    skin: Annotated[float | None, SHAPE] = None,
    skin_on: Annotated[str | None, SHAPE] = None,
    grips: Annotated[float | None, SHAPE] = None,
    resolution: Annotated[int | None, SHAPE] = None,
    blocky: Annotated[bool, SHAPE] = False,
    drop_loose: Annotated[bool, SHAPE] = False,
    material: Annotated[str | None, MATERIAL] = None,
    young: Annotated[float | None, MATERIAL] = None,
    poisson: Annotated[float | None, MATERIAL] = None,
    conductivity: Annotated[float | None, MATERIAL] = None,
    density: Annotated[float | None, MATERIAL] = None,
    fill: Annotated[str | None, MATERIAL] = None,
    label: Annotated[list[str] | None, MATERIAL] = None,
    physics: Annotated[Literal["elastic", "thermal"] | None, SOLVING] = None,
    plane: Annotated[Literal["stress", "strain"] | None, SOLVING] = None,
    boundary: Annotated[Literal["periodic", "ends"] | None, SOLVING] = None,
    homogenised: Annotated[bool, SOLVING] = False,
    invert: Annotated[bool, READING] = False,
    threshold: Annotated[float | None, READING] = None,
    dim: Annotated[Literal[2, 3] | None, READING] = None,
    key: Annotated[str | None, READING] = None,
    axes: Annotated[str | None, READING] = None,
) -> None:
    """Write a design as a part, drawing, mesh or solver deck, in millimetres, and check it for printing.

    A run's own cell size and material are the defaults. An optimised part has its own size, place and loads.

    Args:
        source: A run folder, a designs.csv, a GeNN or SIMP model, or any cell file that `evaluate` reads.
        to: The file. Its suffix is the format: .stl, .3mf, .svg, .dxf, .png, .vtk, .vtu, .inp (Abaqus and
            CalculiX), or .bdf and .nas (NASTRAN and COMSOL).
        design: Which design, or row of designs.csv, counting from 1. The first by default.
        overwrite: Replace the file if it exists.
        size: One cell's edge along x, in mm. For a part, it scales the design space to that length.
        tile: How many cells along x, y (and z).
        box: Or the size to fill along x, y (and z), in mm. Cells are cut where they do not fit.
        thickness: How far a 2D cell is extruded, in mm.
        skin: The thickness in mm of solid plates at the bottom and top. They lie inside the size.
        skin_on: The axes whose ends get skins, such as xz; by default y in 2D and z in 3D.
        grips: The length in mm of solid blocks that are added below and above.
        resolution: Voxels along the cell's longest edge. Fewer make a smaller mesh.
        blocky: Keep the voxels' steps, in place of a smooth surface.
        drop_loose: Keep only the largest body, without the scraps that the edges cut loose.
        material: The solid: steel, copper, aluminium, titanium, epoxy, pla or rubber.
        young: The solid's Young's modulus, in Pa.
        poisson: The solid's Poisson's ratio.
        conductivity: The solid's conductivity, in W/m/K.
        density: The solid's density, in kg/m3.
        fill: What fills the void in a mesh: a name, or constants such as young=3e9,poisson=0.35.
        label: What a value or grey level is: 255=steel, 0=void or 2=conductivity=40. Give one for each.
        physics: What a deck or a VTK file solves; elastic, unless the design is for heat alone.
        plane: For 2D cells: a thin plate (stress) or a long extrusion (strain).
        boundary: A deck's steps: periodic (for one cell by default), or pressed between its ends (for more).
        homogenised: Write the cell's effective material as an .inp or .bdf card, in place of its mesh.
        invert: Swap solid and void.
        threshold: The value or grey level that parts solid from void.
        dim: Whether three axes are a stack of 2D cells or one 3D cell.
        key: Which array of an NPZ or MAT file.
        axes: The order of a stored volume's axes; yxz for MATLAB's rows, columns and pages.
    """
    options = dict(locals())
    from topozoo.cli.evaluation.materials import parse_label, parse_material
    from topozoo.export import export

    options |= {name: parse_material(text) for name in ("material", "fill") if (text := options[name])}
    if label:
        options["label"] = dict(map(parse_label, label))
    done = export(**options)
    print(done.notes[0], *(f"note: {note}" for note in done.notes[1:]), sep="\n", file=sys.stderr)
    print(
        f"{done.path}: {' x '.join(f'{side:.6g}' for side in done.size)} mm, {to.stat().st_size / 1e6:.3g} MB"
    )
    for name, value in done.check.rows().items():
        print(f"  {name:26}{value}")

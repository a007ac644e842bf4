import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from topozoo.errors import InputError, TopozooError

Kind = Literal["conductivity", "stiffness", "transmission", "bands", "morphology"]
MATERIAL, SOLVING, READING = (
    Parameter(group=Group.create_ordered(name)) for name in ("Material", "Solving", "Reading")
)


def evaluate(
    kind: Kind,
    /,
    *files: Path,
    json: bool = False,
    plots: Path | None = None,
    material: Annotated[str | None, MATERIAL] = None,
    young: Annotated[float | None, MATERIAL] = None,
    poisson: Annotated[float | None, MATERIAL] = None,
    conductivity: Annotated[float | None, MATERIAL] = None,
    density: Annotated[float | None, MATERIAL] = None,
    fill: Annotated[str | None, MATERIAL] = None,
    label: Annotated[list[str] | None, MATERIAL] = None,
    plane: Annotated[Literal["stress", "strain"], SOLVING] = "stress",
    tolerance: Annotated[float, SOLVING] = 1e-4,
    refine: Annotated[int, SOLVING] = 1,
    size: Annotated[str | None, SOLVING] = None,
    frequencies: Annotated[tuple[float, float, int], SOLVING] = (1000, 5000, 200),
    loss: Annotated[float, SOLVING] = 0.1,
    bands: Annotated[int, SOLVING] = 10,
    invert: Annotated[bool, READING] = False,
    threshold: Annotated[float | None, READING] = None,
    dim: Annotated[Literal[2, 3] | None, READING] = None,
    key: Annotated[str | None, READING] = None,
    axes: Annotated[str, READING] = "zyx",
    resolution: Annotated[int, READING] = 100,
) -> None:
    """Solve or measure periodic cells from pictures, arrays, text or STL files.

    With no material, tensors are relative to the solid's constants, with a Poisson's ratio of 0.3.

    Args:
        kind: What to find.
        files: PNG, JPEG, BMP, GIF, WebP, TIFF (stacks too), NPY, NPZ, MAT, text, CSV or STL. Dark is solid.
        json: Print a list of objects, in SI units, in place of the table.
        plots: A new or empty folder, for a plot of each result.
        material: The solid: steel, copper, aluminium, titanium, epoxy, pla or rubber.
        young: The solid's Young's modulus, in Pa.
        poisson: The solid's Poisson's ratio.
        conductivity: The solid's conductivity, in W/m/K.
        density: The solid's density, in kg/m3.
        fill: What fills the void: a name, or constants such as young=3e9,poisson=0.35.
        label: What a value or grey level is: 255=steel, 0=void or 2=conductivity=40. Give one for each.
        plane: For 2D cells: a thin plate (stress) or a long extrusion (strain).
        tolerance: The error allowed in a tensor, relative to its largest entry.
        refine: Elements along the edge of each pixel.
        size: The width of a cell, for waves: 128 (mm), 128mm or 0.128m.
        frequencies: For transmission: the lowest and highest in Hz, and how many.
        loss: The loss factor, for transmission.
        bands: How many bands to search for gaps.
        invert: Swap solid and void.
        threshold: The value or grey level that parts solid from void.
        dim: Whether three axes are a stack of 2D cells or one 3D cell.
        key: Which array of an NPZ or MAT file.
        axes: The order of a stored volume's axes; yxz for MATLAB's rows, columns and pages.
        resolution: Voxels along the longest edge of an STL.
    """
    if not files:
        raise InputError("give at least one file to evaluate")
    from topozoo.cli.evaluation import materials, results, tables
    from topozoo.io.cells import read_cells

    constants = {"young": young, "poisson": poisson, "conductivity": conductivity, "density": density}
    makeup = materials.choose(kind, material, constants, fill, label)
    job = results.Job(
        kind, makeup, plane, tolerance, refine, materials.metres(kind, size), frequencies, loss, bands, plots
    )
    rows, failed = [], False
    for file in files:
        try:
            cells = read_cells(
                file,
                dim=dim,
                invert=invert,
                threshold=threshold,
                labels=bool(label),
                key=key,
                axes=axes,
                resolution=resolution,
            )
            rows += job.run(file, cells)
        except (TopozooError, OSError) as error:  # one bad file does not lose the others
            print(
                "error:",
                f"{file}: {error.strerror}" if isinstance(error, OSError) else error,
                file=sys.stderr,
            )
            failed = True
    if rows:
        print(tables.as_json(rows) if json else tables.as_table(kind, rows))
    if failed:
        sys.exit(1)

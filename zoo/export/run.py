"""`export`: from a source and a suffix to a whole file, and its print check."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from topozoo.errors import InputError
from topozoo.export.options import LAYOUT, MATERIAL, READING, SOLVING, Options
from topozoo.export.sources import Source, read_design
from topozoo.export.specimen import lay_out
from topozoo.geometry.printing import PrintCheck, check_printing
from topozoo.runs.files import atomic


class Format(NamedTuple):
    writer: str  # imported on use, since each has libraries of its own
    options: set[str]  # those that it can honour, besides the ones for reading


SHAPING = LAYOUT | {"blocky", "drop_loose"}
MESHING = LAYOUT | MATERIAL | SOLVING
FORMATS = {
    ".stl": Format("parts:write_stl", SHAPING | MATERIAL | {"thickness"}),
    ".3mf": Format("parts:write_3mf", SHAPING | MATERIAL | {"thickness"}),
    ".svg": Format("drawings:write_svg", SHAPING),
    ".dxf": Format("drawings:write_dxf", SHAPING),
    ".png": Format("drawings:write_png", LAYOUT),
    ".inp": Format("abaqus:write_deck", MESHING | {"thickness", "boundary"}),
    **dict.fromkeys((".bdf", ".nas"), Format("nastran:write_bulk", MESHING | {"thickness"})),
    **dict.fromkeys((".vtk", ".vtu"), Format("paraview:write_vtk", MESHING)),
}
HOMOGENISING = MATERIAL | SOLVING | {"homogenised", "size", "resolution"}
CARDS = {
    ".inp": Format("cards:write_abaqus_card", HOMOGENISING),
    **dict.fromkeys((".bdf", ".nas"), Format("cards:write_nastran_card", HOMOGENISING)),
}


@dataclass(frozen=True)
class Exported:
    path: Path
    size: tuple[float, ...]  # along x, y (and z), in mm
    check: PrintCheck
    notes: list[str]  # what was read, assumed or left out


def export(source: Source, to: str | Path, *, overwrite: bool = False, **options: Any) -> Exported:
    """Write a design in the format that the suffix of `to` names, in millimetres.

    Args:
        source: A run folder, a designs.csv, a cell file, an optimised model or its name, or an array or
            tensor: one cell, or with `dim` a stack of them.
        to: An .stl, .3mf, .svg, .dxf, .png, .vtk, .vtu, .inp, .bdf or .nas file.
        overwrite: Replace that file if it exists.
        options: Those of `topozoo export`, such as `size=20, tile=(5, 5), thickness=60`. `material` and
            `fill` are names or Materials in SI units, and `label` maps each value to a Material or None.
    """
    path, chosen = Path(to), Options(**options)
    formats = CARDS if chosen.homogenised else FORMATS
    if (form := formats.get(path.suffix.lower())) is None:
        what = "a homogenised card" if chosen.homogenised else "an export"
        raise InputError(f"{path}: the suffix of {what} is one of {', '.join(formats)}")
    unusable = {each.name for each in fields(Options)} - form.options - READING - {"label"}
    chosen.refuse(unusable, "a homogenised card" if chosen.homogenised else f"a {path.suffix} file")
    if path.is_dir() or (
        path.exists() and isinstance(source, str | Path) and path.resolve() == Path(source).resolve()
    ):
        raise InputError(f"{path} is a folder or the source itself; choose another --to")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another --to, or give --overwrite")

    design = read_design(source, chosen)
    if design.structure and form.options >= SOLVING:
        chosen.refuse(MATERIAL | {"size", "thickness"}, "the mesh of an optimised part, which keeps its own")
    specimen = lay_out(design, chosen)
    if design.dim == 2 and "thickness" in form.options and not (chosen.thickness or design.structure):
        design.notes.append(f"it is {specimen.thickness:g} mm thick, as the cell is wide; give --thickness")
    with atomic(path) as scratch:
        made = resolve_name(f"topozoo.export.{form.writer}")(specimen, scratch)
        check = check_printing(
            design.solid, design.spacing, periodic=not design.structure, density=design.density
        )

    wall = min(check.wall, chosen.skin or check.wall)
    check = replace(check, wall=wall, pores=made.pores, bodies=made.bodies, volume=made.volume)
    if made.bodies > 1 and "drop_loose" in form.options:
        design.notes.append(f"it is {made.bodies} separate bodies; --drop-loose keeps only the largest")
    shape = " x ".join(map(str, design.solid.shape[::-1])) + (" pixels" if design.dim == 2 else " voxels")
    read = f"{design.name}: {shape}, solid fraction {design.solid.mean():.4f}"
    return Exported(path, tuple(made.size.tolist()), check, [read, *dict.fromkeys(design.notes)])

"""Designs from run folders, tables of lattices, models, cell files and arrays."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.batch import Batch
from topozoo.evaluators.materials import Material
from topozoo.export.cells import Known, as_design, chosen_material
from topozoo.export.design import Design, in_millimetres
from topozoo.export.options import LAYOUT, MATERIAL, READING, SOLVING, Options
from topozoo.export.tables import is_table, read_row
from topozoo.io.cells import read_cells
from topozoo.runs.files import read_record
from topozoo.runs.folder import SUMMARY, WORK

Source = Any  # a path, a model's name, a model, or an array or tensor of cells


def read_design(source: Source, options: Options) -> Design:
    if hasattr(source, "structure"):
        return _part(source, "the model", options)
    if not isinstance(source, str | Path):
        return _array(source, options)
    path = Path(source)
    mistyped = len(path.parts) > 1 and path.parent.is_dir()  # so not a model's name or a repo
    if not (path.exists() or path.suffix or mistyped):
        return _model(source, options)
    if path.is_dir():
        path = _in_folder(path)
    if path.is_dir():
        return _model(path, options)
    if is_table(path):
        options.refuse((READING - {"design"}) | {"label"}, "a table of lattices")
        return as_design(*read_row(path, options), options)

    summary = _summary(path.parent) if path.name == "designs.npz" else {}
    if "method" in summary:
        return _model(path.parent / "model", options)
    reading = options.pick(READING - {"design"})
    if path.suffix.lower() == ".stl":
        reading |= options.pick({"resolution"})
    cells = read_cells(path, labels=bool(options.label), **reading)
    known = _steered(summary) if "task" in summary.get("recipe", {}) else _beside(path, options)
    return _one_of(cells, replace(known, name=str(path)), options)


def _in_folder(folder: Path) -> Path:
    for name in ("designs.npz", "designs.csv"):
        if (folder / name).exists():
            return folder / name
    if (folder / WORK).exists():
        raise InputError(f"{folder} holds an unfinished run; repeat its command to finish it")
    if not (folder / "config.json").exists():
        raise InputError(f"{folder} holds no designs.npz, designs.csv or model")
    return folder


def _summary(folder: Path) -> dict[str, Any]:
    return read_record(folder / SUMMARY, limit=2**26) if (folder / SUMMARY).exists() else {}


def _steered(summary: dict[str, Any]) -> Known:
    task, measured = summary["recipe"]["task"], summary["designs"][0]
    return Known(
        size=task["cell_mm"],
        material=Material(**task["material"]),
        fill=task["filler"] and Material(**task["filler"]),
        plane=task["plane"],
        physics="thermal" if "conductivity" in measured and "stiffness" not in measured else None,
    )


def _beside(path: Path, options: Options) -> Known:
    """What an STL file says of its own size, or an inversion of its cells/TARGET-RANK.npz."""
    if path.suffix.lower() == ".stl":
        import trimesh

        return Known(size=float(trimesh.load_mesh(path, process=False).extents[0]))
    table = path.resolve().parent.parent / "designs.csv"
    if path.resolve().parent.name == "cells" and table.exists() and is_table(table):
        with suppress(InputError):  # its row may have been deleted
            return read_row(table, options, file=f"cells/{path.name}")[1]
    return Known()


def _array(source: Any, options: Options) -> Design:
    options.refuse({"invert", "threshold", "key", "axes"}, "an array")
    cells = Batch(source, options.dim or min(max(np.ndim(source), 2), 3)).cells
    if not options.label and not 0 <= cells.min() <= cells.max() <= 1:
        raise InputError("the array holds values outside 0 to 1; give a `label` for each")
    return _one_of(cells, Known("the array"), options)


def _one_of(cells: np.ndarray, known: Known, options: Options) -> Design:
    number = options.design or 1
    if number > len(cells):
        raise InputError(f"{known.name} has no design {number}; it holds {len(cells)}")
    design = as_design(cells[number - 1], known, options)
    if len(cells) > 1 and not options.design:
        design.notes.append(f"this is design 1 of {len(cells)}; choose another with --design")
    return design


def _model(source: str | Path, options: Options) -> Design:
    from topozoo.loading import from_pretrained

    model = from_pretrained(source)
    if not hasattr(model, "structure"):
        raise InputError(f"{source} is a model that holds no design; export what it samples or designs")
    return _part(model, str(source), options)


def _part(model: Any, name: str, options: Options) -> Design:
    fixed = LAYOUT | SOLVING | READING | {"label", "boundary", "homogenised"}
    options.refuse(fixed - {"design", "size"}, "an optimised part")
    if (options.design or 1) > 1:
        raise InputError(f"{name} has no design {options.design}; it holds 1")
    structure, solid = model.structure, np.asarray(model.cells)
    scale = options.size / (solid.shape[-1] * structure.spacing) if options.size else 1.0
    structure = replace(
        structure,
        spacing=scale * structure.spacing,
        origin=tuple(scale * each for each in structure.origin),
        thickness=options.thickness or scale * structure.thickness,
    )
    material = structure.material
    if options.given & MATERIAL:
        (material,) = in_millimetres([chosen_material(options, None)])
    phases, materials = solid.astype(np.uint8), [material]
    if share := structure.background:
        young, conductivity = (each and each * share for each in (material.young, material.conductivity))
        materials.append(replace(material, young=young, conductivity=conductivity, density=None))
        phases[structure.space & ~solid] = 2
    return Design(
        name,
        phases,
        solid,
        materials,
        structure.spacing,
        structure.plane,
        structure.physics,
        structure=structure,
        sample=model.sample,
    )

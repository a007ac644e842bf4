"""The report of an optimisation."""

from typing import Any

import numpy as np

from topozoo.evaluators.structures import corner_slices
from topozoo.optimize.result import Result
from topozoo.report import layouts
from topozoo.report.html import Picture, Section, Solid, Table, render_page
from topozoo.report.printing import print_section

NAMES = {"genn": "GeNN", "simp": "SIMP"}


def verdict(result: Result) -> str:
    units, structure = result.units, result.model.structure
    mass = f", a mass of {units.mass.words(result.mass)}" if result.mass else ""
    motion = "highest temperature" if structure.physics == "thermal" else "largest deflection"
    return (
        f"{NAMES[result.model.kind]}'s 0/1 design has a volume fraction of {result.volume:.4f}{mass}, "
        f"a compliance of {units.work.words(result.compliance)} "
        f"and a {motion} of {units.motion.words(result.deflection)}.{_faults(result)}"
    )


def render_report(result: Result, purpose: str, recipe: dict[str, Any]) -> str:
    sections = [_design(result), _results(result), _printing(result), _setup(result), _evolution(result)]
    return render_page(
        purpose or "Topology optimisation", verdict(result), not _faults(result), sections, recipe
    )


def _faults(result: Result) -> str:
    structure, size = result.model.structure, max(result.cells.shape) * result.model.structure.spacing
    is_real = structure.physics == "elastic" and result.model.brief.units != "none"
    faults = ""
    if is_real and result.response.deflection.max() > 0.1 * size:
        faults += " That is too far for linear theory: check the loads and units."
    if result.has_neck:
        faults += " It has a neck under min_member: raise the volume, or try another seed."
    return faults


def _design(result: Result) -> Section:
    structure, response, units, cells = result.model.structure, result.response, result.units, result.cells
    thermal = structure.physics == "thermal"
    nodal = np.linalg.norm(response.displacement, axis=-2).max(axis=-1)
    motion = np.mean([nodal[corner] for corner in corner_slices(structure.dim)], axis=0)
    fields = {
        units.intensity.label("heat flux" if thermal else "von Mises stress"): response.intensity.max(axis=-1)
        / units.intensity.size,
        units.motion.label("temperature" if thermal else "displacement"): motion / units.motion.size,
    }
    shown = response.system.mesh.solid if structure.dim == 2 else cells
    fields = {label: np.where(shown, values, np.nan) for label, values in fields.items()}
    blocks: list[Picture | Solid]
    if structure.dim == 3:
        label, values = next(iter(fields.items()))
        density = result.model.sample(2 if cells.size <= 100_000 else 1)
        blocks = [layouts.field_solid(density, values, label, "The smooth surface.")]
    else:
        scale = max(640 // max(cells.shape), 1)
        blocks = [
            Picture(layouts.layout_picture(cells), "The 0/1 design, which every figure is of.", 530),
            Picture(layouts.layout_picture(result.model.sample(scale)), "Its smooth outline.", 530),
            *(
                Picture(layouts.field_plot(structure, values, label, units.length))
                for label, values in fields.items()
            ),
        ]
    return Section(
        "Design", "Colours show the worst load case at each point." * (len(structure.cases) > 1), blocks
    )


def _results(result: Result) -> Section:
    units, brief, cases = result.units, result.model.brief, result.cases()
    _, _, motion, intensity, _ = cases[0]
    header = [
        units.work.label("compliance"),
        units.motion.label(motion),
        units.intensity.label(f"peak {intensity}"),
    ]
    components = ["heat"] if brief.structure.physics == "thermal" else "xyz"[: brief.structure.dim]
    largest = max(abs(each) for case in cases for force in case["reactions"].values() for each in force)
    reactions = [
        [case["name"], support, *(each * (abs(each) > 1e-4 * largest) for each in force)]
        for case in cases
        for support, force in case["reactions"].items()
    ]
    tables = [
        Table(["load case", *header], [list(case.values())[:4] for case in cases]),
        Table(["load case", "reaction of", *map(units.load.label, components)], reactions),
    ]
    if len(brief.volumes) > 1:
        names = ["the rest", *(f"zone {number}" for number in range(1, len(brief.volumes)))]
        rows = zip(names, brief.volumes, (brief.count(result.cells) / brief.sizes).tolist())
        tables.append(Table(["region", "volume asked", "volume"], list(rows)))
    text = (
        f"The peak {intensity} is the mean over one element. At point loads, supports and sharp corners it "
        "grows as the mesh is refined, and the optimiser does not limit it."
    )
    return Section("Results", text, tables)


def _printing(result: Result) -> Section:
    structure, is_real = result.model.structure, result.model.brief.units != "none"
    return print_section(
        result.cells,
        structure.spacing,
        periodic=False,
        density=structure.material.density * 1e12 if is_real and structure.material.density else None,
        thickness=structure.thickness if structure.dim == 2 else None,
        text="" if is_real else "The problem has no units, so a length of 1 is taken as 1 mm.",
    )


def _setup(result: Result) -> Section:
    brief, length = result.model.brief, result.units.length
    elements = " x ".join(map(str, result.cells.shape[::-1]))
    text = (
        f"{elements} elements of size {length.words(brief.structure.spacing / length.size)}. "
        "Material may go where it is light grey, and must where it is dark."
    )
    return Section("Set-up", text, [Picture(layouts.setup_plot(brief.structure, brief.kept, length))])


def _evolution(result: Result) -> Section:
    evolution, label = result.evolution, result.units.work.label("compliance")
    steps = [
        Picture(layouts.layout_picture(evolution.density(result.model, step), 540), f"Step {step}", 360)
        for step in evolution.snapshots
    ]
    curves = layouts.history_plot(evolution.compliances, evolution.volumes, result.compliance, label)
    text = "Early designs are grey, and grey is penalised more as the run goes on, so compliance can rise."
    return Section("Evolution", text, [*steps, Picture(curves)])

"""What a steering run's report says."""

from typing import Any

import numpy as np

from topozoo.geometry.canvas import CELL_SIZE
from topozoo.geometry.printing import CELL_MM
from topozoo.geometry.widths import min_width
from topozoo.models.prior import Prior
from topozoo.report import search_plots
from topozoo.report.html import Picture, Section, Table, render_page
from topozoo.report.printing import print_section
from topozoo.report.search_plots import poisson_polar
from topozoo.report.sheets import contact_sheet, picture
from topozoo.steering.quantities import quantities
from topozoo.steering.result import Result

SHOWN = 12
SAMPLES = 16


def render_report(result: Result, start: Prior, purpose: str, recipe: dict[str, Any]) -> str:
    volume = float(np.mean(result.task.volumes))
    before, after = (
        prior.sample(SAMPLES, volume, recipe["seed"]).cpu().numpy() for prior in (start, result.prior)
    )
    sections = [
        _best(result),
        _properties(result),
        _printing(result),
        _gallery(result),
        _progress(result),
        _samples(result, before, after),
    ]
    return render_page(purpose or "Steering run", verdict(result), result.reached, sections, recipe)


def verdict(result: Result) -> str:
    spent = f"{len(result.designs)} different designs from {result.evaluations:,} evaluations."
    if not result.reached:
        return f"Missed: {'; '.join(result.missed)}. The nearest design has {_scores(result, 0)}. {spent}"
    if result.scores.ndim > 1:
        return f"{result.on_front.sum()} designs are on the Pareto front. {spent}"
    return f"The best design has {_scores(result, 0)}. {spent}"


def _scores(result: Result, index: int) -> str:
    scores = zip(result.task.objectives, np.atleast_1d(result.scores[index]))
    return ", ".join(f"{goal.label} = {score:.4g}" for goal, score in scores)


def _best(result: Result) -> Section:
    blocks = []
    for index, cell in enumerate(result.cells[:2]):
        blocks += [
            Picture(picture(cell), f"Design {index + 1}"),
            Picture(picture(cell, 3), "Tiled 3 x 3", CELL_SIZE),
        ]
    return Section("Best cells", "Solid is dark; x runs right and y up.", blocks)


def _properties(result: Result) -> Section:
    task, best = result.task, result.designs[0].measured
    wanted = (
        quantities({"stiffness": np.array(task.target)})
        if isinstance(task.target, list)
        else task.target or {}
    )
    columns: dict[str, dict[str, Any]] = {"Target": wanted} if wanted else {}
    for name, measured in zip(("Achieved", "Mesh twice as fine"), (best, *result.refined[:1])):
        columns[name] = dict(
            zip((goal.label for goal in task.objectives), task.scores(measured))
        ) | quantities(measured)
    rows = [[name, *(column.get(name) for column in columns.values())] for name in columns["Achieved"]]
    blocks: list[Picture | Table] = [Table(["", *columns], [row for row in rows if any(row[1:])])]
    if task.limits:
        blocks.append(
            Table(["Constraint", "Met"], [[goal.label, goal.is_met(best, 0)] for goal in task.limits])
        )
    if "stiffness" in best:
        tensors = {"target": np.array(task.target)} if isinstance(task.target, list) else {}
        blocks.append(
            Picture(
                poisson_polar(tensors | {"design 1": best["stiffness"]}),
                "Poisson's ratio by direction of pull.",
            )
        )
    if bands := task.transmission:
        curves = {
            f"design {i + 1}": design.measured["transmission"] for i, design in enumerate(result.designs[:3])
        }
        blocks.append(
            Picture(
                search_plots.spectra(bands.frequencies, curves, bands.passes, bands.stops, bands.threshold)
            )
        )
    if task.band_gap:
        blocks.append(Picture(search_plots.band_edges(best["band_edges"], task.band_gap)))
    text = f"Plane {task.plane}, in the material's units: Pa and W/m/K for a named one."
    if result.refined:
        text += " The search fits the pixel mesh; the finer mesh shows how much carries over to a part."
    return Section("Design 1 in numbers", text, blocks)


def _printing(result: Result) -> Section:
    size = result.task.cell_mm or CELL_MM
    assumed = "" if result.task.cell_mm else ", at an assumed size"
    return print_section(
        result.designs[0].cell,
        size / CELL_SIZE,
        periodic=True,
        density=result.task.material.density,
        thickness=size,
        text=f"This is design 1{assumed}; topozoo export writes it as a part.",
    )


def _gallery(result: Result) -> Section:
    task, scores = result.task, result.scores.reshape(len(result.designs), -1)
    labels, shown = [goal.label for goal in task.objectives], list(range(len(scores)))[:SHOWN]
    blocks: list[Picture | Table] = []
    if len(labels) > 1:
        front = [i for i in scores[:, 0].argsort() if result.on_front[i]]
        shown = [front[i] for i in np.unique(np.linspace(0, len(front) - 1, SHOWN).round().astype(int))]
    blocks += [Picture(picture(result.designs[i].cell), f"{i + 1}: {_scores(result, i)}", 170) for i in shown]
    unit, scale = ("mm", task.cell_mm / CELL_SIZE) if task.cell_mm else ("pixels", 1)
    finer = [task.scores(measured)[0] for measured in result.refined] + [None] * len(scores)
    rows = [
        [
            i + 1,
            *scores[i],
            finer[i],
            design.cell.mean(),
            scale * min_width(design.cell),
            not task.missed(design.measured),
        ]
        for i in shown
        if (design := result.designs[i])
    ]
    blocks.append(
        Table(
            ["Design", *labels, "On the finer mesh", "Volume", f"Thinnest ({unit})", "Reached"], rows
        ).without_empty_columns()
    )
    if len(labels) > 1:
        opening = np.array(result.history[0]["proposed"])
        blocks.append(Picture(search_plots.pareto_front(scores, result.on_front, opening, labels)))
    return Section(
        "The Pareto front" if len(labels) > 1 else "All designs",
        "Numbered as in designs.npz, from 1.",
        blocks,
    )


def _progress(result: Result) -> Section:
    history, label = result.history, result.task.objectives[0].label
    if result.scores.ndim > 1:
        curves, label = {"elite": result.hypervolumes()}, "hypervolume"
    else:
        curves = {
            "median proposal": [float(np.median(entry["proposed"] or np.nan)) for entry in history],
            "median elite": [float(np.median(entry["elite"])) for entry in history],
            "best": [entry["elite"][0][0] for entry in history],
        }
    evaluations = [entry["evaluations"] for entry in history]
    return Section("Convergence", blocks=[Picture(search_plots.convergence(evaluations, curves, label))])


def _samples(result: Result, before: np.ndarray, after: np.ndarray) -> Section:
    groups = {"before steering": before, "after steering": after, "designs": result.cells}
    blocks = [
        Picture(contact_sheet(cells, 4), name.capitalize(), 260) for name, cells in list(groups.items())[:2]
    ]
    blocks.append(
        Picture(search_plots.diversity_map(groups), "Diversity: principal components of the pixels.")
    )
    return Section(
        "Samples of the prior", "Raw samples from the same noise, neither screened nor repaired.", blocks
    )

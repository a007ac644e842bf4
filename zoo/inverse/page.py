"""The report of an inversion."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from topozoo.data.lattices import DESIGN
from topozoo.geometry.printing import check_printing
from topozoo.geometry.struts import RESOLUTION
from topozoo.inverse.answers import Answer
from topozoo.inverse.targets import QUANTITIES, UNITS
from topozoo.report.html import Picture, Section, Table, render_page
from topozoo.report.printing import print_table
from topozoo.report.voxels import render_voxels

MAX_SHOWN = 500  # targets
MAX_CHECKED = 20  # targets with a print check, which takes a tenth of a second a design
COLOURS = {"copper": (214, 132, 84), "steel": (150, 165, 184)}
OTHER_COLOUR = (120, 170, 150)
MIXTURE_COLUMNS = (
    *("material", "material_probability", "weight", *DESIGN, *(f"{name}_spread" for name in DESIGN)),
    *("predicted_error", "positive_definite"),
)


def verdict(answers: list[Answer]) -> str:
    reached, unread = sum(each.reached for each in answers), sum(not each.designs for each in answers)
    others = {
        "not reached (the nearest design is given)": len(answers) - reached - unread,
        "unreadable": unread,
    }
    rest = "".join(f"; {count} {what}" for what, count in others.items() if count)
    return f"{reached} of {len(answers)} targets reached, as checked by the solver{rest}."


def mixture_rows(answer: Answer) -> Iterator[list[Any]]:
    """One for each component, under `MIXTURE_COLUMNS`."""
    if raw := answer.proposals:
        arrays = (raw.material_probabilities, raw.weights, raw.designs, raw.spreads, raw.errors)
        numbers = np.column_stack([array[0] for array in arrays]).round(4).tolist()
        for name, row, kept in zip(raw.materials.tolist(), numbers, raw.kept[0].tolist()):
            yield [name, *(None if np.isnan(value) else value for value in row), kept]


def render_report(answers: list[Answer], recipe: dict[str, Any]) -> str:
    shown = answers[:MAX_SHOWN]
    text = (
        "Achieved values are solved by finite elements at 100³ voxels. A design reaches its target if it "
        f"keeps every bound and misses no exact value by over {100 * recipe['tolerance']:g}% (of the largest "
        f"entry asked of its tensor). Pictures show one cell of {recipe['cell_size']:g} mm, with z up."
    )
    if len(answers) > MAX_CHECKED:
        text += f" The first {MAX_CHECKED} targets have a print check; topozoo export prints any design's."
    if len(shown) < len(answers):
        text += f" The first {MAX_SHOWN} targets are shown; designs.csv has them all."
    overview = Table(
        ["Target", "Name", "Reached", "Designs", "Best material", "Error", "Plausibility"],
        [_overview(row, answer) for row, answer in enumerate(shown, 1)],
    )
    sections = [Section("Targets", text, [overview])]
    sections += [_section(row, answer, recipe) for row, answer in enumerate(shown, 1)]
    reached = all(answer.reached for answer in answers)
    return render_page("Curved-strut lattices", verdict(answers), reached, sections, recipe)


def _overview(row: int, answer: Answer) -> list[Any]:
    best = [[each.material, f"{each.error:.2%}", f"{answer.plausibility:.2f}"] for each in answer.designs[:1]]
    return [
        row,
        answer.target.name,
        answer.reached,
        len(answer.designs),
        *(best[0] if best else ["unreadable", "", ""]),
    ]


def _section(row: int, answer: Answer, recipe: dict[str, Any]) -> Section:
    title = f"Target {row}{f' ({answer.target.name})' if answer.target.name else ''}"
    if not answer.designs:
        return Section(f"{title}: unreadable", answer.note)
    pictures = [
        Picture(
            render_voxels(design.voxels, COLOURS.get(design.material, OTHER_COLOUR)), f"{label}: {design}"
        )
        for label, design in zip(_labels(answer), answer.designs)
    ]
    header = ["Mixture", "Material's probability", "Weight", *DESIGN, "Predicted error", "Positive definite"]
    mixtures = [
        [
            name,
            chance,
            weight,
            *(f"{a:.3f} ± {b:.3f}" for a, b in zip(normal[:3], normal[3:])),
            f"{error:.1%}",
            kept,
        ]
        for name, chance, weight, *normal, error, kept in mixture_rows(answer)
    ]
    printing = [_printing(answer, recipe)] if row <= MAX_CHECKED else []
    return Section(
        f"{title}: {'reached' if answer.reached else 'NOT reached'}",
        f"Asked for {answer.target}{f'; {answer.note}' if answer.note else ''}.",
        [*pictures, _comparison(answer), *printing, Table(header, mixtures)],
    )


def _printing(answer: Answer, recipe: dict[str, Any]) -> Table:
    checks = {
        label: check_printing(
            design.voxels,
            recipe["cell_size"] / RESOLUTION,
            periodic=True,
            density=recipe["materials"][design.material]["density"],
        )
        for label, design in zip(_labels(answer), answer.designs)
    }
    return print_table(checks, "Print check of one cell")


def _labels(answer: Answer) -> list[str]:
    return [f"Design {rank}" for rank in range(1, len(answer.designs) + 1)] if answer.reached else ["Nearest"]


def _comparison(answer: Answer) -> Table:
    """The quantities asked for, and those that decide whether a design can be made."""
    target, rows = answer.target, []
    for name in QUANTITIES:
        wanted = [each.wanted for each in target.conditions if each.name == name]
        wanted += [str(target.goal)] if target.goal and target.goal.name == name else []
        if wanted or name in QUANTITIES[-3:]:
            label = f"{name} ({UNITS[name]})" if UNITS[name] else name
            rows.append([label, ", ".join(wanted), *(f"{each.solved[name]:.4g}" for each in answer.designs)])
    rows.append(["error", "", *(f"{each.error:.2%}" for each in answer.designs)])
    return Table(["", "Target", *_labels(answer)], rows)

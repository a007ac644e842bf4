"""An optimisation in one call, into a folder if one is given."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from topozoo.errors import InputError
from topozoo.models.brief import Brief
from topozoo.optimize.discretise import discretise
from topozoo.optimize.evolution import Evolution
from topozoo.optimize.page import NAMES, render_report
from topozoo.optimize.problem import Problem
from topozoo.optimize.recipe import OptimizeRecipe
from topozoo.optimize.result import Result
from topozoo.report.tracking import close_logger, open_logger
from topozoo.runs.files import write_arrays, write_record, write_text
from topozoo.runs.folder import SUMMARY, run_folder
from topozoo.runs.recipes import read_recipe
from topozoo.training.trainer import Hardware, Progress, Stopwatch, build_trainer, fit

CAUTIONS = 3
SMALL = 200_000  # unknowns that a GPU would only slow down


def optimize(
    task: Problem | Mapping[str, Any] | str | Path, /, out: str | Path | None = None, **options: Any
) -> Result:
    """Find the stiffest, coolest or lightest layout of a part.

    Args:
        task: A `Problem`, its fields as a dict, a bundled recipe's name, or a YAML recipe.
        out: A folder for the design, summary, report and model. The same call resumes a killed run.
        options: Any other value of a recipe, such as `method="simp"`, `seed=1` or `problem={"volume": 0.3}`.
    """
    recipe, out = _parse(task, options), Path(out) if out else None
    brief, resolved = discretise(recipe.problem), recipe.model_dump(mode="json", exclude_none=True)
    claim = recipe.model_dump(mode="json") | {"space file": hashlib.sha256(brief.room.tobytes()).hexdigest()}
    with run_folder(out, claim) if out else nullcontext() as work:
        logger = open_logger(recipe.wandb, out, "optimize", resolved)
        attempts = list(_attempts(recipe, brief, work, logger))
        result = min(
            attempts, key=lambda each: (each.has_neck, each.volume if brief.limit else each.compliance)
        )
        model, seconds = result.model, sum(each.seconds for each in attempts)
        summary = result.summary() | {"evaluations": sum(each.evaluations for each in attempts)}
        model.provenance = _provenance(result, resolved, seconds)
        if out:
            write_arrays(out / "designs.npz", cells=result.cells[None], density=result.density)
            model.write_files(out / "model")
            write_text(out / "report.html", render_report(result, recipe.purpose, resolved))
            about = {"seconds": seconds, "seed": recipe.seed, "weights": model.weights_hash()}
            write_record(out / SUMMARY, summary | about | {"recipe": resolved})
        close_logger(logger, model)
    return result


def _attempts(recipe: OptimizeRecipe, brief: Brief, work: Path | None, logger: Any) -> Iterator[Result]:
    """One run; and more cautious ones while members come out too thin to survive the cut to 0/1."""
    small = recipe.accelerator == "auto" and brief.structure.supports.size < SMALL
    hardware, found = Hardware(accelerator="cpu" if small else recipe.accelerator), False
    cautions = 1 if recipe.preset == "paper" or brief.structure.background else CAUTIONS
    for caution in range(cautions):
        model, evolution, stopwatch = recipe.build(brief, caution), Evolution(), Stopwatch()
        callbacks = [stopwatch, evolution, *([Progress()] if work else [])]
        folder = work / f"attempt-{caution}" if work else None
        trainer = build_trainer(hardware, callbacks, folder, logger, max_steps=model.hparams["steps"])
        try:
            fit(trainer, model, folder)
        except InputError:  # no 0/1 design could be cut from it
            if caution == cautions - 1 and not found:
                raise
            continue
        result, found = Result(model, evolution, stopwatch.seconds), True
        yield result
        if caution == cautions - 1 or result.is_sound:
            return
        if work:
            print("Some members came out too thin to keep. Trying again, for fewer of them.", file=sys.stderr)


def _parse(task: Problem | Mapping[str, Any] | str | Path, options: dict[str, Any]) -> OptimizeRecipe:
    if not isinstance(task, str | Path):
        stated = task.model_dump() if isinstance(task, Problem) else dict(task)
        return OptimizeRecipe.parse(options | {"problem": stated | options.get("problem", {})}, "optimize")
    values = read_recipe("optimize", task, options)
    problem, overridden = values.get("problem"), options.get("problem", {})
    if isinstance(problem, dict) and isinstance(problem.get("space"), str) and "space" not in overridden:
        problem["space"] = Path(task).parent / problem["space"]  # a recipe's files lie beside it
    return OptimizeRecipe.parse(values, task)


def _provenance(result: Result, recipe: dict[str, Any], seconds: float) -> dict[str, Any]:
    steps, elements = len(result.evolution.volumes), " x ".join(map(str, result.cells.shape[::-1]))
    device = "a GPU" if result.model.latest.density.is_cuda else "the CPU"
    stage = f"{steps:,} steps of {NAMES[result.model.kind]} on {elements} elements"
    return {
        "purpose": recipe["purpose"],
        "training": [f"{stage}, in {seconds:.1f} seconds on {device}."],
        "recipe": recipe,
        "metrics": {
            "Compliance of the 0/1 design": result.units.work.words(result.compliance),
            "Its volume fraction": f"{result.volume:.4f}",
        },
    }

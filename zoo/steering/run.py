"""Steering in one call, and a steering recipe run into a folder."""

import copy
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from topozoo.errors import InputError
from topozoo.loading import from_pretrained
from topozoo.models.prior import Prior
from topozoo.report.tracking import close_logger, open_logger
from topozoo.runs.files import write_arrays, write_record, write_text
from topozoo.runs.folder import SUMMARY, run_folder
from topozoo.runs.recipes import Tracking, read_recipe
from topozoo.steering.page import render_report
from topozoo.steering.plan import Plan
from topozoo.steering.result import Result
from topozoo.steering.steerer import Steerer
from topozoo.steering.task import Task, TaskLike, as_task
from topozoo.training.trainer import Hardware, Stopwatch, build_trainer, compute_used, fit


class SteerRecipe(Plan):
    purpose: str = ""
    prior: str = "prior-4fold"
    task: Task
    trainer: Hardware = Hardware()
    wandb: Tracking = False


def steer(prior: Prior | str | Path, task: TaskLike, out: str | Path | None = None, **options: Any) -> Result:
    """Search for cells that serve a task, fine-tuning a copy of the prior on the best as it goes.

    Args:
        prior: A prior, or what `from_pretrained` takes. It is left unchanged; `result.prior` is steered.
        task: A `Task`, its fields as a dict, a steering recipe's name, or a callable of a cell to maximise.
        out: A folder for the designs, summary, report and steered prior. The same call resumes a killed run.
        options: Any other value of a recipe, such as `budget`, `seed` or `trainer={"devices": 2}`.
    """
    loaded = from_pretrained(prior) if isinstance(prior, str | Path) else prior
    if isinstance(task, str | Path):
        options = read_recipe("steer", task) | options
    values = options | {"prior": loaded.source or "unsaved", "task": as_task(task)}
    return _run(SteerRecipe.parse(values, "steer"), loaded, Path(out) if out else None)


def run_recipe(recipe: str | Path, out: str | Path, **overrides: Any) -> Result:
    """Run a bundled or YAML steering recipe. Overrides nest as it does."""
    settings = SteerRecipe.parse(read_recipe("steer", recipe, overrides), recipe)
    return _run(settings, from_pretrained(settings.prior), Path(out))


def _run(recipe: SteerRecipe, start: Prior, out: Path | None) -> Result:
    if not isinstance(start, Prior):
        raise InputError(f"only a diffusion prior can be steered, and {recipe.prior} is not one")
    resolved, parent = recipe.model_dump(mode="json"), start.weights_hash()
    with run_folder(out, resolved | {"prior's weights": parent}) if out else nullcontext() as work:
        steerer = Steerer(recipe.task, out, **{name: getattr(recipe, name) for name in Plan.model_fields})
        stopwatch, logger = Stopwatch(), open_logger(recipe.wandb, out, "steer", resolved)
        trainer = build_trainer(
            recipe.trainer, [stopwatch, steerer], work, logger, recipe.steps_a_round, gradient_clip_val=0.5
        )
        fit(trainer, copy.deepcopy(start), work)
        result = steerer.result
        effort = f"{trainer.global_step:,} fine-tuning steps; {compute_used(trainer, stopwatch.seconds)}"
        result.prior.provenance = _provenance(result, start, resolved, effort)
        result.prior.source = None
        if out and trainer.is_global_zero:
            write_arrays(out / "designs.npz", cells=result.cells, scores=result.scores)
            result.prior.write_files(out / "prior")
            write_text(out / "report.html", render_report(result, start, recipe.purpose, resolved))
            weights = {"weights": parent, "steered_weights": result.prior.weights_hash()}
            about = {"seconds": stopwatch.seconds, "seed": recipe.seed, "recipe": resolved, **weights}
            write_record(out / SUMMARY, about | result.summary())
        close_logger(logger, result.prior)
    return result


def _provenance(result: Result, start: Prior, recipe: dict[str, Any], effort: str) -> dict[str, Any]:
    labels = [goal.label for goal in result.task.objectives]
    stage = f"Steered with {result.evaluations:,} evaluations and {effort}."
    return {
        "purpose": f"A prior steered to a task. {recipe['purpose']}".strip(),
        "parent": start.source,
        "training": [*start.provenance.get("training", []), stage],
        "recipe": recipe,
        "volume": round(float(result.cells.mean()), 3),
        "metrics": {
            f"Best design of the search: {label}": f"{score:.4g}"
            for label, score in zip(labels, result.task.scores(result.designs[0].measured))
        },
    }

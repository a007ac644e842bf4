"""An optimisation, into a folder if one is given."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from topozoo.errors import InputError
from topozoo.models.brief import Brief
from topozoo.models.genn import GeNN
from topozoo.models.layout import Layout
from topozoo.models.simp import SIMP
from topozoo.optimize.evolution import Evolution
from topozoo.optimize.page import NAMES, render_report
from topozoo.optimize.recipe import OptimizeRecipe
from topozoo.optimize.result import Result
from topozoo.report.tracking import close_logger, open_logger
from topozoo.runs.files import write_arrays, write_record, write_text
from topozoo.runs.folder import SUMMARY, run_folder
from topozoo.training.trainer import Hardware, Progress, Stopwatch, build_trainer, fit

CAUTIONS = 3
SMALL = 200_000  # unknowns that a GPU would only slow down


def run(recipe: OptimizeRecipe, brief: Brief, out: Path | None) -> Result:
    resolved = recipe.model_dump(mode="json", exclude_none=True)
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


def build(recipe: OptimizeRecipe, brief: Brief, caution: int) -> Layout:
    paper, settings = recipe.preset == "paper", dict[str, Any](caution=caution)
    if steps := recipe.steps or (500 if paper else None):
        settings["steps"] = steps
    if recipe.method == "simp":
        radius = recipe.filter_radius or (2.0 if not paper else 1.3 if brief.structure.dim == 2 else 1.5)
        return SIMP.of(brief, radius=radius, continuation=not paper, **settings)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        return GeNN.of(brief, **(recipe.paper if paper else recipe.network).model_dump(), **settings)


def _attempts(recipe: OptimizeRecipe, brief: Brief, work: Path | None, logger: Any) -> Iterator[Result]:
    """One run; and more cautious ones while members come out too thin to survive the cut to 0/1."""
    small = recipe.accelerator == "auto" and brief.structure.supports.size < SMALL
    hardware, found = Hardware(accelerator="cpu" if small else recipe.accelerator), False
    cautions = 1 if recipe.preset == "paper" or brief.structure.background else CAUTIONS
    for caution in range(cautions):
        model, evolution, stopwatch = build(recipe, brief, caution), Evolution(), Stopwatch()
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

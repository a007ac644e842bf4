"""From a training recipe to a model folder."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from topozoo.errors import InputError
from topozoo.report.tracking import close_logger, open_logger
from topozoo.runs.files import write_record
from topozoo.runs.folder import SUMMARY, run_folder
from topozoo.runs.recipes import choices, read_recipe
from topozoo.training.recipe import TrainRecipe
from topozoo.training.trainer import Progress, Stopwatch, build_trainer, compute_used, fit

RECIPES = {
    "prior": ("topozoo.training.prior", "PriorRecipe"),
    "predictor": ("topozoo.training.lattices", "PredictorRecipe"),
    "classifier": ("topozoo.training.lattices", "ClassifierRecipe"),
    "mdn": ("topozoo.training.lattices", "MDNRecipe"),
}


def train(recipe: str | Path, out: str | Path, **overrides: Any) -> Any:
    """Run a bundled or YAML training recipe, save the model in `out`, and return it.

    Overrides nest as the recipe does: `train("prior-4fold", "out", trainer={"max_steps": 500})`.
    """
    settings, out = _parse(recipe, overrides), Path(out)
    resolved = settings.model_dump(mode="json")
    with run_folder(out, resolved) as work:
        torch.manual_seed(settings.seed)
        model, data = settings.build()
        stopwatch, logger = Stopwatch(), open_logger(settings.wandb, out, "train", resolved)
        length = settings.trainer.model_dump(
            include={"max_steps", "accumulate_grad_batches", "gradient_clip_val"}
        )
        callbacks = [stopwatch, Progress(), *settings.callbacks()]
        trainer = build_trainer(settings.trainer, callbacks, work, logger, **length)
        fit(trainer, model, work, datamodule=data)
        if not all(weights.isfinite().all() for weights in model.parameters()):
            raise InputError("training diverged; lower model.learning_rate and choose another --out")
        if settings.float16:
            model.half().float()
        if trainer.is_global_zero:
            seconds = stopwatch.seconds
            compute = compute_used(trainer, seconds)
            stage = f"{trainer.global_step:,} steps of {settings.describe()}; {compute}."
            model.provenance = {
                "purpose": settings.purpose,
                "parent": model.source,
                "training": [*model.provenance.get("training", []), stage],
                "recipe": resolved,
                **settings.facts(),
                "metrics": settings.measure(model.to(trainer.strategy.root_device), data),
            }
            model.write_files(out)
            summary = {"seed": settings.seed, "seconds": seconds, "weights": model.weights_hash()}
            write_record(
                out / SUMMARY, summary | {"recipe": resolved, "metrics": model.provenance["metrics"]}
            )
        close_logger(logger, model)
    return model


def _parse(recipe: str | Path, overrides: Mapping[str, Any]) -> TrainRecipe:
    values = {"kind": "prior", **read_recipe("train", recipe, overrides)}
    if str(values["kind"]) not in RECIPES:
        raise InputError(
            f"{recipe}: unknown kind {values['kind']!r}; {choices(str(values['kind']), list(RECIPES))}"
        )
    module, name = RECIPES[values["kind"]]
    return getattr(import_module(module), name).parse(values, recipe)

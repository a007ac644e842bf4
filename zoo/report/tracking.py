"""Weights & Biases, through Lightning's logger. It is off unless a recipe turns it on."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightning
import numpy as np
from lightning.pytorch.loggers import WandbLogger
from matplotlib.figure import Figure
from PIL import Image

from topozoo.runs.folder import is_main_process
from topozoo.runs.recipes import Tracking


def open_logger(tracking: Tracking, out: Path | None, job: str, config: dict[str, Any]) -> WandbLogger | None:
    """If W&B cannot be reached the run is logged offline, for `wandb sync` to send later."""
    if not tracking:
        return None
    import wandb

    def logger(offline: bool) -> WandbLogger:
        settings = wandb.Settings(init_timeout=20, console="off")
        project = os.environ.get("WANDB_PROJECT", "topozoo")
        name, folder = (out.resolve().name, out) if out else (None, Path())
        opened = WandbLogger(
            name, folder, offline=offline, project=project, job_type=job, config=config, settings=settings
        )
        if is_main_process():
            opened.experiment  # noqa: B018  (connects)
        return opened

    try:
        return logger(offline=tracking == "offline")
    except wandb.Error as error:
        print(f"W&B is not available, so this run is logged offline: {error}", file=sys.stderr)
        wandb.teardown()
        return logger(offline=True)


def log_media(trainer: lightning.Trainer, media: Callable[[], Mapping[str, Any]], **scalars: float) -> None:
    """Figures, pictures, (header, rows) tables and arrays (as histograms), made only for a W&B logger."""
    for logger in trainer.loggers if trainer.is_global_zero else ():
        if isinstance(logger, WandbLogger):
            logger.log_metrics(
                {key: _for_wandb(value) for key, value in media().items()} | scalars, trainer.global_step
            )


def close_logger(logger: WandbLogger | None, model: Any) -> None:
    """Attach the model as an artifact, and end the run."""
    if logger and is_main_process():
        with TemporaryDirectory() as folder:
            model.write_files(Path(folder), model.kind)
            logger.experiment.log_artifact(folder, model.kind, "model")
            logger.experiment.finish()


def _for_wandb(value: Any) -> Any:
    import wandb

    if isinstance(value, tuple):
        rows = [[_for_wandb(cell) for cell in row] for row in value[1]]
        return wandb.Table(columns=list(value[0]), data=rows)
    if isinstance(value, Figure | Image.Image):
        return wandb.Image(value)
    return wandb.Histogram(value.tolist()) if isinstance(value, np.ndarray) else value

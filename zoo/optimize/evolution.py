"""The record of an optimisation, for its report and for a logger."""

from typing import Any

import lightning
import numpy as np
import torch

from topozoo.optimize.units import units_of
from topozoo.report.layouts import layout_picture
from topozoo.report.tracking import log_media

PICTURED = 0.03, 0.1, 0.25, 0.5, 0.75  # shares of the steps


class Evolution(lightning.Callback):
    """The grey design's compliance (in the problem's units) and volume at each step, and a few densities."""

    def __init__(self) -> None:
        self.compliances: list[float] = []
        self.volumes: list[float] = []
        self.snapshots: dict[int, torch.Tensor] = {}

    def on_train_batch_end(self, trainer: lightning.Trainer, *args: Any, **kwargs: Any) -> None:
        model: Any = trainer.lightning_module
        brief, step = model.brief, trainer.global_step
        unit = units_of(brief.units, brief.structure.physics).work.size
        self.compliances.append(model.latest.compliances.sum().item() * brief.reduced.compliance / unit)
        self.volumes.append(model.latest.density.sum().item() / int(model.places.sizes.sum()))
        for logger in trainer.loggers:
            logger.log_metrics(
                {"optimize/compliance": self.compliances[-1], "optimize/volume": self.volumes[-1]}, step
            )
        steps = model.hparams["steps"]
        if trainer.should_stop or step == steps or step in [round(share * steps) for share in PICTURED]:
            self.snapshots[step] = model.latest.density.cpu().half()
            log_media(trainer, lambda: {"optimize/design": layout_picture(self.density(model, step))})

    def density(self, model: Any, step: int) -> np.ndarray:
        return model.brief.unfold(self.snapshots[step].float().numpy())

    def state_dict(self) -> dict[str, Any]:
        return {"compliances": self.compliances, "volumes": self.volumes, "snapshots": self.snapshots}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)

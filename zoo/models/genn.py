"""GeNN: a layout as a network of anisotropic kernels, trained against the finite-element compliance."""

import math
import statistics
from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.errors import InputError
from topozoo.models.layout import Layout
from topozoo.nn.densities import Filling, soft_dilation
from topozoo.nn.genn import KernelField

GAIN = 1.0, 15.0  # of the standardised field, at the first and last step
PENALISED = 0.85  # the share of the steps in which the exponent of the density rises from 1 to 3
RATES = {"lengths": 0.02, "angles": 0.1, "weights": 0.01, "perceptron": 0.003}  # lengths: per kernel spacing
TUNE: dict[str, Any] = {"gp": 1, "betas": (0.6, 0.99), "end": 0.3, "p1": 2.1, "init": 1}


class GeNN(Layout):
    """The field is standardised, sharpened step by step, and shifted so that every volume is exact.

    Args:
        steps: Of the optimiser.
        spacing: Between kernels at the start, in elements.
        sigma: Their width at the start, in elements; by default 0.6 of the spacing.
        width: Of the perceptron's layers.
        depth: Its hidden layers.
        jitter: How far kernels start from their grid, as a share of the spacing.
        volume_penalty: Train as the paper does instead, with this first weight of the volumes' errors.
    """

    kind = "genn"

    def __init__(
        self,
        brief: dict[str, Any],
        steps: int = 200,
        spacing: float = 3.0,
        sigma: float | None = None,
        width: int = 8,
        depth: int = 2,
        jitter: float = 0.0,
        volume_penalty: float | None = None,
    ) -> None:
        super().__init__(brief)
        self.save_hyperparameters(logger=False)
        if volume_penalty is not None and brief["limit"]:
            raise InputError("the paper's preset needs a volume, and cannot seek the lightest design")
        sector = [-(-size // (1 + (axis in brief["mirrors"]))) for axis, size in enumerate(self.design.shape)]
        counts = [max(round(size / spacing), 1) for size in sector]
        self.field = KernelField(sector, counts, sigma or 0.6 * spacing, width, depth, jitter)
        self.field.weights.data *= TUNE["init"]

    def level(self, scale: int = 1) -> Tensor:
        return self.brief.unfold(self.field(scale), scale)

    def on_train_start(self) -> None:
        super().on_train_start()
        self.shifts = np.zeros((len(self.volumes), 1))
        self.losses: deque[float] = deque(maxlen=10)
        if self.hparams["volume_penalty"] is not None:
            uniform = [
                torch.full((len(zone),), volume)
                for zone, volume in zip(self.places.whole, self.brief.volumes)
            ]
            self.start = self.objective(torch.cat(uniform).to(self.device), 3)

    def training_step(self, batch: Any, index: int) -> Tensor:
        if self.hparams["volume_penalty"] is not None:
            return self._papers_loss()
        level, progress = self.level(), self.progress
        spread, mean = torch.std_mean(level.take(torch.cat(self.places.whole)))
        logits = self._zones(
            (level - mean) * (GAIN[0] * (GAIN[1] / GAIN[0]) ** progress ** TUNE["gp"] / spread)
        )
        density = torch.cat(
            [Filling.apply(*zone) for zone in zip(logits, self.budgets().tolist(), self.shifts)]
        )
        return self.objective(density, 1 + (TUNE["p1"] - 1) * min(progress / PENALISED, 1))

    def configure_optimizers(self) -> Any:
        if self.hparams["volume_penalty"] is not None:
            return torch.optim.Adam(self.parameters(), 0.1, fused=True)
        field = self.field
        groups = [
            {"params": [field.centres, field.widths], "lr": RATES["lengths"] * self.hparams["spacing"]},
            {"params": [field.angles], "lr": RATES["angles"]},
            {"params": [field.weights], "lr": RATES["weights"]},
            {"params": [field.bias, *field.perceptron.parameters()], "lr": RATES["perceptron"]},
        ]
        optimizer = torch.optim.Adam(groups, betas=TUNE["betas"], eps=1e-12, fused=True)
        steps = self.hparams["steps"]
        decay = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: TUNE["end"] ** max(2.5 * step / steps - 1.5, 0)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": decay, "interval": "step"}}

    def _zones(self, logits: Tensor) -> list[Tensor]:
        if self.brief.member:
            logits = soft_dilation(logits, self.brief.ball, self.brief.centres)
        return [logits.take(zone) for zone in self.places.whole]

    def _papers_loss(self) -> Tensor:
        """Equations 9 and 15, and the stopping rule of equation 13."""
        places, zones = self.places, [logits.sigmoid() for logits in self._zones(self.level())]
        errors = sum(
            ((zone.sum() + fixed) / (size * volume) - 1) ** 2
            for zone, fixed, size, volume in zip(zones, places.fixed, places.sizes, self.brief.volumes)
        )
        weight = min(self.hparams["volume_penalty"] + 0.5 * self.global_step, 100)
        loss = (self.objective(torch.cat(zones), 3) - self.start).exp() + weight * errors
        self.losses.append(loss.item())
        tolerance = 1e-4 if self.structure.dim == 2 else 1e-3
        if (
            len(self.losses) == 10
            and math.isfinite(sum(self.losses))
            and statistics.stdev(self.losses) < tolerance
        ):
            self.trainer.should_stop = True
        return loss

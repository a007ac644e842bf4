"""GeNN: a layout as a network of anisotropic kernels, trained against the finite-element compliance."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.errors import InputError
from topozoo.models.layout import Layout
from topozoo.nn.backtracking import BacktrackingAdam
from topozoo.nn.densities import Filling, soft_dilation
from topozoo.nn.genn import KernelField

GAIN = 1.2, 30.0  # of the standardised field, at the first and last step
EXPONENT, PENALISED = 2.6, 0.76  # the density's rises from 1 to this, over this share of the steps
RATES = {
    "centres": 0.065,
    "widths": 0.065,
    "angles": 0.13,
    "weights": 0.012,
    "bias": 0.003,
    "perceptron": 0.003,
}
DECAY = 0.17  # of those rates, by the last step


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
        counts = [max(round(size / spacing), 1) for size in self.sector]
        self.field = KernelField(self.sector, counts, sigma or 0.6 * spacing, width, depth, jitter)
        self.shifts = np.zeros((len(brief["volumes"]), 1))
        self.losses: list[float] = []

    def level(self, scale: int = 1) -> Tensor:
        return self.brief.unfold(self.field(scale), scale)

    def training_step(self, batch: Any, index: int) -> Tensor:
        if self.hparams["volume_penalty"] is not None:
            return self._papers_loss()
        level, progress = self.level(), self.progress
        values = level.detach().take(torch.cat(self.places.whole))
        gain = GAIN[0] * (GAIN[1] / GAIN[0]) ** progress**0.8 / (values.std(correction=0).item() + 1e-12)
        zones = zip(self._zones((level - values.mean().item()) * gain), self.budgets().tolist(), self.shifts)
        density = torch.cat([Filling.apply(*zone) for zone in zones])
        return self.objective(density, 1 + (EXPONENT - 1) * min(progress / PENALISED, 1))

    def configure_optimizers(self) -> Any:
        if self.hparams["volume_penalty"] is not None:
            return torch.optim.Adam(self.parameters(), 0.1, fused=True)
        rates = {parameter: RATES[name.split(".")[0]] for name, parameter in self.field.named_parameters()}
        slack = 0.04 + 2 / self.hparams["steps"]  # the rising exponent alone raises the loss
        return BacktrackingAdam(rates, lambda: DECAY**self.progress, slack)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(shifts=self.shifts.tolist(), losses=self.losses)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.shifts, self.losses = np.array(checkpoint["shifts"]), checkpoint["losses"]

    def _zones(self, logits: Tensor) -> list[Tensor]:
        if self.brief.member:
            logits = soft_dilation(logits, self.brief.ball, self.brief.centres)
        return [logits.take(zone) for zone in self.places.whole]

    @cached_property
    def _uniform_objective(self) -> Tensor:
        zones = zip(self.places.whole, self.brief.volumes)
        return self.objective(
            torch.cat([torch.full(zone.shape, volume) for zone, volume in zones]).to(self.device), 3
        )

    def _papers_loss(self) -> Tensor:
        """Equations 9 and 15, and the stopping rule of equation 13."""
        places, start, zones = (
            self.places,
            self._uniform_objective,
            [each.sigmoid() for each in self._zones(self.level())],
        )
        errors = sum(
            ((zone.sum() + fixed) / (size * volume) - 1) ** 2
            for zone, fixed, size, volume in zip(zones, places.fixed, places.sizes, self.brief.volumes)
        )
        weight = min(self.hparams["volume_penalty"] + 0.5 * self.global_step, 100)
        loss = (self.objective(torch.cat(zones), 3) - start).exp() + weight * errors
        self.losses = [*self.losses[-9:], loss.item()]
        if len(self.losses) == 10 and np.std(self.losses, ddof=1) < (
            1e-4 if self.structure.dim == 2 else 1e-3
        ):
            self.trainer.should_stop = True
        return loss

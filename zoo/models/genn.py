"""GeNN: a layout as a network of anisotropic kernels, trained against the finite-element compliance."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.errors import InputError
from topozoo.models.layout import Layout
from topozoo.models.surface import refined
from topozoo.nn.backtracking import BacktrackingAdam
from topozoo.nn.densities import Filling
from topozoo.nn.genn import KernelField

GAIN = 1.2, 30.0  # of the standardised field, at the first and last step
BLURRED_GAINS = (1.2, 6.0), (6.0, 24.0)  # with a minimum member size: before the blur, and after it
EXPONENT = 5.0  # of the density at the last step; it starts at 1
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
        caution: Each step of it leads to fewer, thicker members.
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
        caution: int = 0,
    ) -> None:
        super().__init__(brief)
        self.save_hyperparameters(logger=False)
        if not 2 <= depth <= 16:
            raise InputError(f"the depth must be from 2 to 16, not {depth}")
        if volume_penalty is not None and (brief["limit"] or brief["member"]):
            raise InputError("the paper's preset takes a volume and no min_member; use the default preset")
        if volume_penalty is None and not brief["member"]:  # backtracking guards members, so more void can go
            self.negligible = 1e-3
        spacing *= 1 + caution / 2
        counts = [max(round(size / spacing), 1) for size in self.sector]
        self.field = KernelField(self.sector, counts, sigma or 0.6 * spacing, width, depth, jitter)
        self.shifts = np.zeros((len(brief["volumes"]), 1))
        self.losses: list[float] = []

    def level(self, scale: int = 1) -> Tensor:
        if not self.members:
            return self.brief.unfold(self.field(scale), scale)
        level = self.brief.unfold(self.field())
        values = level.detach()[self.brief.free]
        share = (self.volumes.cpu().numpy() @ self.brief.sizes - self.brief.kept.sum()) / len(values)
        cut = values.kthvalue(int(np.clip((1 - share) * len(values), 1, len(values)))).values
        gain = _between(*BLURRED_GAINS[0], self.progress)
        level = self.members.blurred((gain * (level - cut) / (values.std(correction=0) + 1e-12)).sigmoid())
        return level if scale == 1 else refined(level, scale)

    def loss(self) -> Tensor:
        if self.hparams["volume_penalty"] is not None:
            return self._papers_loss()
        level, progress = self.level(), self.progress
        if self.members:
            return self._robust_loss(level, progress)
        values = level.detach().take(torch.cat(self.places.whole))
        gain = _between(*GAIN, progress**0.8) / (values.std(correction=0).item() + 1e-12)
        exponent = _between(1, EXPONENT, progress ** (0.45 ** self.hparams["caution"]))
        return self.objective(self._filled(torch.add(-gain * values.mean(), level, alpha=gain)), exponent)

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
        return [logits.take(zone) for zone in self.places.whole]

    def _filled(self, logits: Tensor) -> Tensor:
        zones = zip(self._zones(logits), self.budgets().tolist(), self.shifts)
        first, *rest = (Filling.apply(*zone) for zone in zones)
        return torch.cat([first, *rest]) if rest else first

    def _robust_loss(self, level: Tensor, progress: float) -> Tensor:
        """The eroded design is cut two fifths of the way from this one's level to solid."""
        gain = _between(*BLURRED_GAINS[1], progress)
        density = self._filled(gain * (level - 0.5))
        odds = math.exp(max(gain / 2 + self.shifts.mean(), 1) * 0.4)
        eroded = density / (density + (1 - density) * odds)
        eroded = eroded.lerp(density, 0.03)  # so that thin members can recover
        return self.objective(density, 1 + min(2.5 * progress, 2), eroded)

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


def _between(first: float, last: float, share: float) -> float:
    return first * (last / first) ** share

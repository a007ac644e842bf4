"""SIMP: a variable for each element, filtered and projected, and moved by optimality criteria."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from scipy.optimize import brentq
from torch import Tensor

from topozoo.models.layout import Layout
from topozoo.models.surface import refined
from topozoo.nn.densities import Smoothing

SHARPNESS = 64.0  # of the projection at the last step; it is 1 until the exponent has risen
PENALISED = 0.4  # the share of the steps in which the exponent of the density rises from 1 to 3
MOVE = 0.2


class SIMP(Layout):
    """A density filter, a tanh projection, and continuation of the exponent and then of the projection.

    Args:
        steps: Of the optimiser.
        radius: Of the filter, in elements.
        continuation: False gives the textbook method instead: an exponent of 3 and no projection.
        caution: Each step of it leads to fewer, thicker members.
    """

    kind = "simp"
    variables: Tensor

    def __init__(
        self,
        brief: dict[str, Any],
        steps: int = 400,
        radius: float = 2.0,
        continuation: bool = True,
        caution: int = 0,
    ) -> None:
        super().__init__(brief)
        self.save_hyperparameters(logger=False)
        self.variables = torch.nn.Parameter(
            torch.full(self.sector, sum(brief["volumes"]) / len(brief["volumes"]))
        )

    def level(self, scale: int = 1) -> Tensor:
        variables = self.brief.unfold(self.variables)
        if self.members:
            level = self.members.blurred(variables)
        else:
            free, kept, weights = (grid.to(self.device) for grid in self._masks)
            level = Smoothing.apply(variables * free + kept, self._cone) / weights
        return level if scale == 1 else refined(level, scale)

    def loss(self) -> Tensor:
        progress = self.progress / PENALISED
        if self.hparams["continuation"]:
            penalty = 3 if self.members or self.hparams["caution"] else 1 + 2 * min(progress, 1)
            sharpest = SHARPNESS / 4 if self.members else SHARPNESS
            self.sharpness = sharpest ** min(max(progress - 1, 0) / (0.9 / PENALISED - 1), 1)
        else:
            penalty, self.sharpness = 3, 0.01
        level = self.level()
        zones = [self._projected(level.take(zone), 0.5) for zone in self.places.whole]
        eroded = self._projected(level.take(torch.cat(self.places.whole)), 0.75) if self.members else None
        self.excess = [zone.sum().item() - budget for zone, budget in zip(zones, self.budgets())]
        (self.cost,) = torch.autograd.grad(torch.cat(zones).sum(), self.variables, retain_graph=True)
        return self.objective(torch.cat(zones), penalty, eroded)

    def configure_optimizers(self) -> Any:
        return _Criteria([self.variables], self._move)

    def _projected(self, level: Tensor, cut: float) -> Tensor:
        below, above = math.tanh(self.sharpness * cut), math.tanh(self.sharpness * (1 - cut))
        return ((below + (self.sharpness * (level - cut)).tanh()) / (below + above)).clamp(0, 1)

    @torch.no_grad()
    def _move(self) -> None:
        """Scale each variable by the root of its gain over its cost, at the price that meets the volume."""
        assert self.variables.grad is not None
        old, gain, cost = (
            each.cpu().double().numpy() for each in (self.variables, -self.variables.grad, self.cost)
        )
        zones, reach = self.brief.zones[tuple(map(slice, old.shape))], min(MOVE, MOVE * 2 / self.sharpness)
        for zone, excess in enumerate(self.excess, 1):
            live = (zones == zone) & (cost > 1e-30)
            old[live] = _criteria_step(old[live], gain[live], cost[live], excess, reach)
        self.variables.copy_(torch.from_numpy(old))

    @cached_property
    def _cone(self) -> Callable[[np.ndarray], np.ndarray]:
        radius = self.hparams["radius"] * 1.5 ** max(self.hparams["caution"] - 1, 0)
        reach = math.ceil(radius) - 1
        distances = np.linalg.norm(np.indices([2 * reach + 1] * self.design.ndim) - reach, axis=0)
        return partial(ndimage.convolve, weights=(radius - distances).clip(0), mode="constant")

    @cached_property
    def _masks(self) -> tuple[Tensor, Tensor, Tensor]:
        free, kept = (torch.tensor(mask, dtype=torch.float32) for mask in (self.brief.free, self.brief.kept))
        return free, kept, Smoothing.apply(free + kept, self._cone).clamp(min=1e-6)


def _criteria_step(
    old: np.ndarray, gain: np.ndarray, cost: np.ndarray, excess: float, reach: float
) -> np.ndarray:
    wish = np.maximum(old, 1e-3) * np.sqrt((gain / cost).clip(1e-40))
    low, high = (old - reach).clip(0), (old + reach).clip(max=1)

    def surplus(log_price: float) -> float:
        return excess + cost @ ((wish * math.exp(-log_price)).clip(low, high) - old)

    if surplus(60) >= 0 or surplus(-60) <= 0:  # the volume is out of one step's reach
        return low if excess > 0 else high
    return (wish * math.exp(-brentq(surplus, -60, 60, xtol=1e-5))).clip(low, high)


class _Criteria(torch.optim.Optimizer):
    """Lets a Trainer drive, count and checkpoint a rule that has no state."""

    def __init__(self, parameters: list[Tensor], move: Any) -> None:
        super().__init__(parameters, {})
        self.move = move

    def step(self, closure: Any = None) -> Any:
        loss = closure()
        self.move()
        return loss

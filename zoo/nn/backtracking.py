"""Adam for a loss that one careless step can ruin: a member that breaks has no slope to grow back by."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

BETAS = 0.7, 0.93
RETREATS = 3, 12  # in a row, after which a small rise is accepted, and a ruinous one
RUIN = 0.3  # beyond the slack
SLOWING, SLOWEST, RECOVERY = 0.7, 0.2, 1.05  # of the pace


class BacktrackingAdam(torch.optim.Optimizer):
    """When the loss rises by more than `slack`, it takes back half of its last step, and slows down.

    `rates` has each parameter's learning rate, and `schedule` gives a factor for them all. The parameters are
    few and small, so they are moved as one vector.
    """

    def __init__(
        self, rates: Mapping[nn.Parameter, float], schedule: Callable[[], float], slack: float
    ) -> None:
        super().__init__(list(rates), {"pace": 1.0, "loss": math.inf, "steps": 0, "retreats": 0})
        self.rates = torch.cat([torch.full_like(each, rate).flatten() for each, rate in rates.items()])
        self.schedule, self.slack = schedule, slack
        self.state[next(iter(rates))] = {
            name: torch.zeros_like(self.rates) for name in ("mean", "square", "move")
        }

    def step(self, closure: Any = None) -> Any:
        loss, (group,) = closure(), self.param_groups
        parameters = group["params"]
        state = self.state[parameters[0]]
        rise = loss.item() - group["loss"] - self.slack
        if rise > 0 and group["retreats"] < RETREATS[rise > RUIN]:
            group["pace"], group["retreats"] = max(group["pace"] * SLOWING, SLOWEST), group["retreats"] + 1
            move = -state["move"].div_(2)
        else:
            group.update(
                pace=min(group["pace"] * RECOVERY, 1), loss=loss.item(), steps=group["steps"] + 1, retreats=0
            )
            slope = torch.cat([each.grad.reshape(-1) for each in parameters])
            first, second = (1 - beta ** group["steps"] for beta in BETAS)
            size = state["square"].lerp_(slope * slope, 1 - BETAS[1]).sqrt().add_(1e-12)
            factor = -group["pace"] * self.schedule() * math.sqrt(second) / first
            move = state["move"] = (
                (state["mean"].lerp_(slope, 1 - BETAS[0]) / size).mul_(self.rates).mul_(factor)
            )
        for each, part in zip(parameters, move.split([each.numel() for each in parameters])):
            each.data.view(-1).add_(part)
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Without the profiler's bookkeeping, which would be a fiftieth of a small problem's step."""
        for parameter in self.param_groups[0]["params"]:
            parameter.grad = None

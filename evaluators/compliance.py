"""A structure's compliance as a differentiable function of its layout."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.errors import TopozooError
from topozoo.evaluators.structures import Response, Structure

FLOOR = 1e-6  # of the material's stiffness, everywhere, when the loads find no other way to a support
TOLERANCE = 1e-3
SMALL = 20_000  # unknowns, which are solved directly: a guess and the removal of islands would be wasted


class Compliance:
    """Each load case's compliance, from each element's stiffness and mass as shares of the material's.

    Elements with a `negligible` share of stiffness are left out. Each solve starts from the one before.
    `response` is the latest.
    """

    def __init__(self, structure: Structure, negligible: float = 1e-8) -> None:
        self.structure, self.negligible = structure, negligible
        self.guess = np.zeros(structure.loads.shape) if structure.supports.size > SMALL else None
        self.response: Response

    def __call__(self, stiffness: Tensor, mass: Tensor | None = None) -> Tensor:
        return _Adjoint.apply(stiffness, mass, self)

    def solve(self, stiffness: np.ndarray, mass: np.ndarray | None, device: Any) -> Response:
        structure, response = self.structure, None
        analyse = partial(structure.analyse, mass=mass, tolerance=TOLERANCE, guess=self.guess, device=device)
        solid = stiffness > self.negligible
        joined = solid if self.guess is None and structure.weight is None else structure.supported(solid)
        # An island that was left out would weigh nothing, and the optimiser would hide its material there.
        if not structure.background and (
            structure.weight is None or (stiffness[solid & ~joined] < 0.1).all()
        ):
            with suppress(TopozooError):
                response = analyse(stiffness * joined)
        self.response = response or analyse(np.maximum(stiffness, FLOOR) * structure.space)
        if self.guess is not None:  # void keeps its last motion
            self.guess[self.response.system.mesh.numbers >= 0] = self.response.field
        return self.response


class _Adjoint(torch.autograd.Function):
    """The problem is its own adjoint: dc = 2 u df - u dK u."""

    @staticmethod
    def forward(context: Any, stiffness: Tensor, mass: Tensor | None, owner: Compliance) -> Tensor:
        grids: Any = (
            grid if grid is None else grid.numpy(force=True).astype(float) for grid in (stiffness, mass)
        )
        context.response = owner.solve(
            next(grids), next(grids), stiffness.device if stiffness.is_cuda else None
        )
        context.dtype, context.has_mass = stiffness.dtype, mass is not None
        return torch.from_numpy(context.response.compliance).to(stiffness.device)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, Tensor | None, None]:
        response, weights = context.response, outputs[0].cpu().numpy()
        structure, system, mesh = response.structure, response.system, response.system.mesh

        def on_grid(slopes: np.ndarray) -> Tensor:
            return torch.from_numpy(mesh.on_grid(slopes)).to(outputs[0].device, context.dtype)

        energies = np.einsum("ecc->ec", system.energies(response.field, total=False)) @ weights
        solid = structure.moduli[-1] * structure.depth * (1 - structure.background)
        by_stiffness = on_grid(-energies * solid / system.moduli[:, -1])
        if structure.weight is None:
            return by_stiffness, None, None
        work = np.einsum("nkc,kc->n", response.field, structure.weight * weights)
        by_mass = on_grid(2 * work[mesh.corners].sum(axis=1))
        return (by_stiffness, by_mass, None) if context.has_mass else (by_stiffness + by_mass, None, None)

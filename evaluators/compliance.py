"""A structure's compliance as a differentiable function of its layout."""

from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.errors import TopozooError
from topozoo.evaluators.structures import Response, Structure

NEGLIGIBLE = 1e-4  # an element with less of the material's stiffness is left out of the mesh
FLOOR = 1e-7  # of that stiffness, in every element, when the loads find no other way to a support


class Compliance:
    """Call it with each element's stiffness and mass, as shares of the material's, for each case's compliance.

    Each solve starts from the one before. `response` is the latest.
    """

    def __init__(self, structure: Structure, tolerance: float = 1e-3) -> None:
        self.structure, self.tolerance = structure, tolerance
        self.guess: np.ndarray | None = None
        self.response: Response

    def __call__(self, stiffness: Tensor, mass: Tensor | None = None) -> Tensor:
        return _Adjoint.apply(stiffness, stiffness if mass is None else mass, self)

    def solve(self, stiffness: np.ndarray, mass: np.ndarray, device: Any) -> Response:
        structure = self.structure
        options: dict[str, Any] = {"tolerance": self.tolerance, "guess": self.guess, "device": device}
        if not structure.background:
            with suppress(TopozooError):
                return structure.analyse(
                    stiffness * structure.supported(stiffness > NEGLIGIBLE), mass, **options
                )
        return structure.analyse(np.maximum(stiffness, FLOOR) * structure.space, mass, **options)


class _Adjoint(torch.autograd.Function):
    """The problem is its own adjoint: dc = 2 u df - u dK u."""

    @staticmethod
    def forward(context: Any, stiffness: Tensor, mass: Tensor, owner: Compliance) -> Tensor:
        grids = (grid.detach().cpu().numpy().astype(float) for grid in (stiffness, mass))
        response = owner.solve(*grids, stiffness.device if stiffness.is_cuda else None)
        context.response, context.dtype = response, stiffness.dtype
        owner.response = response
        if owner.guess is None:
            owner.guess = np.zeros(owner.structure.loads.shape)
        owner.guess[response.system.mesh.numbers >= 0] = response.field  # void keeps its last motion
        return torch.from_numpy(response.compliance).to(stiffness.device)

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
        return by_stiffness, on_grid(2 * work[mesh.corners].sum(axis=1)), None

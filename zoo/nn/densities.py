"""Differentiable steps from a field to densities."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor


class Smoothing(torch.autograd.Function):
    """Applies a filter of NumPy grids that is its own adjoint: symmetric, with zeros outside the grid."""

    @staticmethod
    def forward(context: Any, grid: Tensor, smooth: Callable[[np.ndarray], np.ndarray]) -> Tensor:
        context.smooth = smooth
        return torch.from_numpy(smooth(grid.numpy(force=True))).to(grid)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, None]:
        return Smoothing.apply(outputs[0], context.smooth), None


class Filling(torch.autograd.Function):
    """sigmoid(logits + shift), with the shift at which it sums to `total`.

    `shift` holds one number: the guess, and afterwards the answer.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, total: float, shift: np.ndarray) -> Tensor:
        low, high, guess = -math.inf, math.inf, shift.item()
        for _ in range(200):  # Newton's method, kept within a bracket
            density = (logits + guess).sigmoid_()
            mass = density.sum().item()
            if abs(mass - total) <= 1e-5 * len(logits):
                break
            low, high = (low, guess) if mass > total else (guess, high)
            guess -= max(min((mass - total) / max(mass - density.dot(density).item(), 1e-3), 4), -4)
            guess = guess if low < guess < high else (low + high) / 2
        shift[:] = guess
        context.save_for_backward(density)
        return density

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, None, None]:
        (density,) = context.saved_tensors
        slope = density * (1 - density)
        return slope * (outputs[0] - slope.dot(outputs[0]) / (slope.sum() + 1e-30)), None, None

"""Differentiable steps from a field to densities."""

import math
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor


class Convolution(torch.autograd.Function):
    """With a symmetric kernel and zeros outside the grid, which makes it its own adjoint."""

    @staticmethod
    def forward(context: Any, grid: Tensor, kernel: np.ndarray) -> Tensor:
        context.kernel = kernel
        return torch.from_numpy(ndimage.convolve(grid.detach().cpu().numpy(), kernel, mode="constant")).to(
            grid
        )

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, None]:
        return Convolution.apply(outputs[0], context.kernel), None


def soft_dilation(logits: Tensor, ball: np.ndarray, centres: np.ndarray) -> Tensor:
    """A smooth maximum over the `centres` within each ball, so that solid is a union of balls."""
    odds = logits.double().clamp(-600, 600).exp() * torch.from_numpy(centres).to(logits.device)
    return (Convolution.apply(odds, ball / ball.sum()) + 1e-280).log().to(logits)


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

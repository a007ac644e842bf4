"""GeNN's network: anisotropic kernels that a small perceptron turns into one value a point."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import torch
from torch import Tensor, nn

from topozoo.nn.kernels import kernel_sum

POINTS_AT_ONCE = 1 << 21


class KernelField(nn.Module):
    """Lengths are in elements, along the array's axes. Each kernel learns a centre, widths and angles."""

    planes: Tensor
    phases: Tensor

    def __init__(
        self,
        shape: Sequence[int],
        counts: Sequence[int],
        sigma: float,
        width: int,
        depth: int,
        jitter: float = 0.0,
    ) -> None:
        super().__init__()
        self.shape, dim, kernels = tuple(shape), len(shape), math.prod(counts)
        places = torch.stack(torch.meshgrid(*map(torch.arange, counts), indexing="ij"), -1).view(-1, dim)
        places = places + 0.5 + jitter * (2 * torch.rand(kernels, dim) - 1)
        self.centres = nn.Parameter(places * torch.tensor(shape) / torch.tensor(counts))
        self.widths = nn.Parameter(torch.full((kernels, 1, dim), float(sigma)))
        self.angles = nn.Parameter(torch.zeros(math.comb(dim, 2), kernels, 1))
        # The first linear layer, stored a kernel to a row.
        self.weights = nn.Parameter((2 * torch.rand(kernels, width) - 1) / math.sqrt(kernels))
        self.bias = nn.Parameter((2 * torch.rand(width) - 1) / math.sqrt(kernels))
        self.perceptron = nn.ModuleList(
            [*(nn.Linear(width, width) for _ in range(depth - 1)), nn.Linear(width, 1)]
        )
        eye = torch.eye(dim)
        turns = torch.stack(
            [eye[i].outer(eye[j]) - eye[j].outer(eye[i]) for i, j in combinations(range(dim), 2)]
        )
        planes = torch.stack([eye + turns @ turns, -turns @ turns, turns], dim=1)
        self.register_buffer("planes", planes.flatten(2), persistent=False)
        self.register_buffer(
            "phases", torch.tensor([[0, 1, 1], [math.pi / 2, math.pi / 2, 0]]), persistent=False
        )

    def axes(self) -> Tensor:
        """Each kernel's axes as columns, over its widths along them. They take a turn in each plane."""
        waves = torch.addcmul(self.phases[1], self.angles, self.phases[0]).sin()  # 1, cos and sin
        turns = (waves @ self.planes).view(len(waves), len(self.centres), *[len(self.shape)] * 2)  # Rodrigues
        return reduce(torch.bmm, turns) * (self.widths.square() + 0.01).rsqrt()

    def forward(self, scale: int = 1) -> Tensor:
        """The value at the centre of every element of a grid `scale` times finer."""
        if scale == 1:
            return self._values(self.centres - 0.5, self.axes(), self.shape)
        centres, axes = self.centres * scale - 0.5, self.axes() / scale
        layers, *rest = (size * scale for size in self.shape)
        step = max(POINTS_AT_ONCE // math.prod(rest), 1)
        first_axis = torch.eye(len(self.shape), device=centres.device)[0]
        return torch.cat(
            [
                self._values(centres - start * first_axis, axes, (min(step, layers - start), *rest))
                for start in range(0, layers, step)
            ]
        )

    def _values(self, centres: Tensor, axes: Tensor, shape: tuple[int, ...]) -> Tensor:
        # No activation parts the first two layers, so the second can act on the kernels' few weights instead.
        second: Any
        second, *rest = self.perceptron
        values = kernel_sum(centres, axes, self.weights @ second.weight.T, shape) + second(self.bias)
        for layer in rest:
            values = layer(values.tanh())
        return values.squeeze(-1)

"""GeNN's network: anisotropic kernels that a small perceptron turns into one value a point."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import torch
from torch import Tensor, nn

from topozoo.nn.kernels import kernel_sum

POINTS_AT_ONCE = 1 << 21


class KernelField(nn.Module):
    """Lengths are in elements, along the array's axes. Each kernel learns a centre, widths and angles."""

    planes: Tensor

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
        self.widths = nn.Parameter(torch.full((kernels, dim), float(sigma)))
        self.angles = nn.Parameter(torch.zeros(kernels, math.comb(dim, 2)))
        # The first linear layer, stored a kernel to a row.
        self.weights = nn.Parameter((2 * torch.rand(kernels, width) - 1) / math.sqrt(kernels))
        self.bias = nn.Parameter((2 * torch.rand(width) - 1) / math.sqrt(kernels))
        hidden = [layer for _ in range(depth - 1) for layer in (nn.Linear(width, width), nn.Tanh())]
        self.perceptron = nn.Sequential(*hidden, nn.Linear(width, 1))
        eye = torch.eye(dim)
        turns = torch.stack(
            [eye[i].outer(eye[j]) - eye[j].outer(eye[i]) for i, j in combinations(range(dim), 2)]
        )
        self.register_buffer(
            "planes", torch.stack([eye + turns @ turns, -turns @ turns, turns]), persistent=False
        )

    def precisions(self) -> Tensor:
        """The inverse covariances: a turn in each plane (Rodrigues' formula), then the widths."""
        fixed, along, across = self.planes
        angles = self.angles[..., None, None]
        turn = reduce(torch.bmm, (fixed + angles.cos() * along + angles.sin() * across).unbind(1))
        return torch.bmm(turn / (self.widths.square() + 0.01)[:, None], turn.mT)

    def forward(self, scale: int = 1) -> Tensor:
        """The value at the centre of every element of a grid `scale` times finer."""
        centres, precisions = self.centres * scale - 0.5, self.precisions() / scale**2
        layers, *rest = (size * scale for size in self.shape)
        step = max(POINTS_AT_ONCE // math.prod(rest), 1)
        if step >= layers:
            return self._values(centres, precisions, (layers, *rest))
        first_axis = torch.eye(len(self.shape), device=centres.device)[0]
        return torch.cat(
            [
                self._values(centres - start * first_axis, precisions, (min(step, layers - start), *rest))
                for start in range(0, layers, step)
            ]
        )

    def _values(self, centres: Tensor, precisions: Tensor, shape: tuple[int, ...]) -> Tensor:
        return self.perceptron(kernel_sum(centres, precisions, self.weights, shape) + self.bias).squeeze(-1)

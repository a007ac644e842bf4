"""Small dense networks, and the scalings of physical values that they read and write."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from topozoo.errors import InputError

MAX_DEPTH = 100


def perceptron(inputs: int, outputs: int, width: int, depth: int) -> nn.Sequential:
    """SiLU rather than ReLU, since designs are refined along the network's slopes."""
    if depth > MAX_DEPTH:  # a downloaded config could otherwise take all the memory
        raise InputError(f"a network has at most {MAX_DEPTH} layers, not {depth}")
    sizes = [inputs, *[width] * depth]
    hidden = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*hidden, nn.Linear(sizes[-1], outputs))


class Scaling(nn.Module):
    """To zero mean and unit spread: nearly by the logarithm, or nearly linearly if a column changes sign."""

    knee: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        for name in ("knee", "mean", "spread"):
            self.register_buffer(name, torch.ones(columns))

    def fit(self, values: Tensor) -> None:
        least = values.amin(0)
        self.knee = torch.where(least > 0, least, values.std(0))
        self.spread, self.mean = torch.std_mean(torch.asinh(values / self.knee), dim=0)

    def forward(self, values: Tensor) -> Tensor:
        return (torch.asinh(values / self.knee) - self.mean) / self.spread

    def inverse(self, scaled: Tensor) -> Tensor:
        return torch.sinh(scaled * self.spread + self.mean) * self.knee


class PartialEncoder(nn.Module):
    """Features of values that may be missing (NaN): each one scaled, and whether it is known.

    The first `complete` columns are also given whitened, when all are known. They move nearly in step, and
    the little by which they do not is what tells designs apart.
    """

    whitening: Tensor
    LIMIT = 6.0  # spreads; anything further is as impossible, and would only saturate the network
    NOISE = 0.01  # spreads; whitening magnifies nothing smaller

    def __init__(self, columns: int, complete: int) -> None:
        super().__init__()
        self.scaling, self.complete, self.features = Scaling(columns), complete, 2 * columns + complete
        self.register_buffer("whitening", torch.zeros(complete, complete))

    def fit(self, values: Tensor) -> None:
        self.scaling.fit(values)
        variances, axes = torch.linalg.eigh(self.scaling(values)[:, : self.complete].T.cov())
        self.whitening = axes / (variances + self.NOISE**2).sqrt()

    def forward(self, values: Tensor) -> Tensor:
        scaled = self.scaling(values)
        whitened = scaled[..., : self.complete] @ self.whitening  # all NaN if any is
        features = torch.cat([scaled, whitened, values.isnan().to(values)], dim=-1)
        return features.nan_to_num().clamp(-self.LIMIT, self.LIMIT)

"""Sums of anisotropic Gaussian kernels on a grid, each evaluated only where it reaches.

A kernel is exp(-q / 2) with q = |(x - centre) @ axes|^2, lowered to be zero where q is `REACH`.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topozoo.nn.kernels_host import EDGE, REACH, visit


def kernel_sum(centres: Tensor, axes: Tensor, weights: Tensor, shape: tuple[int, ...]) -> Tensor:
    """(*shape, feature): the kernels times their `weights` (kernel, feature), at the grid's indices."""
    if centres.device.type == "cpu":
        return _HostSum.apply(centres, axes, weights, shape)
    return paired_sum(centres, axes, weights, shape)


def paired_sum(centres: Tensor, axes: Tensor, weights: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The same in plain PyTorch, over a list of the points in each kernel's bounding box."""
    with torch.no_grad():
        sizes = centres.new_tensor(shape)
        radii = math.sqrt(REACH) * axes.inverse().norm(dim=1)
        first = (centres - radii).ceil().clamp(min=0)
        spans = ((centres + radii).floor().minimum(sizes - 1) - first + 1).clamp(min=0).long()
        counts = spans.prod(dim=1)
        owners = torch.repeat_interleave(counts)
        places = torch.arange(len(owners), device=owners.device) - (counts.cumsum(0) - counts)[owners]
        strides = counts[:, None] // spans.cumprod(dim=1).clamp(min=1)
        points = first.long()[owners] + places[:, None] // strides[owners] % spans[owners]
        flat = (points * points.new_tensor([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])).sum(
            1
        )
    offsets = points - centres[owners]
    squares = (offsets[:, :, None] * axes[owners]).sum(1).square().sum(1)
    values = ((-squares / 2).exp() - EDGE).clamp(min=0)
    sums = weights.new_zeros(math.prod(shape), weights.shape[1])
    return sums.index_add(0, flat, values[:, None] * weights[owners]).view(*shape, -1)


class _HostSum(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, centres: Tensor, axes: Tensor, weights: Tensor, shape: tuple[int, ...]
    ) -> Tensor:
        context.inputs = tuple(each.contiguous().numpy(force=True) for each in (centres, axes, weights))
        sums = np.zeros((*shape, weights.shape[1]), dtype=context.inputs[2].dtype)
        visit(context.inputs, sums, backward=False)
        return torch.from_numpy(sums)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        return *map(
            torch.from_numpy, visit(context.inputs, outputs[0].contiguous().numpy(), backward=True)
        ), None

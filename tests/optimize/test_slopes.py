"""The hand-written derivatives against finite differences, and the sparse kernels against dense ones."""

from functools import partial

import numpy as np
import pytest
import torch
from scipy import ndimage

from topozoo.evaluators.compliance import Compliance
from topozoo.nn import genn
from topozoo.nn.densities import Filling, Smoothing
from topozoo.nn.kernels import kernel_sum, paired_sum
from topozoo.nn.kernels_host import EDGE
from topozoo.optimize import Problem, discretise


def scattered(shape):
    torch.manual_seed(0)
    field = genn.KernelField(shape, [3] * len(shape), 1.0, 5, 2, jitter=1).double()
    field.angles.data.normal_(), field.widths.data.uniform_(0.3, 3)
    return field


@pytest.mark.parametrize("route", [kernel_sum, paired_sum])  # the second is the one for CUDA
@pytest.mark.parametrize("shape", [(9, 14), (5, 7, 9)])
def test_sparse_kernels_equal_dense_ones(shape, route):
    field = scattered(shape)
    inputs = field.centres, field.axes(), field.weights
    offsets = torch.tensor(np.moveaxis(np.indices(shape), 0, -1))[..., None, :] - field.centres
    squares = torch.einsum("...ki,kij->...kj", offsets, inputs[1]).square().sum(-1)
    dense, sparse = ((-squares / 2).exp() - EDGE).clamp(min=0) @ field.weights, route(*inputs, shape)
    torch.testing.assert_close(sparse, dense)
    slope = torch.randn_like(dense)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs, slope) for each in (sparse, dense)))


def test_a_fine_sample_in_slabs_passes_through_the_coarse_one(monkeypatch):
    field = scattered((4, 5, 6))
    coarse = field()
    monkeypatch.setattr(genn, "POINTS_AT_ONCE", 1400)
    torch.testing.assert_close(field(3)[1::3, 1::3, 1::3], coarse)


@pytest.mark.parametrize(
    "changes",
    [
        {
            "loads": [
                {"gravity": [0, -1e7], "case": "a"},
                {"where": {"x": "max"}, "force": [9, 90], "case": "b"},
            ]
        },
        {"loads": [{"heat": 1}], "background": 0.1},
    ],
)
def test_the_slope_of_compliance(changes, plate):
    compliance = Compliance(discretise(Problem(**plate(resolution=6, **changes))).structure)
    grids = torch.tensor(np.random.default_rng(0).uniform(0.2, 1, (2, 3, 6)), requires_grad=True)
    assert torch.autograd.gradcheck(lambda grids: compliance(*grids).log(), grids)
    assert torch.autograd.gradcheck(lambda grids: compliance(grids[0]).log(), grids)


def test_filling_keeps_the_volume_and_its_slope_is_that_of_the_result():
    logits = torch.tensor(np.random.default_rng(0).normal(0, 3, (6, 7)), requires_grad=True)
    direction, weights = torch.tensor(np.random.default_rng(1).normal(size=(2, 6, 7)))

    def density(logits):
        blurred = Smoothing.apply(logits, partial(ndimage.gaussian_filter, sigma=0.7, mode="constant"))
        return Filling.apply(blurred.flatten(), 11.0, np.array([90.0]))

    assert density(logits).sum().item() == pytest.approx(11, abs=1e-3)
    (slope,) = torch.autograd.grad(density(logits), logits, weights.flatten())
    change = (density(logits + 0.05 * direction) - density(logits - 0.05 * direction)) @ weights.flatten()
    assert change.item() == pytest.approx(0.1 * (slope * direction).sum().item(), rel=0.02)

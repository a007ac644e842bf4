import numpy as np
import pytest
import torch
from symmetries import has_symmetry

import topozoo
from topozoo import evaluators as ev
from topozoo.geometry.difference import distinct
from topozoo.geometry.symmetry import ORDER


@pytest.mark.parametrize("symmetry", ORDER)
def test_bundled_priors_give_varied_and_mostly_sound_cells(symmetry):
    cells = topozoo.from_pretrained(f"prior-{symmetry}").sample(24, seed=3)
    assert cells.dtype == torch.bool and cells.shape == (24, 256, 256)
    cells = cells.numpy()
    assert abs(cells.mean((1, 2)) - 0.5).max() < 1e-3 and all(has_symmetry(cell, symmetry) for cell in cells)
    assert np.mean(ev.connected(cells) & (ev.min_width(cells) >= 5)) >= 0.5
    assert len(distinct(cells)) >= 22


def test_each_sample_has_its_own_seed(prior):
    few, more = prior.sample(2, 0.4, seed=5), prior.sample(5, 0.4, seed=5)
    assert (few == more[:2]).float().mean() > 0.999 and torch.equal(few, prior.sample(2, 0.4, seed=5))
    shares = torch.cat([prior.sample(2, 0.4, 5, first=first, batch_size=1) for first in (1, 3)])
    assert (shares == more[1:]).float().mean() > 0.999
    assert (few != prior.sample(2, 0.4, seed=6)).float().mean() > 0.1


def test_the_papers_network_is_periodic():
    prior, noisy, sigma = (
        topozoo.Prior("periodic", "paper", width=8),
        torch.randn(1, 1, 64, 64),
        torch.ones(1, 1, 1, 1),
    )
    shifted = prior(noisy.roll((8, 24), (2, 3)), sigma)
    assert torch.allclose(shifted, prior(noisy, sigma).roll((8, 24), (2, 3)), atol=1e-5)

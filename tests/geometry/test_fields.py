import numpy as np
import pytest
from symmetries import has_symmetry

from topozoo.geometry.canvas import Canvas
from topozoo.geometry.connectivity import connected
from topozoo.geometry.difference import difference, distinct, nearest_difference
from topozoo.geometry.fractal import fractal_dimension
from topozoo.geometry.repair import mend
from topozoo.geometry.sdf import random_field, signed_distance, threshold
from topozoo.geometry.symmetry import ORDER
from topozoo.geometry.widths import min_width

ROW, COL = np.indices((256, 256)) - 127.5
RADIUS = np.hypot(ROW, COL)


def test_signed_distance_is_periodic():
    exact = np.roll(60 - RADIUS, (128, 100), (0, 1))
    assert abs(signed_distance(exact > 0) - exact).max() < 0.8


@pytest.mark.parametrize("symmetry", ORDER)
@pytest.mark.parametrize(
    "field", [np.zeros((256, 256)), RADIUS.round(), ROW], ids=["flat", "ties", "unsymmetric"]
)
def test_threshold_keeps_volume_and_symmetry(field, symmetry):
    cell = threshold(field, 0.37, symmetry)
    assert abs(cell.mean() - 0.37) < 2e-4
    if symmetry != "periodic":
        assert np.array_equal(cell, cell[::-1]) and np.array_equal(cell, cell[:, ::-1])
    assert symmetry != "8fold" or np.array_equal(cell, cell.T)


@pytest.mark.parametrize("symmetry", ORDER)
@pytest.mark.parametrize("size", [64, 256])
def test_a_canvas_keeps_a_cell_and_augments_it_to_copies(symmetry, size):
    canvas, rng = Canvas(symmetry, size), np.random.default_rng(0)
    cell = threshold(random_field(rng, 256, 25), 0.5, symmetry)
    assert np.mean(threshold(canvas.decode(canvas.encode(cell)), 0.5, symmetry) != cell) < 0.01
    for _ in range(4):
        copy = threshold(canvas.decode(canvas.augment(canvas.encode(cell), rng)), 0.5, symmetry)
        assert difference(copy, cell) < 0.01
    assert canvas.noise(rng).std() == pytest.approx(1, abs=0.06)


def test_mending_drops_an_island_and_thickens_necks():
    field = np.maximum(RADIUS - 126.5, 12 - RADIUS)
    assert not connected(field > 0) and min_width(field > 0) == 4
    cell = mend(field, 0.25, "8fold", width=9) > 0
    assert connected(cell) and min_width(cell) >= 9 and has_symmetry(cell, "8fold")
    assert abs(cell.mean() - 0.25) < 2e-4 and np.mean(cell != (field > 0)) < 0.06
    assert mend(60 - RADIUS, 0.25, "8fold", width=5) is None


def test_difference_sees_through_shifts_and_flips():
    a, b = (threshold(random_field(np.random.default_rng(seed), 256, 20), 0.5) for seed in (1, 2))
    copy = np.roll(a.T[::-1], (31, 77), (0, 1))
    copy[:16, :16] ^= True
    assert difference(a, copy) == 1 / 256
    assert distinct([a, b, copy]) == [0, 1]
    assert nearest_difference(copy[None], np.stack([b, a]), shortlist=1) == 1 / 256


def test_fractal_dimension_of_a_line_and_of_noise():
    assert fractal_dimension(ROW > 0) == pytest.approx(1)
    assert fractal_dimension(np.random.default_rng(0).random((256, 256)) < 0.5) == pytest.approx(2, abs=0.03)

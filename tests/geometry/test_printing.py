import numpy as np
import pytest

from topozoo.geometry.printing import check_printing
from topozoo.geometry.struts import curved_bcc


def radius(size):
    return np.linalg.norm(np.indices((size,) * 3) - (size - 1) / 2, axis=0)


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize(("wall", "gap"), [(3, 4), (6, 3)])
def test_a_fin_and_a_slot_on_a_block(periodic, dim, wall, gap):
    solid = np.zeros((40,) * dim, bool)
    solid[:12] = solid[:32, ..., 2 : 2 + wall] = solid[:32, ..., 2 + wall + gap : 26] = True
    check = check_printing(solid, 0.5, periodic=periodic)
    assert (check.wall, check.gap) == (wall / 2, gap / 2)


def test_a_hollow_ball():
    check = check_printing((radius(44) < 20) & (radius(44) > 14), 0.1, periodic=False, density=2000)
    assert check.wall == pytest.approx(0.6, abs=0.21) and check.gap == pytest.approx(2.8, abs=0.21)
    assert (check.pores, check.bodies) == (1, 1)
    assert check.mass == pytest.approx(4 / 3 * np.pi * (2**3 - 1.4**3) * 2e-3, rel=0.01)


def test_the_overhang_of_a_sphere_is_its_lowest_cap():
    check = check_printing(radius(40) < 15, 1, periodic=True)
    assert check.overhang == pytest.approx((1 - np.sqrt(0.5)) / 2, abs=0.01)


def test_a_table_overhangs_unless_it_is_upside_down():
    table = np.zeros((20, 30, 30), bool)
    table[-5:] = table[:, 10:20, 10:20] = True
    upright, turned = (check_printing(each, 1, periodic=False).overhang for each in (table, table[::-1]))
    assert upright == pytest.approx(800 / 2900, abs=0.03) and turned == 0


def test_a_pore_across_the_seams_is_one_and_a_channel_is_none():
    cell = np.roll(radius(12) > 4, 6, axis=(0, 1, 2))
    cell[:, 6, 6] = False
    assert check_printing(cell, 1, periodic=True).pores == 1


def test_straight_struts_have_their_diameter():
    voxels, diameter = curved_bcc(1, 1, 0.2, 60)
    check = check_printing(voxels, 1 / 60, periodic=True)
    assert check.wall == pytest.approx(diameter, abs=1.5 / 60) and (check.bodies, check.pores) == (1, 0)


def test_strips_are_separate_bodies():
    strips = np.zeros((8, 8), bool)
    strips[:3] = True
    assert [check_printing(strips, 1, periodic=periodic).bodies for periodic in (True, False)] == [2, 1]

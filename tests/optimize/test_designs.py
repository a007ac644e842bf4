"""What the optimisers return, checked by the tests' own solver."""

import numpy as np
import pytest
import reference
from scipy import ndimage
from skimage.measure import euler_number

from topozoo.models.genn import GeNN
from topozoo.optimize import Problem, discretise, optimize
from topozoo.runs.recipes import bundled_recipes


def check(result, volume=None):
    """The design is what it is reported to be: within its volume, and with every load joined to a support."""
    structure, cells = result.model.structure, result.cells
    compliance, deflection = reference.structure(cells, structure)
    assert result.response.compliance == pytest.approx(compliance, rel=1e-6)
    assert result.response.deflection == pytest.approx(deflection, rel=1e-3)
    assert volume is None or volume - max(0.001, 2 / cells.size) <= cells.mean() <= volume + 1e-12
    if not structure.background:
        labels = np.pad(ndimage.label(cells)[0], 1)
        around = np.lib.stride_tricks.sliding_window_view(labels, (2,) * cells.ndim)
        loaded = around[structure.loads.any(axis=(-2, -1))].reshape(-1, 2**cells.ndim).max(axis=1)
        assert set(loaded) <= set(around[structure.supports.any(axis=-1)].ravel()) - {0}
    return result


@pytest.mark.parametrize(("recipe", "low", "high"), [("cantilever", 86, 94), ("michell", 16.8, 18.3)])
def test_the_papers_preset_gives_the_papers_compliance(recipe, low, high):
    """The paper has 89.3 and 17.08. Rounding picks the local optimum, so allow for the seeds' spread."""
    runs = [check(optimize(recipe, preset="paper", seed=seed), 0.4) for seed in range(3)]
    assert low <= np.median([run.summary()["grey_compliance"] for run in runs]) <= high


@pytest.mark.parametrize(("recipe", "good_simp"), [("cantilever", 82.8), ("michell", 16.24)])
def test_the_default_and_our_simp_match_good_simp(recipe, good_simp):
    assert (
        np.median([check(optimize(recipe, seed=seed), 0.4).compliance for seed in range(3)])
        <= 1.003 * good_simp
    )
    assert check(optimize(recipe, method="simp"), 0.4).compliance <= 1.005 * good_simp


def test_textbook_simp_ends_where_pymoto_does():
    summary = optimize("cantilever", method="simp", preset="paper", steps=100).summary()
    assert [summary["grey_compliance"], summary["compliance"]] == pytest.approx([92.06, 84.34], rel=0.01)


@pytest.mark.parametrize("options", [{"steps": 30}, {"steps": 30, "method": "simp"}, {"preset": "paper"}])
def test_each_zone_gets_its_volume(options):
    result = optimize("bridge-zones", **options)
    for grid in (result.cells, result.density)[: 1 + ("method" not in options)]:
        assert [third.mean() for third in np.split(grid, [53, 107], 1)] == pytest.approx(
            [0.2, 0.23, 0.2], abs=0.001
        )


@pytest.mark.parametrize("recipe", bundled_recipes("optimize"))
def test_every_recipe_runs(recipe):
    result = optimize(recipe, steps=8, problem={"resolution": 96 if recipe == "bridge" else 40})
    assert check(result).volume <= result.model.provenance["recipe"]["problem"]["volume"] + 1e-12


def test_a_newton_and_a_meganewton_give_one_layout(plate):
    light, heavy = (
        optimize(plate(loads=[{"where": {"x": "max"}, "force": [0.3 * size, -size]}]), steps=60)
        for size in (1, 1e6)
    )
    assert np.array_equal(light.cells, heavy.cells)
    assert heavy.deflection == pytest.approx(1e6 * light.deflection)


def test_results_are_in_the_problems_units(plate):
    millimetres, metres = (
        optimize(plate(), steps=20),
        optimize(plate(units="m", size=[0.12, 0.06], thickness=0.005), steps=20),
    )
    assert metres.mass == pytest.approx(0.4 * 0.12 * 0.06 * 0.005 * 8000) == millimetres.mass
    assert metres.deflection == pytest.approx(millimetres.deflection / 1e3)
    assert metres.cases()[0]["stress"] == pytest.approx(millimetres.cases()[0]["stress"] * 1e6)
    assert metres.cases()[0]["reactions"]["support 1"] == pytest.approx([0, 1000], abs=1e-3)


@pytest.mark.parametrize("volume", [0.1, 0.3, 0.5, 0.7])
def test_any_volume_needs_no_retuning(volume, plate):
    """A broken run is far softer than its material spread evenly."""
    result = check(optimize(plate(size=[90, 60], resolution=72, volume=volume), seed=3, steps=120), volume)
    uniform = result.model.structure.analyse(result.model.structure.space * volume).compliance[0]
    assert result.compliance < (1.5 if volume == 0.1 else 0.9) * uniform  # members of one element, at 0.1


@pytest.mark.parametrize("method", ["genn", "simp"])
def test_even_one_step_joins_every_load_to_a_support(method, plate):
    loads = [{"where": {"x": x, "y": y}, "force": [0, -1]} for x, y in [(120, 0), (120, 60), (60, 30)]]
    check(optimize(plate(loads=loads, volume=0.2), steps=1, method=method), 0.2)


@pytest.mark.parametrize("method", ["genn", "simp"])
def test_kept_empty_mirrored_and_thick(method, plate):
    rules = {"keep": [{"centre": [60, 30], "radius": 12}], "empty": [{"centre": [60, 30], "radius": 6}]}
    loads = [{"where": {"x": "max", "y": 40}, "force": [200, -1000]}]
    stated = plate(resolution=60, mirror="y", min_member=10, loads=loads, volume=0.45, **rules)
    cells = check(optimize(stated, method=method, steps=100), 0.45).cells
    radius = np.hypot(*(np.indices(cells.shape) - [[[14.5]], [[29.5]]]))
    assert cells[(radius > 3.1) & (radius < 5.9)].all() and not cells[radius < 2.9].any()
    assert np.array_equal(cells, cells[::-1])
    # Peeled by one element all round, a member of five must still hold together, and every hole stay apart.
    peeled = ndimage.binary_erosion(np.pad(cells, [(0, 0), (2, 2)], "edge"), np.ones((3, 3)))[:, 2:-2]
    peeled |= cells & (radius < 7)
    assert ndimage.label(peeled, np.ones((3, 3)))[1] == 1
    assert euler_number(peeled) == euler_number(cells)


def test_a_neck_is_found(plate):
    members = GeNN.of(discretise(Problem(**plate(resolution=60, min_member=12)))).members
    cells = np.zeros((30, 60), dtype=bool)
    cells[11:18] = True
    assert not members.has_neck(cells)
    cells[11:15, 30] = False
    assert members.has_neck(cells)


@pytest.mark.parametrize("loads", [[{"where": {"x": "max"}, "force": [5, 0]}], [{"heat": 5}]])
def test_a_symmetric_problem_is_solved_on_its_half(loads, plate):
    stated = plate(loads=loads, mirror="y", supports=[{"where": {"x": 0, "y": [20, 40]}}], background=0.001)
    result = check(optimize(stated, steps=20), 0.4)
    assert result.model.brief.reduced.structure.space.shape == (10, 40)
    grey = result.model.structure.analyse(result.density**5)
    assert result.evolution.compliances[-1] * result.units.work.size == pytest.approx(
        grey.compliance[0], rel=1e-3
    )


@pytest.mark.parametrize("method", ["genn", "simp"])
def test_the_lightest_design_just_meets_its_limit_in_every_case(method, plate):
    loads = [
        {"where": {"x": "max", "y": "min"}, "force": [0, -1000], "case": "down"},
        {"where": {"x": "middle", "y": "max"}, "force": [1500, 2000], "case": "up"},
        {"gravity": [0, -9810]},
    ]
    result = check(optimize(plate(loads=loads, volume=None, max_deflection=0.1), method=method, steps=150))
    assert 0.097 < result.deflection <= 0.1
    assert optimize(plate(loads=loads, volume=0.9 * result.volume), steps=100).deflection > 0.1


def test_an_arch_under_its_own_weight_hides_no_material_in_islands(plate):
    pins = [{"where": {"x": x, "y": "min"}} for x in ("min", "max")]
    result = check(
        optimize(plate(supports=pins, loads=[{"gravity": [0, -9810]}], volume=0.3), steps=100), 0.3
    )
    assert np.mean((result.density > 0.5) == result.cells) > 0.95


def test_a_finer_sample_is_the_same_part(plate):
    result = optimize(plate(resolution=60), steps=80)
    assert np.array_equal(result.model.sample(1) > 0.5, result.cells)
    fine = result.model.sample(5) > 0.5
    assert fine.mean() == pytest.approx(0.4, rel=0.02) and ndimage.label(fine)[1] == 1
    assert 0.9 < np.mean(fine == result.cells.repeat(5, 0).repeat(5, 1)) < 0.995

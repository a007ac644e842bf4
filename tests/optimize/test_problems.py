"""A problem as it is stated, against closed forms; and the ones that are refused."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from topozoo.errors import InputError
from topozoo.optimize import Problem, discretise, optimize

ROLLERS = [{"where": {axis: "min"}, "fix": axis} for axis in "xyz"]


def solid(stated):
    structure = discretise(Problem.parse({"volume": 0.9} | stated, "test")).structure
    return structure.analyse(structure.space, tolerance=1e-10)


@pytest.mark.parametrize("resolution", [10, 30])
@pytest.mark.parametrize(
    ("units", "length", "force"), [("mm", 1, 1), ("m", 1e-3, 1), ("in", 1 / 25.4, 1 / 4.4482216152605)]
)
@pytest.mark.parametrize("dim", [2, 3])
def test_a_bar_stretches_by_the_closed_form(dim, units, length, force, resolution):
    """100 x 20 x 10 mm of 70 GPa under 7 kN: FL / EA is 0.05 mm, at a stress of 35 MPa."""
    shape = {
        "size": [edge * length for edge in (100, 20, 10)[:dim]],
        "thickness": 10 * length if dim == 2 else None,
    }
    bar = {"units": units, "resolution": resolution, "supports": ROLLERS[:dim], **shape}
    bar["material"] = {"young": 70e3 * force / length**2, "poisson": 0.3}
    pull = {"where": {"x": 100 * length}, "force": [7000 * force, 0, 0][:dim], "case": "force"}
    suction = {"where": {"x": "max"}, "pressure": -35 * force / length**2, "case": "pressure"}
    response = solid(bar | {"loads": [pull, suction]})
    assert response.displacement[..., -1, 0, :] == pytest.approx(0.05, rel=1e-4)
    assert response.intensity == pytest.approx(35, rel=1e-4)
    assert response.reactions[0, 0] == pytest.approx([-7000] * 2, rel=1e-4)


def test_a_hanging_bar_stretches_under_its_weight():
    bar = {
        "units": "m",
        "size": [1, 10],
        "thickness": 2,
        "resolution": 20,
        "supports": [{"where": {"y": "max"}}],
    }
    material = {"young": 1e9, "poisson": 0, "density": 2000}
    response = solid(bar | {"material": material, "loads": [{"gravity": [0, -10]}]})
    assert response.deflection == pytest.approx(1e3 * 2000 * 10 * 10**2 / 2e9)
    assert response.reactions[0, :, 0] == pytest.approx([0, 2000 * 10 * 20], abs=1e-3)


def test_a_heated_bar_warms_by_the_closed_form():
    bar = {"size": [100, 10, 10], "resolution": 20, "material": "copper", "supports": [{"where": {"x": 0}}]}
    loads = [{"heat": 8, "where": {"x": 100}, "case": "end"}, {"heat": 8, "case": "all over"}]
    response, rise = solid(bar | {"loads": loads, "background": 0.01}), 8 * 0.1 / (320 * 1e-4)
    assert response.deflection == pytest.approx([rise, rise / 2], rel=1e-4)
    assert response.stress[..., 0, 0] == pytest.approx(-80, rel=1e-4)  # mW/mm^2, towards the sink


def test_pressure_pushes_into_the_part_and_a_load_with_no_case_joins_all(plate):
    loads = [
        {"where": {"y": "max", "x": [10, 35.5]}, "pressure": 2, "case": "top"},
        {"where": {"y": "min"}, "pressure": 1, "case": "bottom"},
        {"where": {"x": "max"}, "force": [9, 0]},
    ]
    structure = discretise(Problem(**plate(loads=loads))).structure
    assert pytest.approx(np.array([[9, -255], [9, 600]])) == structure.loads.sum(axis=(0, 1)).T


def test_pressure_in_half_a_bore_and_on_a_round_patch(plate):
    bore = {"centre": [60, 30, 10], "radius": 12, "axis": "z"}
    patch = {"z": "max", "centre": [100, 30, 20], "radius": 11, "axis": "z"}
    loads = [
        {"where": bore | {"y": [0, 30]}, "pressure": 1, "case": 1},
        {"where": patch, "pressure": 1, "case": 2},
    ]
    stated = plate(size=[120, 60, 20], thickness=None, resolution=60, empty=[bore], loads=loads)
    forces = discretise(Problem(**stated)).structure.loads.sum(axis=(0, 1, 2)).T
    assert forces == pytest.approx(np.array([[0, -24 * 20, 0], [0, 0, -np.pi * 11**2]]), rel=0.01)


def test_an_stl_keeps_its_place_its_hole_and_its_hand(tmp_path, plate):
    tube = trimesh.creation.annulus(6, 20, 10, sections=64).apply_translation([100, 50, 5])
    arm = trimesh.creation.box(bounds=[[110, 50, 0], [160, 70, 10]])
    (tube + arm).export(tmp_path / "space.STL")
    bore = {"centre": [100, 50, 0], "radius": 6, "axis": "z"}
    stated = plate(size=None, thickness=None, space=tmp_path / "space.STL", supports=[{"where": bore}])
    stated["loads"] = [{"where": {"x": 160}, "force": [0, 0, 1]}]
    structure = discretise(Problem(**stated)).structure
    held, loaded = (
        structure.coordinates(np.argwhere(grid.any(-1)))
        for grid in (structure.supports, structure.loads[..., 0])
    )
    assert np.hypot(*(held[:, :2] - [100, 50]).T) == pytest.approx(6, abs=1.5)
    assert [loaded.min(0).tolist(), loaded.max(0).tolist()] == [[160, 50, 0], [160, 70, 10]]


def test_an_image_beside_its_recipe_is_a_space(tmp_path, command):
    picture = np.zeros((100, 200), dtype=np.uint8)
    picture[:50, 100:] = 255
    Image.fromarray(picture).save(tmp_path / "outline.png")
    (tmp_path / "step.yaml").write_text(
        "problem: {space: outline.png, size: 80, resolution: 32, thickness: 2, material: Titanium,\n"
        "  volume: 0.5, supports: [{where: {x: 0}}], loads: [{where: {x: 80}, force: [0, 10]}]}\nsteps: 20"
    )
    assert not command("optimize", tmp_path / "step.yaml", "--out", tmp_path / "run").failed
    (cells,) = np.load(tmp_path / "run/designs.npz")["cells"]
    assert cells.sum() == 0.5 * 0.75 * 32 * 16 and not cells[:8, 16:].any() and cells[8:, -1].all()


TIP = {"x": "max", "y": "middle"}
REFUSED = {
    "there is no support": {"supports": []},
    "there is no load": {"loads": []},
    "support is missing: the part is free to slide along y": {"supports": [{"where": {"x": 0}, "fix": "x"}]},
    "support is missing: the part is free to turn": {"supports": [{"where": {"x": 0, "y": 0}}]},
    "a separate piece of the space is free": {"empty": [{"x": [50, 60]}]},
    "wall holds no node.*x 0 to 120": {"supports": [{"name": "wall", "where": {"x": -9}}]},
    "load 1 acts on nothing": {"empty": [{"x": [100, 120], "y": [10, 50]}]},
    "hook acts on nothing": {"loads": [{"name": "hook", "where": {"x": 130}, "force": [0, 1]}]},
    "no outer face": {"loads": [{"where": {"x": 60}, "pressure": 1}]},
    "acts only on supports": {"loads": [{"where": {"x": 0}, "force": [0, 1]}]},
    "load 1 is zero": {"loads": [{"where": TIP, "force": [0, 0]}]},
    "add up to nothing": {"loads": [{"where": TIP, "force": [0, sign]} for sign in (1, -1)]},
    "needs 2 components": {"loads": [{"where": TIP, "force": [0, 1, 0]}]},
    "exactly one of": {"loads": [{"where": TIP, "force": [0, 1], "pressure": 1}]},
    "cannot be mixed": {"loads": [{"where": TIP, "force": [0, 1]}, {"where": TIP, "heat": 1}]},
    "keep region 1 holds no element": {"keep": [{"x": [200, 300]}]},
    "empty region 2 holds no element": {
        "empty": [{"x": [9, 20], "y": [9, 20]}, {"centre": [-9, 0], "radius": 2}]
    },
    "has a third dimension": {"keep": [{"z": [0, 1]}]},
    "max_deflection of 0.01 is impossible.*reaches 0.039": {"volume": None, "max_deflection": 0.01},
    "either volume or max_deflection": {"max_deflection": 1},
    "used up by the kept": {"keep": [{"x": [0, 60]}]},
    "does not fit": {"empty": [{"y": [0, 27]}, {"y": [39, 60]}]},
    "too small to join": {"volume": 0.02},
    "not symmetric across the middle of y": {"mirror": "y", "empty": [{"y": [50, 60]}]},
    "young is in MPa": {"material": {"young": 200e9, "poisson": 0.3}},
    "density is in kg/m": {"material": {"young": 200e3, "poisson": 0.3, "density": 7.8e-9}},
    "did you mean 'young'": {"material": {"youngs": 200e3, "poisson": 0.3}},
    "did you mean 'aluminium'": {"material": "aluminum"},
    "needs a thickness": {"thickness": None},
    "needs a `background`": {"loads": [{"heat": 1}]},
    "two supports are named": {"supports": [{"name": "wall", "where": {"x": x}} for x in (0, 9)]},
    "wider than the space": {"min_member": 70},
    "past the limit of 2,000,000": {"resolution": 10**6},
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_faulty_problem_is_named(message, plate):
    with pytest.raises(InputError, match=message):
        optimize(plate(**REFUSED[message]), steps=3)

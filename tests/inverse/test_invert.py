import csv
import json
from itertools import combinations

import numpy as np
import pytest

import topozoo
from topozoo import evaluators as ev
from topozoo.data.lattices import PROPERTIES, bundled_table, solve, with_constants
from topozoo.export import export
from topozoo.inverse import search
from topozoo.io.cells import read_cells


def solved(material, *design):
    return solve(topozoo.curved_bcc(*map(float, design)).voxels, ev.MATERIALS[material])


def designs(out):
    return list(csv.DictReader((out / "designs.csv").read_text(encoding="utf-8").splitlines()))


def test_a_sheet_with_a_reachable_a_malformed_and_an_impossible_row(tmp_path, command):
    target, out = solved("copper", 3.13, 0.87, 0.117), tmp_path / "out"
    cells = ";".join(map(str, target)).replace(".", ",")
    sheet = f"Targets\nName;{';'.join(PROPERTIES).lower()}\n=cmd<b>;{cells}\ntypo;soft\nsolid;400\n"
    (tmp_path / "targets.csv").write_text(sheet)
    result = command("invert", tmp_path / "targets.csv", "--out", out, "--count", 1)
    assert not result.failed and "line 4: C11 is 'soft'" in result.err and "1 of 3" in result.out

    found, malformed, impossible = rows = designs(out)
    assert [(row["target"], row["reached"]) for row in rows] == [
        ("1", "true"),
        ("2", "false"),
        ("3", "false"),
    ]
    again = solved(found["material"], found["tz0"], found["tz1"], found["volume"])
    assert [float(found[name]) for name in PROPERTIES] == pytest.approx(again, rel=2e-4)
    errors = [abs(again - target)[part].max() / target[part].max() for part in (slice(6), slice(6, 8))]
    assert float(found["error"]) == pytest.approx(max(errors), abs=1e-4) and max(errors) < 0.01
    assert [float(found["tz0"]), float(found["tz1"])] == pytest.approx([0.87, 3.13], abs=0.1)
    assert read_cells(out / found["file"]).mean() == pytest.approx(float(found["volume"]), abs=1e-4)
    assert "Thinnest wall" in (out / "report.html").read_text(encoding="utf-8")
    for source in (out, out / found["file"]):
        mass = export(source, tmp_path / "cell.png", overwrite=True).check.mass
        assert mass == pytest.approx(float(found["density_kg_m3"]) * 1e-3, rel=1e-3)
    assert float(found["plausibility"]) > 0.8 and found["name"] == "'=cmd<b>"

    assert not malformed["material"] and "line 4" in malformed["note"]
    assert float(impossible["C11"]) > 0.98 * bundled_table().properties[:, 0].max()
    assert float(impossible["error"]) == pytest.approx(1 - float(impossible["C11"]) / 400)
    assert float(impossible["plausibility"]) == 0
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 2 and "NOT reached" in page and "<b>" not in page
    assert len((out / "mixtures.csv").read_text().splitlines()) == 1 + 2 * 6
    assert "finished run" in command("invert", tmp_path / "targets.csv", "--out", out).err


def test_bounds_and_a_goal_give_several_different_designs():
    (answer,) = topozoo.invert("Ez at least 1.5 GPa, kz at least 20 W/m/K, lightest")
    assert len(answer.designs) == 3
    for design in answer.designs:
        assert design.material == "copper" and design.solved["Ez"] >= 1.5 and design.solved["kz"] >= 20
    for a, b in combinations(answer.designs, 2):
        assert a.volume <= b.volume and max(abs(a.tz0 - b.tz0), abs(a.tz1 - b.tz1)) > 0.99
    table = bundled_table()
    meets = (with_constants(table.properties)[:, 9] >= 1.5) & (table.properties[:, 7] >= 20)
    assert answer.designs[0].volume < table.designs[meets, 2].min()


def test_options_with_an_own_material_and_a_printers_limits(tmp_path, command):
    options = "--young 70e9 --poisson 0.36 --conductivity 150 --base-density 2700 --count 1"
    limits = "--cell-size 5 --min-diameter 0.8 --max-overhang 70"
    target = ["--C33", "1.8", "--nu_zx", "<=0.47", "--lightest"]
    assert not command("invert", *target, *options.split(), *limits.split(), "--out", tmp_path).failed
    (row,) = designs(tmp_path)
    assert row["reached"] == "true" and float(row["diameter_mm"]) >= 0.8 and float(row["overhang_deg"]) <= 70
    stiffness = ev.stiffness(read_cells(tmp_path / row["file"])[0], ev.Material(70, 0.36), dim=3)
    assert stiffness[2, 2] == pytest.approx(1.8, rel=0.02)
    assert ev.engineering_constants(stiffness)["nu_zx"] <= 0.47


def test_a_target_past_the_printers_limits_is_not_reached():
    (answer,) = topozoo.invert({"volume": 0.12, "kz": ">=1"}, max_overhang=45, materials="copper")
    (nearest,) = answer.designs
    assert not answer.reached and "overhang" in answer.note
    assert nearest.volume == pytest.approx(0.12, abs=2e-3) and nearest.solved["overhang"] < 56


def test_the_straight_lattice_is_found_although_it_is_an_outlier_among_its_neighbours():
    (answer,) = topozoo.invert(dict(zip(PROPERTIES, solved("steel", 1, 1, 0.1))), count=1)
    assert answer.designs[0].error < 1e-3


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    targets, solves = [{"volume": 0.1, "kz": ">=1"}, {"volume": 0.11, "kz": ">=1"}], []

    def interrupt_once(voxels, *arguments):
        solves.append(round(voxels.mean(), 2))
        if len(solves) == 2:
            raise KeyboardInterrupt
        return solve(voxels, *arguments)

    monkeypatch.setattr(search, "solve", interrupt_once)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)
    with pytest.raises(KeyboardInterrupt):
        topozoo.invert(targets, tmp_path, count=1)
    topozoo.invert(targets, tmp_path, count=1)
    assert solves == [0.1, 0.11, 0.11]
    assert np.allclose([float(row["volume"]) for row in designs(tmp_path)], [0.1, 0.11], atol=1e-3)
    assert json.loads((tmp_path / "summary.json").read_text())["reached"] == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a file of targets"),
        (["missing.csv"], "missing.csv"),
        (["Ez 2", "--kz", "3"], "not both"),
        (["--C14", "3"], "'C14' is not a property"),
        (["Ez 2", "--young", "1e9"], "needs --young, --poisson"),
        (["Ez 2", "--tolerance", "2"], "tolerance"),
        (["Ez 2, material gold"], "'gold' is not steel or copper"),
    ],
)
def test_bad_commands_write_nothing(tmp_path, command, words, cause):
    result = command("invert", *words, "--out", tmp_path / "out")
    assert result.failed and cause in result.err and not (tmp_path / "out").exists()

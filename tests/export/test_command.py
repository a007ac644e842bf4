"""Sources, defaults and refusals, through the command line."""

import json
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from topozoo.export import export


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, ell):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(~ell).save("ell.png")
    np.save("cube.npy", np.arange(27).reshape(3, 3, 3) != 13)
    np.save("void.npy", np.zeros((4, 4)))
    np.savez("stack.npz", cells=[np.ones_like(ell), ell])


def test_a_picture_becomes_a_specimen_with_its_print_check(command, ell):
    done = command(
        *"export ell.png --to out/a.STL --size 8 --tile 2 3 --thickness 5 --material steel".split()
    )
    assert "16 x 18 x 5 mm" in done.out and f"solid fraction {ell.mean():.4f}" in done.err
    found = dict(map(str.strip, (line[:28], line[28:])) for line in done.out.splitlines()[1:])
    assert (found["Thinnest wall"], found["Narrowest gap"], found["Separate bodies"]) == ("1 mm", "5 mm", "1")
    volume = trimesh.load_mesh("out/a.STL").volume
    assert volume == 16 * 18 * 5 * ell.mean() and float(found["Mass"][:-2]) == pytest.approx(volume * 8e-3)


def test_a_design_is_chosen_from_1(command, ell):
    assert "design 1 of 2" in command(*"export stack.npz --to a.stl".split()).err
    command(*"export stack.npz --to b.stl --design 2".split())
    assert trimesh.load_mesh("b.stl").volume == pytest.approx(trimesh.load_mesh("a.stl").volume * ell.mean())


def test_a_row_of_an_inversion_brings_its_size_and_material(tmp_path):
    (tmp_path / "designs.csv").write_text(
        "target;Material;TZ0;tz1;volume\n;;-;-;m3/m3\n1;;;;\n2;mine;1;1;0,25\n"
    )
    recipe = {"cell_size": 4, "materials": {"mine": {"density": 2000}}}
    (tmp_path / "summary.json").write_text(json.dumps({"format": 1, "recipe": recipe}))
    done = export(tmp_path, "a.stl", design=2, resolution=32)
    assert done.size == (4, 4, 4) and done.check.mass == pytest.approx(64 * 0.25 * 2e-3, rel=0.05)
    with pytest.raises(ValueError, match="row 1 holds no design"):
        export("designs.csv", "b.stl")


def test_a_lower_resolution_keeps_the_shape(write, blobs):
    done = write(blobs(96, 2), ".png", resolution=32)
    assert (np.asarray(Image.open(done.path)) == blobs(96, 2)[1::3, 1::3]).mean() < 0.02


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ell.png --to a.step", "is one of .stl, .3mf"),
        ("ell.png --to a.svg --thickness 2", "--thickness cannot apply to a .svg file"),
        ("ell.png --to a.stl --physics thermal", "--physics cannot apply"),
        ("ell.png --to a.stl --homogenised", "one of .inp"),
        ("ell.png --to a.inp --homogenised --tile 2 2", "--tile cannot apply to a homogenised card"),
        ("ell.png --to a.inp --grips 5 --boundary periodic", "needs whole cells"),
        ("ell.png --to a.inp --skin 0.1", "under a voxel"),
        ("ell.png --to a.stl --tile 2 2 2", "is 2D, so --tile takes 2 numbers"),
        ("ell.png --to a.stl --tile 2 0", "a whole number from 1"),
        ("ell.png --to a.stl --size nan", "a length above 0"),
        ("ell.png --to a.stl --tile 2 2 --box 5 5", "not both"),
        ("ell.png --to a.stl --skin 4", "leave no room"),
        ("ell.png --to ell.png --overwrite", "the source itself"),
        ("ell.png --to a.stl --tile 100000 100000", "GB, past the limit"),
        ("cube.npy --to a.3mf --tile 2000 2000 2000", "GB, past the limit"),
        ("cube.npy --to a.inp --tile 200 200 200", "208,000,000 elements"),
        ("cube.npy --to a.dxf", "has no outline"),
        ("cube.npy --to a.stl --thickness 2", "cannot apply to a 3D design"),
        ("void.npy --to a.stl", "void.npy: it has no solid"),
        ("stack.npz --to a.stl --design 3", "has no design 3; it holds 2"),
        ("missing.npy --to a.stl", "missing.npy: No such file"),
        (". --to a.stl", "holds no designs.npz"),
    ],
)
def test_refusals_leave_nothing(command, tmp_path, words, message):
    before = set(tmp_path.iterdir())
    done = command("export", *words.split())
    assert done.failed and message in done.err and not done.out and set(tmp_path.iterdir()) == before


def test_a_file_is_replaced_only_when_asked(command, tmp_path):
    (tmp_path / "a.svg").write_text("mine")
    assert "--overwrite" in command(*"export ell.png --to a.svg".split()).err
    assert (tmp_path / "a.svg").read_text() == "mine"
    assert not command(*"export ell.png --to a.svg --overwrite".split()).failed
    assert (tmp_path / "a.svg").read_text().startswith("<svg")


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_a_full_disk_keeps_the_old_file_and_a_cell_needs_no_torch(tmp_path):
    (tmp_path / "a.stl").write_text("mine")
    before = set(tmp_path.iterdir())
    script = """
import resource, sys
from topozoo.cli import main
main("export cube.npy --to a.inp".split())
assert "torch" not in sys.modules
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
main("export cube.npy --to a.stl --overwrite".split())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "File too large" in done.stderr and (tmp_path / "a.stl").read_text() == "mine"
    assert set(tmp_path.iterdir()) - before == {tmp_path / "a.inp"}

"""What the other commands write, exported with no more said."""

import numpy as np
import pytest
import trimesh

import topozoo
from topozoo.errors import InputError


@pytest.fixture(scope="module", params=["genn", "simp"])
def run(request, tmp_path_factory):
    from topozoo.optimize import optimize

    out = tmp_path_factory.mktemp("run")
    optimize("cantilever", out, method=request.param, steps=25, problem={"resolution": 24})
    return out


def test_an_optimised_part_is_smooth_and_in_its_own_place(write, run):
    cells = np.load(run / "designs.npz")["cells"][0]
    mesh = trimesh.load_mesh(write(run, ".stl").path)
    row, col = np.argwhere(cells).mean(axis=0) + 0.5
    assert mesh.is_volume and mesh.volume == pytest.approx(3200 * cells.mean(), rel=0.02)
    assert mesh.center_mass[:2] == pytest.approx([col * 80 / 24, 40 - row * 80 / 24], abs=1)
    assert (abs(mesh.face_normals).max(axis=1) < 0.99).any()

    larger = write(run / "model", ".3mf", size=160, thickness=5, density=1000)
    assert larger.check.mass == pytest.approx(20 * mesh.volume / 1000, rel=1e-4)
    with pytest.raises(InputError, match="--size cannot apply to the mesh of an optimised part"):
        write(run, ".inp", size=160)


def test_calculix_finds_an_optimised_parts_deflection(write, calculix, run):
    model = topozoo.from_pretrained(run / "model")
    deflection = np.linalg.norm(calculix(write(run, ".inp").path)["NODES"], axis=2).max(axis=1)
    assert deflection == pytest.approx(model.structure.analyse(model.cells * 1.0).deflection, rel=1e-3)

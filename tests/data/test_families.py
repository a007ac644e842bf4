import numpy as np
import pytest
from PIL import Image
from symmetries import has_symmetry

from topozoo.data.cells import cache_folder, family_cells
from topozoo.data.families import FAMILIES, draw_cell
from topozoo.data.user_cells import training_cells
from topozoo.errors import InputError
from topozoo.geometry.connectivity import connected
from topozoo.geometry.symmetry import ORDER


@pytest.mark.parametrize("symmetry", ORDER)
@pytest.mark.parametrize("name", ["gaussian", "cahn_hilliard", "porous", "truss"])
def test_cells_are_connected_symmetric_and_fixed_by_their_seed(name, symmetry):
    first, again, other = (draw_cell(FAMILIES[name], symmetry, 3, index) for index in (0, 0, 1))
    assert np.array_equal(first, again) and np.mean(first != other) > 0.05
    assert connected(first) and has_symmetry(first, symmetry) and 0.2 < first.mean() < 0.7


def test_drawn_cells_are_cached():
    (drawn,) = family_cells(["truss"], 3, "8fold", seed=11)
    (path,) = cache_folder().rglob("truss-8fold-11-*")
    written = path.stat().st_mtime_ns
    (cached,) = family_cells(["truss"], 3, "8fold", seed=11)
    assert np.array_equal(drawn, cached) and path.stat().st_mtime_ns == written


def test_own_cells_are_resized_and_unusable_ones_are_named(tmp_path, capsys):
    for size, name in ((100, "small.png"), (600, "LARGE.PNG")):
        Image.fromarray(np.hypot(*np.indices((size, size)) - (size - 1) / 2) < 0.4 * size).save(
            tmp_path / name
        )
    np.save(tmp_path / "skew.npy", np.tri(64, dtype=bool))
    np.save(tmp_path / "oblong.npy", np.tri(64, 32, dtype=bool))
    cells = training_cells(tmp_path, "4fold")
    assert cells.shape == (2, 256, 256) and cells.mean((1, 2)) == pytest.approx(1 - np.pi * 0.16, abs=0.005)
    notes = capsys.readouterr().err
    assert "1 left out as not of 4fold symmetry: skew.npy" in notes and "not square: oblong.npy" in notes
    with pytest.raises(InputError, match="no usable cell"):
        training_cells(tmp_path / "skew.npy", "4fold")

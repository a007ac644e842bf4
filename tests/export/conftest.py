import itertools
import re
import shutil
import subprocess

import numpy as np
import pytest

from topozoo.export import export


@pytest.fixture
def write(tmp_path):
    """Export to a new file with this suffix."""
    numbers = itertools.count()
    return lambda source, suffix, **options: export(source, tmp_path / f"{next(numbers)}{suffix}", **options)


@pytest.fixture
def blobs():
    """A smooth periodic cell with no symmetry, which is one body when tiled."""

    def make(size, dim):
        axes = np.indices((size,) * dim) * 2 * np.pi / size
        waves = [np.cos(axis + 0.7 * np.sin(axes[i - 1] + i) + 1) for i, axis in enumerate(axes)]
        return np.sort(waves, axis=0)[1] > 0.6

    return make


@pytest.fixture
def ell():
    """Its upright is on the left and its foot runs along the bottom: 16 x 12 pixels."""
    cell = np.zeros((12, 16), bool)
    cell[:, :3] = cell[-2:] = True
    return cell


@pytest.fixture
def calculix():
    """Run a deck. The result maps each set to its printed tables (node, component), one for each step."""
    if not shutil.which("ccx"):
        pytest.skip("CalculiX is not installed; on Debian it is calculix-ccx")

    def run(deck):
        done = subprocess.run(["ccx", deck.stem], cwd=deck.parent, capture_output=True, text=True)
        assert "Job finished" in done.stdout and "*ERROR" not in done.stdout, done.stdout[-2000:]
        tables = {}
        printed = deck.with_suffix(".dat").read_text()
        for title, name, rows in re.findall(r"^ (.*) for set (\w+) and time.*\n\n((?:.+\n)+)", printed, re.M):
            if not title.startswith("total"):
                tables.setdefault(name, []).append(np.loadtxt(rows.splitlines(), ndmin=2)[:, 1:])
        return {name: np.array(steps) for name, steps in tables.items()}

    return run

"""The figures in docs/export.md: `python -m topozoo.recipes.benchmarks.export speed|lattice|accuracy`.

Each export is a new process, so its time includes start-up. It needs Linux, and `accuracy` needs CalculiX.
`accuracy` also takes the full paths of optimised models, in place of the bundled ones.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SPECIMEN = "cell.npy --size 20 --tile 5 5"
STEEL = "--material steel"
JOBS = {
    "speed": [
        *(f"{SPECIMEN} --thickness 60 --to a.{suffix}" for suffix in ("stl", "3mf")),
        *(f"{SPECIMEN} --to a.{suffix}" for suffix in ("svg", "dxf", "png")),
        *(f"{SPECIMEN} {STEEL} --to a.{suffix}" for suffix in ("inp", "bdf", "vtk")),
        "cell.npy --size 2 --tile 50 50 --to a.stl",
        "lattice.npy --to a.stl",
        *(f"lattice.npy {STEEL} --to a.{suffix}" for suffix in ("inp", "vtk", "inp --homogenised")),
        "lattice.npy --tile 100 100 100 --to a.stl",
    ],
    "lattice": [
        *(f"lattice.npy --size 4 --tile 10 10 10 --to a.{suffix}" for suffix in ("stl", "3mf")),
        "lattice.npy --size 4 --tile 10 10 10 --skin 1 --to a.stl",
    ],
}
# The inputs are made in another process, since a child's peak memory starts from its parent's.
INPUTS = """
import numpy as np, topozoo
np.save("cell.npy", topozoo.from_pretrained("prior-4fold").sample(1, volume=0.5, seed=0)[0])
np.save("lattice.npy", topozoo.curved_bcc(0.6, 3.4, 0.2).voxels)
"""


def timed(job: str) -> None:
    words, start = job.split(), time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "topozoo", "export", *words],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    usage, seconds = os.wait4(process.pid, 0)[2], time.perf_counter() - start
    path = Path(words[words.index("--to") + 1])
    size = f"{path.stat().st_size / 1e6:.3g} MB" if path.exists() else "refused"
    print(f"| `{job}` | {seconds:.1f} s | {usage.ru_maxrss / 1e3:.0f} MB | {size} |", flush=True)
    path.unlink(missing_ok=True)


def calculix(deck: str, name: str) -> np.ndarray:
    """What it prints for a set of nodes: (step, node, component)."""
    subprocess.run(["ccx", deck.removesuffix(".inp")], check=True, capture_output=True)
    printed = Path(deck).with_suffix(".dat").read_text()
    tables = re.findall(rf"^ (?!total).* for set {name} and time.*\n\n((?:.+\n)+)", printed, re.MULTILINE)
    return np.array([np.loadtxt(table.splitlines())[:, 1:] for table in tables])


def accuracy(parts: list[str]) -> None:
    import trimesh

    import topozoo
    from topozoo import evaluators as ev
    from topozoo.export import export

    rng = np.random.default_rng(0)
    errors: dict[str, list[float]] = {}
    cells = topozoo.from_pretrained("prior-periodic").sample(12, volume=0.4, seed=0).numpy()
    lattices = [topozoo.curved_bcc(*rng.uniform([0, 0, 0.1], [5, 5, 0.3])).voxels for _ in range(12)]
    for kind, designs in (("2D cells", cells), ("lattices", lattices)):
        for design, size in zip(designs, [1, 4, 10] * 4):
            path = export(design, "a.stl", size=size, tile=(2,) * design.ndim, overwrite=True).path
            mesh = trimesh.load_mesh(path)
            assert mesh.is_volume and np.allclose(mesh.extents[:2], 2 * size, rtol=1e-7)
            errors.setdefault(kind, []).append(mesh.volume / (design.mean() * 2**design.ndim * size**3) - 1)
    for name in parts:
        model = topozoo.from_pretrained(name)
        mesh = trimesh.load_mesh(export(model, "a.stl", overwrite=True).path)
        assert mesh.is_volume
        errors[name] = [mesh.volume / (model.cells.sum() * model.structure.element_volume) - 1]
        if model.cells.sum() < 20_000:
            export(model, "a.inp", overwrite=True)
            theirs = np.linalg.norm(calculix("a.inp", "NODES"), axis=2).max(axis=1)
            ours = model.structure.analyse(model.cells * 1.0).deflection
            print(f"{name}: CalculiX's deflection differs by {abs(theirs / ours - 1).max():.1e}")
    for kind, values in errors.items():
        print(f"{kind}: the largest error in volume is {np.abs(values).max():.2%}")

    for cell in (cells[0], topozoo.curved_bcc(0.6, 3.4, 0.2, 24).voxels):
        export(cell, "a.inp", size=1, material="steel", overwrite=True)
        theirs = calculix("a.inp", "XMAX").sum(axis=1)[:, 0] * 1e9
        ours = ev.stiffness(cell, ev.MATERIALS["steel"], dim=cell.ndim, tolerance=1e-7)[0]
        error = abs(theirs - ours).max() / ours[0]
        print(f"{cell.shape}: CalculiX's first row of stiffness differs by {error:.1e}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        if sys.argv[1] == "accuracy":
            accuracy(sys.argv[2:] or ["genn-cantilever", "genn-michell", "genn-bridge"])
        else:
            subprocess.run([sys.executable, "-c", INPUTS], check=True)
            for job in JOBS[sys.argv[1]]:
                timed(job)

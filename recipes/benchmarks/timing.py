"""The table of docs/timing.md: `python -m topozoo.recipes.benchmarks.timing FOLDER [PATTERN]`.

It measures the rows that match the pattern and are not yet in FOLDER, and prints all that are. This process
imports nothing heavy, because Linux counts a parent's memory into its child's peak.
"""

import io
import json
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

SEED = 917  # not used for tuning


class Size(NamedTuple):
    label: str
    small: int
    large: int


CELL, COARSE, TINY = Size("{}²", 256, 810), Size("{}²", 128, 404), Size("{}²", 48, 152)
VOXELS, CELLS, TARGETS = Size("{}³", 46, 100), Size("{} cells", 8, 80), Size("{}-row sheet", 1, 10)
SOLVES, STEPS, PART = Size("{} solves", 20, 200), Size("{} steps", 5, 50), Size("{} long", 80, 252)
TILES, TENSORS, FIXED = Size("{} tiles", 4, 40), Size("{:,} tensors", 10**4, 10**5), Size("", 0, 0)
TASK = "topozoo.Task(volume=0.45, maximize='Gxy', constraints=['nu_xy < 0.1'])"
MORPHOLOGY = "volume_fraction connected percolates min_width min_gap bridge_width skeleton_width"

# A row is its name, its sizes and what it runs: a command's words, or else Python.
COMMANDS = {
    "list": (FIXED, ""),
    "sample": (CELLS, "prior-8fold --n {n} --out {out}"),
    "evaluate conductivity": (CELL, "{n}.png"),
    "evaluate stiffness": (CELL, "{n}.png"),
    "evaluate transmission": (COARSE, "{n}.png --material rubber --size 128"),
    "evaluate bands": (TINY, "{n}.png --material steel --size 10"),
    "evaluate morphology": (CELL, "{n}.png"),
    "steer": (SOLVES, "auxetic-4fold --budget {n} --seed {seed} --out {out}"),
    "invert": (TARGETS, "{n}.csv --count 1 --out {out}"),
    "sweep": (Size("3 x {} lattices", 2, 20), "--slopes 2 --volumes {n} --jobs 1 --out {out}"),
    "optimize": (PART, "cantilever --problem.resolution {n} --seed {seed} --out {out}"),
    "train": (STEPS, "finetune --data.cells cells.npz --trainer.max_steps {n} --samples 8 --out {out}"),
    "export": (TILES, "256.png --size 10 --tile 1 {n} --thickness 5 --to {out}.stl"),
    "publish --dry-run": (FIXED, "prior-8fold user/repo"),
}
CALLS = {
    "from_pretrained": (FIXED, "topozoo.from_pretrained('prior-8fold')"),
    "Prior.sample": (CELLS, "load('prior-8fold').sample({n})"),
    "Prior.save_pretrained": (FIXED, "load('prior-8fold').save_pretrained('{out}')"),
    "Task, Plan, Evaluator": (
        FIXED,
        f"{TASK}, topozoo.Plan(), topozoo.Evaluator(command='solve {{{{cell}}}}')",
    ),
    "family": (FIXED, "topozoo.family(lambda rng, symmetry: None)"),
    "steer": (SOLVES, f"topozoo.steer('prior-8fold', {TASK}, budget={{n}})"),
    "Steerer": (
        SOLVES,
        f"import lightning; steerer = topozoo.Steerer({TASK}, budget={{n}})\n"
        "quiet = dict(logger=False, enable_checkpointing=False, enable_progress_bar=False)\n"
        "lightning.Trainer(callbacks=[steerer], max_epochs=-1, **quiet).fit(load('prior-8fold'))",
    ),
    "Search": (
        SOLVES,
        f"search = topozoo.Search({TASK}, topozoo.Plan(budget={{n}}), load('prior-8fold'))\n"
        "while not search.finished: search.advance()",
    ),
    "invert": (TARGETS, "topozoo.invert('{n}.csv', count=1)"),
    "LatticeNetworks.propose": (
        Size("{:,} targets", 1000, 10000),
        "topozoo.LatticeNetworks().propose([[8.2, 6.4, 5.1, 12.2, 1.7, 6.7, 1.4, 1.4]] * {n}).best_match()",
    ),
    "curved_bcc": (Size("{}³", 100, 216), "topozoo.curved_bcc(0.7, 3.3, 0.17, {n})"),
    "optimize": (
        PART,
        "from topozoo.optimize import optimize; optimize('cantilever', problem=dict(resolution={n}))",
    ),
    "train": (
        Size("{:,} steps", 100, 1000),
        "topozoo.train('lattice-predictor', '{out}', trainer=dict(max_steps={n}))",
    ),
    "export": (
        TILES,
        "from topozoo.export import export; export(cell(256), '{out}.inp', size=10, tile=(1, {n}))",
    ),
    "ev.conductivity": (CELL, "ev.conductivity(cell({n}), ev.Material(conductivity=15))"),
    "ev.stiffness": (CELL, "ev.stiffness(cell({n}), ev.MATERIALS['steel'])"),
    "ev.homogenise": (VOXELS, "ev.homogenise(cell({n}), ev.MATERIALS['steel'], 'elastic', dim=3).stress"),
    "ev.transmission": (
        COARSE,
        "ev.transmission(cell({n}), ev.MATERIALS['rubber'], range(1000, 5000, 20), size=0.128)",
    ),
    "ev.bands": (TINY, "ev.bands(cell({n}), ev.MATERIALS['steel'], size=0.01).gaps"),
    **{
        f"ev.{name}": (CELL, f"ev.{name}(cell({{n}}))") for name in [*MORPHOLOGY.split(), "fractal_dimension"]
    },
    "ev.engineering_constants": (TENSORS, "ev.engineering_constants(tensors({n}))"),
    "ev.directional_young": (TENSORS, "ev.directional_young(tensors({n}), [[1, 0], [1, 2]])"),
    "ev.directional_poisson": (TENSORS, "ev.directional_poisson(tensors({n}), [[1, 0], [1, 2]])"),
}
PRELUDE = """
import numpy as np, topozoo
load = lambda name: topozoo.from_pretrained(name)
cell = lambda n: np.load(f"{n}.npy")
tensors = lambda n: np.tile([[3, 1, 0.2], [1, 2, 0.1], [0.2, 0.1, 1]], (n, 1, 1))
"""


def write_inputs() -> None:
    """Irregular cells with no mirror to exploit, and targets that lie between the table's rows."""
    import numpy as np

    from topozoo.recipes.benchmarks.evaluators_cells import first_connected
    from topozoo.report.sheets import picture

    for size in (*CELL[1:], *COARSE[1:], *TINY[1:]):
        np.save(f"{size}.npy", cell := first_connected("irregular", size, 2, False, 1, SEED)[0])
        picture(cell).save(f"{size}.png")
    for size in VOXELS[1:]:
        np.save(f"{size}.npy", first_connected("irregular", size, 3, False, 1, SEED)[0])
    np.savez("cells.npz", cells=first_connected("irregular", 256, 2, False, 16, SEED))
    targets = np.random.default_rng(SEED).uniform([5, 1], [11, 1.6], (TARGETS.large, 2))
    for count in TARGETS[1:]:
        np.savetxt(f"{count}.csv", targets[:count], "%.3f", ",", header="C33,kz", comments="")


def run_command(words: str) -> int:
    """Returns the peak memory in kB, as `run_python` does."""
    command = [sys.executable, "-m", "topozoo", *words.split()]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    notes = process.stderr and process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words} failed:\n{notes}")
    return usage.ru_maxrss


def run_python(code: str) -> int:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        exec(PRELUDE + "from topozoo import evaluators as ev\n" * ("ev." in code) + code, {})
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(template: str, size: Size, run: Callable[[str], int]) -> dict[str, Any]:
    """Cold, warm, and warm at the large size, starting from an empty compile cache."""
    with TemporaryDirectory(dir=".") as scratch:
        os.environ["NUMBA_CACHE_DIR"] = str(kernels := Path(scratch).resolve() / "kernels")

        def once(n: int, warm: bool = True) -> tuple[float, float]:
            before, start = set(kernels.rglob("*.nbc")), time.perf_counter()
            peak = run(template.format(n=n, out=Path(mkdtemp(dir=scratch)) / "out", seed=SEED))
            seconds = time.perf_counter() - start
            # A larger job may take another solver, which is then compiled too.
            return once(n) if warm and set(kernels.rglob("*.nbc")) != before else (seconds, peak / 1024)

        found = {"cold": once(size.small, warm=False), "warm": once(size.small)}
        return found | ({"large": once(size.large)} if size.large else {})


def new_process() -> ProcessPoolExecutor:
    """It starts with its first job."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def measure_call(template: str, size: Size) -> dict[str, Any]:
    with new_process() as process:
        return measure(template, size, lambda code: process.submit(run_python, code).result())


def line(name: str, size: Size, found: dict[str, Any]) -> str:
    def seconds(stage: str) -> str:
        value = found[stage][0]
        return f"{value:.0f}" if value >= 9.95 else f"{value:.2g}" if value >= 0.01 else f"{value:.3f}"

    peak = max(found["cold"][1], found["warm"][1])
    cells = [f"`{name}`", size.label.format(size.small), seconds("cold"), seconds("warm"), f"{peak:,.0f}"]
    large = (
        [size.label.format(size.large), seconds("large"), f"{found['large'][1]:,.0f}"] if size.large else []
    )
    return f"| {' | '.join(cells + (large or [''] * 3))} |"


def main(folder: str, pattern: str = "") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    results = Path("timing.json")
    if not results.exists():
        with new_process() as process:
            process.submit(write_inputs).result()
        results.write_text("{}")
    found = json.loads(results.read_text())
    rows = {
        f"topozoo {verb}": (size, partial(measure, f"{verb} {words}", size, run_command))
        for verb, (size, words) in COMMANDS.items()
    } | {name: (size, partial(measure_call, code, size)) for name, (size, code) in CALLS.items()}
    print("| | Small | Cold (s) | Warm (s) | MB | Ten times | Warm (s) | MB |", "| --- " * 8 + "|", sep="\n")
    for name, (size, job) in rows.items():
        if name not in found and re.search(pattern, name):
            found[name] = job()
            results.write_text(json.dumps(found))
        if name in found:
            print(line(name, size, found[name]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""GeNN's 0/1 designs beside SIMP's: `python recipes/benchmarks/optimize.py OUT [RECIPE | random ...]`.

Run it in a checkout: every design is scored by the tests' plain solver. No seed here was used for tuning.
Finished runs are kept in OUT, so the script can be stopped and resumed.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np

from topozoo.optimize import optimize
from topozoo.runs.files import read_record, write_record

REFERENCE = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tests/reference.py"))
RUNS = {"cantilever": 20, "michell": 20, "random": 20, "min-member": 8}
OTHERS = (
    "high-rise",
    "l-bracket",
    "simply-supported",
    "bridge-2d",
    "bridge-zones",
    "heat-sink",
    "cantilever-3d",
)
FIRST_SEED = 2000


def random_problem(seed: int) -> dict[str, Any]:
    """A plate on a wall, two pins or a pin and a roller, with one to three loads in one or two cases."""
    random = np.random.default_rng(seed)
    width, height = int(random.integers(60, 121)), int(random.integers(36, 61))
    left, right = {"where": {"x": 0, "y": 0}}, {"where": {"x": "max", "y": 0}}
    supports = [[{"where": {"x": 0}}], [left, right], [left, right | {"fix": "y"}]][seed % 3]
    loads = [
        {
            "where": {
                "x": round(random.uniform(0.3, 0.9) * width),
                "y": round(random.uniform(0, 1) * height),
            },
            "force": [random.uniform(-0.5, 0.5), -1],
            "case": str(random.integers(2)),
        }
        for _ in range(random.integers(1, 4))
    ]
    stated = {"size": [width, height], "resolution": width, "volume": round(random.uniform(0.1, 0.7), 2)}
    return stated | {
        "units": "none",
        "material": {"young": 1, "poisson": 0.3},
        "supports": supports,
        "loads": loads,
    }


def compliance(record: Path, task: Any, **options: Any) -> float:
    if not record.exists():
        result = optimize(task, **options)
        write_record(
            record, {"compliance": REFERENCE["structure"](result.cells, result.model.structure)[0].sum()}
        )
    return read_record(record)["compliance"]


def compare(name: str, out: Path) -> None:
    ours, simp = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + RUNS.get(name, 9)):
        task: Any = name
        if name in ("random", "min-member"):
            task = random_problem(seed) | ({"min_member": 4, "volume": 0.35} if name == "min-member" else {})
        label = name if task == name else f"{name}-{seed}"
        ours.append(compliance(out / f"{name}-{seed}.json", task, seed=seed))
        simp.append(compliance(out / f"{label}-simp.json", task, method="simp"))
    excess = np.percentile(100 * (np.divide(ours, simp) - 1), [50, 0, 100])
    figures = f"{np.median(ours):.5g} | {np.median(simp):.5g} | {{:+.1f}}% | {{:+.1f}}% to {{:+.1f}}%"
    print(f"| {name} | {len(ours)} | {figures.format(*excess)} |", flush=True)


if __name__ == "__main__":
    print("| Problem | Runs | GeNN, median | SIMP | Difference | Its range |")
    for name in sys.argv[2:] or (*RUNS, *OTHERS):
        compare(name, Path(sys.argv[1]))

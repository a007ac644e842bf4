"""GeNN beside pyMOTO with CHOLMOD, on one thread: `python recipes/benchmarks/optimize_speed.py [SIZE ...]`.

Both solve the same cantilever, of a SIZE such as 80x40 or 80x40x4. pyMOTO takes 100 steps of optimality
criteria with the paper's filter. GeNN then runs with more and more steps, until the median of its seeds is
as good. Every figure is of a 0/1 design. Times are CPU seconds; ours are of the whole call.
"""

import sys
import time
import warnings
from statistics import median

import numpy as np
import pymoto
import torch
from threadpoolctl import threadpool_limits

from topozoo.optimize import discretise, optimize
from topozoo.optimize.problem import Problem

SIZES = "80x40", "200x100", "80x40x4", "32x16x16"
VOLUME, STEPS, SEEDS = 0.4, (25, 35, 50, 70, 100, 140, 200), (501, 502, 503)


def cantilever(size: list[int]) -> Problem:
    load = {"where": {"x": "max", "y": "min"}, "force": [0, -1, 0][: len(size)]}
    stated = {"size": size, "resolution": size[0], "volume": VOLUME, "loads": [load], "units": "none"}
    stated |= {"material": {"young": 1, "poisson": 0.3}, "supports": [{"where": {"x": "min"}}]}
    return Problem.parse(stated, "cantilever")


def peer(problem: Problem, steps: int = 100) -> tuple[float, float, float]:
    """Its seconds, and the compliance of its grey and 0/1 designs."""
    structure, started = discretise(problem).structure, time.process_time()
    domain = pymoto.VoxelDomain(*structure.space.shape[::-1])
    held, loads = (np.flip(grid, -3).ravel() for grid in (structure.supports, structure.loads[..., 0]))
    variables = pymoto.Signal("x", np.full(domain.nel, VOLUME))
    with pymoto.Network() as network:
        density = pymoto.DensityFilter(domain, radius=1.3 if structure.dim == 2 else 1.5)(variables)
        stiffness = pymoto.MathExpression("1e-9 + inp0^3")(density)
        matrix = pymoto.AssembleStiffness(domain, bc=np.flatnonzero(held), plane="stress")(stiffness)
        solver = pymoto.LinSolve(symmetric=True, solver=pymoto.solvers.SolverSparseCholeskyCVXOPT())
        solver.use_lda_solver = False  # its fastest setting
        compliance = pymoto.EinSum("i,i->")(solver(matrix, loads), loads)
    pymoto.minimize_oc(variables, compliance, network, steps, tolx=0, tolf=0, verbosity=0, move=0.2)
    seconds = time.process_time() - started
    cells = density.state.argsort().argsort() >= domain.nel * (1 - VOLUME)
    layout = np.flip(cells.reshape(structure.space.shape), -2)
    return seconds, float(compliance.state), structure.analyse(np.maximum(layout, 1e-6)).compliance[0]


def ours(problem: Problem, seed: int, steps: int | None = None) -> tuple[float, float, int]:
    started = time.process_time()
    result = optimize(problem, seed=seed, steps=steps)
    return time.process_time() - started, result.compliance, len(result.evolution.volumes)


def compare(size: str) -> None:
    problem = cantilever([int(edge) for edge in size.split("x")])
    peer(problem, 1), ours(problem, 0, 5)  # imports and compilation
    rounds = [(*peer(problem), *ours(problem, seed)) for seed in SEEDS[: 3 if size.count("x") == 1 else 1]]
    theirs, grey, goal, seconds, compliance, steps = map(median, zip(*rounds))
    ratio = theirs / 100 / (seconds / steps)
    print(f"{size}: pyMOTO {10 * theirs:.1f} ms a step, ends at {grey:.2f} grey and {goal:.2f} as 0/1")
    print(f"  GeNN {1e3 * seconds / steps:.1f} ms a step ({ratio:.1f}x), ends at {compliance:.2f}")
    for steps in STEPS:
        seconds, compliance, _ = map(median, zip(*(ours(problem, seed, steps) for seed in SEEDS)))
        if compliance <= goal:
            return print(
                f"  {compliance:.2f} in {steps} steps, {seconds:.2f} s ({theirs / seconds:.1f}x sooner)"
            )
    print("  never as good")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for size in sys.argv[1:] or SIZES:
            compare(size)

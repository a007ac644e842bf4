"""The GeNN paper's studies, with its own preset: `python recipes/benchmarks/optimize_studies.py`.

Each line is the median of three seeds: the grey design's compliance, the 0/1 design's, and the steps taken.
"""

from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from topozoo.errors import InputError
from topozoo.nn.genn import KernelField
from topozoo.optimize import discretise, optimize
from topozoo.optimize.evolution import Evolution
from topozoo.optimize.recipe import parse_recipe
from topozoo.optimize.result import Result
from topozoo.optimize.run import build
from topozoo.training.trainer import Hardware, build_trainer

SEEDS = 1, 999, 2025
BOTH = "cantilever", "michell"
STUDIES: list[tuple[tuple[str, ...], list[dict[str, float]]]] = [
    ((*BOTH, "high-rise"), [{}, {"volume_penalty": 1}, {"volume_penalty": 10}]),
    (BOTH, [{"sigma": 0.8}, {"sigma": 1.5}, {"jitter": 0.2}]),
    (
        BOTH[:1],
        [{"spacing": 8}, {"spacing": 2.67}, {"spacing": 2}, {"width": 5}, {"width": 20}, {"depth": 3}],
    ),
]


class IsotropicField(KernelField):
    def axes(self) -> Tensor:
        return torch.eye(2) * (self.widths[..., :1].square() + 0.01).rsqrt()


class PlainField(nn.Module):
    """Table 5: a layer of 200 on the coordinates, in place of the kernels."""

    def __init__(self, *between: nn.Module) -> None:
        super().__init__()
        self.points = torch.cartesian_prod(torch.arange(40.0), torch.arange(80.0)) + 0.5
        tail = nn.Linear(200, 10), nn.Linear(10, 10), nn.Tanh(), nn.Linear(10, 1)
        self.layers = nn.Sequential(nn.Linear(2, 200), *between, *tail)

    def forward(self, scale: int = 1) -> Tensor:
        return self.layers(self.points).view(40, 80)


BASELINES: dict[str, Callable[[], nn.Module]] = {
    "isotropic kernels": lambda: IsotropicField((40, 80), (10, 20), 1.1, 10, 2),
    "plain MLP": PlainField,
    "plain MLP with tanh": lambda: PlainField(nn.Tanh()),
    "plain MLP with batch norm": lambda: PlainField(nn.BatchNorm1d(200), nn.Tanh()),
}


def with_field(recipe: str, field: Callable[[], nn.Module], seed: int) -> Result:
    settings, evolution = parse_recipe(recipe, {"preset": "paper"}), Evolution()
    model = build(settings, discretise(settings.problem), 0)
    torch.manual_seed(seed)
    model.field = field()
    build_trainer(Hardware(accelerator="cpu"), [evolution]).fit(model)
    return Result(model, evolution, 0)


def checkerboard_index(density: np.ndarray) -> float:
    """The paper gives no formula. This is the mean of |a - b - c + d| / 2 over all blocks of 2 x 2."""
    return float(abs(np.diff(np.diff(density, axis=0), axis=1)).mean() / 2)


def report(
    name: str, run: Callable[..., Result], *args: Any, seeds: tuple[int, ...] = SEEDS, **options: Any
) -> None:
    try:
        results = [run(*args, seed=seed, **options) for seed in seeds]
    except InputError as error:
        return print(f"| {name} | {error} |")
    rows = [
        (
            each.evolution.compliances[-1],
            each.compliance,
            len(each.evolution.volumes),
            checkerboard_index(each.density),
        )
        for each in results
    ]
    print("| {} | {:.4g} | {:.4g} | {} | {:.3f} |".format(name, *map(median, zip(*rows))), flush=True)


if __name__ == "__main__":
    print("| Case | Grey | 0/1 | Steps | Checkerboard index |")
    for recipes, changes in STUDIES:
        for recipe in recipes:
            for change in changes:
                report(f"{recipe} {change or ''}", optimize, recipe, preset="paper", paper=change)
    for recipe in BOTH:
        for radius in (1.0, 1.3):
            simp: dict[str, Any] = {
                "method": "simp",
                "preset": "paper",
                "steps": 100,
                "filter_radius": radius,
            }
            report(f"{recipe}, SIMP with a filter of {radius}", optimize, recipe, seeds=(0,), **simp)
    for name, field in BASELINES.items():
        report(f"cantilever, {name}", with_field, "cantilever", field)
    for recipe in BOTH:
        greys = [
            optimize(recipe, preset="paper", seed=seed).evolution.compliances[-1]
            for seed in range(1000, 1010)
        ]
        print(f"{recipe} over ten seeds:", np.round(sorted(greys), 2))
    zones = optimize("bridge-zones", preset="paper")
    volumes = (zones.density[zones.model.brief.zones == zone].mean() for zone in (2, 1, 3))
    print("Grey zone volumes:", *(f"{volume:.4f}" for volume in volumes))

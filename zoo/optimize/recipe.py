"""An optimisation's recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from topozoo.optimize.problem import Problem
from topozoo.runs.recipes import Settings, Tracking, read_recipe


class Network(Settings):
    """See `GeNN`. Lengths are in elements."""

    spacing: float = Field(default=3.0, ge=1)
    sigma: PositiveFloat | None = None
    width: int = Field(default=8, ge=1, le=64)
    depth: int = Field(default=2, ge=2, le=16)
    jitter: float = Field(default=0.0, ge=0, le=1)


class PapersNetwork(Network):
    spacing: float = Field(default=4.0, ge=1)
    sigma: PositiveFloat = 1.1
    width: int = Field(default=10, ge=1, le=64)
    volume_penalty: PositiveFloat = 5.0


class OptimizeRecipe(Settings):
    purpose: str = ""
    problem: Problem
    method: Literal["genn", "simp"] = "genn"
    preset: Literal["default", "paper"] = "default"
    steps: PositiveInt | None = None
    seed: NonNegativeInt = 0
    network: Network = Network()
    paper: PapersNetwork = PapersNetwork()
    filter_radius: float | None = Field(default=None, ge=1, le=20)
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    wandb: Tracking = False


def parse_recipe(task: Problem | Mapping[str, Any] | str | Path, options: dict[str, Any]) -> OptimizeRecipe:
    if not isinstance(task, str | Path):
        stated = task.model_dump() if isinstance(task, Problem) else dict(task)
        return OptimizeRecipe.parse(options | {"problem": stated | options.get("problem", {})}, "optimize")
    values = read_recipe("optimize", task, options)
    problem, overridden = values.get("problem"), options.get("problem", {})
    if isinstance(problem, dict) and isinstance(problem.get("space"), str) and "space" not in overridden:
        problem["space"] = Path(task).parent / problem["space"]  # a recipe's files lie beside it
    return OptimizeRecipe.parse(values, task)

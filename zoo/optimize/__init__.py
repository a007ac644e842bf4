"""Topology optimisation of a part, by GeNN or SIMP. docs/optimize.md is the manual."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topozoo.optimize.discretise import discretise
from topozoo.optimize.problem import Load, Problem, Support, Zone
from topozoo.optimize.recipe import parse_recipe
from topozoo.optimize.regions import Region

if TYPE_CHECKING:
    from topozoo.optimize.result import Result

__all__ = ["Load", "Problem", "Region", "Support", "Zone", "discretise", "optimize"]


def optimize(
    task: Problem | Mapping[str, Any] | str | Path, /, out: str | Path | None = None, **options: Any
) -> "Result":
    """Find the stiffest, coolest or lightest layout of a part.

    Args:
        task: A `Problem`, its fields as a dict, a bundled recipe's name, or a YAML recipe.
        out: A folder for the design, summary, report and model. The same call resumes a killed run.
        options: Any other value of a recipe, such as `method="simp"`, `seed=1` or `problem={"volume": 0.3}`.
    """
    recipe = parse_recipe(task, options)
    brief = discretise(recipe.problem)
    from topozoo.optimize.run import run  # PyTorch takes seconds, which a faulty problem should not wait for

    return run(recipe, brief, Path(out) if out else None)

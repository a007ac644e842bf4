from pathlib import Path
from typing import Any


def optimize(recipe: str, /, *, out: Path, **overrides: Any) -> None:
    """Find the stiffest, coolest or lightest layout of a part, and write it with a report and its model.

    Args:
        recipe: A bundled recipe (see `topozoo list`) or a YAML file.
        out: The run's folder. The same command resumes an unfinished run.
        overrides: Any value of the recipe, such as `--method simp`, `--seed 1`, `--steps 100`,
            `--preset paper`, `--problem.volume 0.3`, `--problem.resolution 160` or `--wandb true`.
    """
    from topozoo.optimize import optimize

    result = optimize(recipe, out, **overrides)
    from topozoo.optimize.page import verdict

    print(verdict(result), out / "report.html", sep="\n")

from pathlib import Path
from typing import Any


def train(recipe: str, /, *, out: Path, **overrides: Any) -> None:
    """Train a model, or continue training one.

    Args:
        recipe: A bundled recipe (see `topozoo list`) or a YAML file.
        out: The model's folder. The same command resumes an unfinished run.
        overrides: Any value of the recipe, such as `--trainer.max_steps 500` or `--start prior-4fold`.
    """
    from topozoo.runs.folder import is_main_process
    from topozoo.training.run import train

    model = train(recipe, out, **overrides)
    if is_main_process():  # the others have measured nothing
        for what, value in model.provenance["metrics"].items():
            print(f"{what}: {value}")

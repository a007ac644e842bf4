from pathlib import Path
from typing import Literal

from topozoo.errors import InputError


def sample(
    model: str,
    /,
    *,
    out: Path,
    n: int = 16,
    volume: float = 0.5,
    seed: int = 0,
    first: int = 0,
    sampler: Literal["ancestral", "ddim"] = "ancestral",
    steps: int | None = None,
    noise_scale: float = 1.0,
) -> None:
    """Draw raw cells from a prior, into designs.npz and samples.png.

    Args:
        model: A bundled prior (see `topozoo list`), a folder, or user/repo on the Hugging Face Hub.
        out: A new or empty folder. The same command resumes an unfinished run.
        n: How many cells.
        volume: Their solid fraction.
        seed: Cell i depends only on this and on i.
        first: The first cell's i, so that several processes can each draw a share.
        sampler: Whether each step adds fresh noise (ancestral) or not.
        steps: Of the sampler; more are slower and sharper.
        noise_scale: Above 1 explores further.
    """
    import torch

    from topozoo.loading import from_pretrained
    from topozoo.report.sheets import save_contact_sheet
    from topozoo.runs.files import write_record
    from topozoo.runs.folder import SUMMARY, run_folder
    from topozoo.runs.stacks import write_cells

    prior = from_pretrained(model)
    if prior.kind != "prior":
        raise InputError(f"{model} is a {prior.kind} model, and only priors are sampled")
    if n < 1:
        raise InputError(f"--n must be at least 1, not {n}")
    prior.to("cuda" if torch.cuda.is_available() else "cpu")
    options = {"volume": volume, "seed": seed, "sampler": sampler, "steps": steps, "noise_scale": noise_scale}
    recipe, weights = {"n": n, "first": first, **options}, prior.weights_hash()
    designs, sheet = out / "designs.npz", out / "samples.png"
    with run_folder(out, recipe | {"prior's weights": weights}) as work:
        opening = write_cells(
            designs, lambda at, count: prior.stream(count, first=first + at, **options), n, work
        )
        save_contact_sheet(opening[:64], sheet)
        write_record(out / SUMMARY, {"seed": seed, "weights": weights, "recipe": {"prior": model, **recipe}})
    print(designs, sheet, sep="\n")

"""Every published figure of the priors: `python recipes/benchmarks/priors.py OUT [PART ...]`.

The parts are speed, agreement and finetune. Each runs the real commands, into a new folder in OUT.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import topozoo
from topozoo.data.user_cells import training_cells
from topozoo.geometry.difference import nearest_difference
from topozoo.report.sheets import save_contact_sheet

SEED = 401  # not used for tuning


def run(*words: object, **environment: str) -> str:
    """The wall time and peak memory of one command, start-up included."""
    started, command = time.perf_counter(), [sys.executable, "-m", "topozoo", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(command, env=os.environ | environment).pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 2**10:.0f} MB"


def speed(out: Path) -> None:
    for n in (1000, 10000):
        print(f"{n:,} cells:", run("sample", "prior-4fold", "--n", n, "--seed", SEED, "--out", out / str(n)))


def agreement(out: Path) -> None:
    prior = topozoo.from_pretrained("prior-4fold")
    others = {f"batches of {size}": prior.sample(64, seed=SEED, batch_size=size).numpy() for size in (1, 64)}
    for first in (0, 27):
        share = "--first", first, "--n", 37 if first else 27, "--seed", SEED
        run("sample", "prior-4fold", *share, "--out", out / str(first), OMP_NUM_THREADS="1")
    others["two one-thread processes"] = np.concatenate(
        [np.load(out / f"{first}/designs.npz")["cells"] for first in (0, 27)]
    )
    usual = prior.sample(64, seed=SEED).numpy()
    for name, cells in others.items():
        print(f"{name}: the worst of 64 cells agrees in {(cells == usual).mean((1, 2)).min():.4%}")


def bow_tie(rng: np.random.Generator) -> Image.Image:
    """A re-entrant honeycomb of 400 pixels, which is like none of the built-in families."""
    waist, thickness = rng.uniform(115, 165), int(rng.integers(22, 44))
    reach = rng.uniform(115, 165)
    quadrant = Image.new("1", (200, 200), 1)
    pen = ImageDraw.Draw(quadrant)
    pen.line([(0, 0), (0, reach), (200, 200 - waist), (200, 200)], 0, thickness, joint="curve")
    return Image.fromarray(np.pad(np.asarray(quadrant), (0, 200), "symmetric"))


def finetune(out: Path) -> None:
    rng = np.random.default_rng(SEED)
    for folder, count in (("cells", 300), ("unseen", 64)):
        (out / folder).mkdir(parents=True)
        for index in range(count):
            bow_tie(rng).save(out / folder / f"{index}.png")
    words = "--data.cells", out / "cells", "--start", "prior-4fold", "--seed", SEED, "--out", out / "prior"
    print("Fine-tuning on 300 cells:", run("train", "finetune", *words))
    trained, unseen = (training_cells(out / folder, "4fold") for folder in ("cells", "unseen"))
    groups = {"unseen cells of the family": unseen} | {
        f"samples {when}": topozoo.from_pretrained(source).sample(64, trained.mean(), SEED).numpy()
        for when, source in (("before", "prior-4fold"), ("after", out / "prior"))
    }
    for name, cells in groups.items():
        nearest = nearest_difference(cells, trained)
        print(f"64 {name}: median {np.median(nearest):.1%}, at most {nearest.max():.1%} from a training cell")
    save_contact_sheet(np.concatenate([cells[:8] for cells in groups.values()]), out / "finetune.png")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, agreement, finetune)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]) / name)

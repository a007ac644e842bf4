"""Serving cells to a prior as fields on its canvas."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import lightning
import numpy as np
import torch
from joblib import Parallel, delayed
from platformdirs import user_cache_path
from tqdm import tqdm

from topozoo.data.batches import Batches
from topozoo.data.families import FAMILIES, draw_cell
from topozoo.data.user_cells import checked_family
from topozoo.geometry.canvas import CELL_SIZE, Canvas
from topozoo.geometry.symmetry import Symmetry
from topozoo.runs.files import write_arrays

CHUNK = 40  # cells in one cache file
FAMILY_VERSION = 1  # raise it when a built-in family's cells change


def cache_folder() -> Path:
    return Path(os.environ.get("TOPOZOO_CACHE") or user_cache_path("topozoo"))


def family_cells(
    families: Sequence[str], per_family: int, symmetry: Symmetry, seed: int
) -> Iterator[np.ndarray]:
    """Chunks of cells, drawn on all cores and cached, so an interrupted draw continues."""
    jobs = [(name, first) for first in range(0, per_family, CHUNK) for name in families]
    chunks = Parallel(torch.get_num_threads(), return_as="generator")(
        delayed(_chunk)(FAMILIES[name], symmetry, seed, first, min(CHUNK, per_family - first), cache_folder())
        for name, first in jobs
    )
    yield from tqdm(chunks, "Drawing cells", len(jobs), leave=False, disable=None)


def _chunk(draw: Callable, symmetry: Symmetry, seed: int, first: int, count: int, cache: Path) -> np.ndarray:
    path = cache / f"cells-{FAMILY_VERSION}" / f"{draw.__name__}-{symmetry}-{seed}-{first}-{count}.npz"
    built_in = draw.__module__ == draw_cell.__module__  # a user's family may be edited between runs
    if built_in and path.exists():
        return np.unpackbits(np.load(path)["bits"], axis=-1, count=CELL_SIZE).view(bool)
    draw = draw if built_in else checked_family(draw)
    cells = np.stack([draw_cell(draw, symmetry, seed, first + i) for i in range(count)])
    if built_in:
        write_arrays(path, bits=np.packbits(cells, axis=-1))
    return cells


class CellData(lightning.LightningDataModule):
    """Randomly turned and shifted copies of `cells()`, which yields chunks of 256x256 cells."""

    def __init__(
        self, cells: Callable[[], Iterator[np.ndarray]], canvas: Canvas, batch_size: int, seed: int
    ) -> None:
        super().__init__()
        self.cells, self.canvas, self.batch_size, self.seed = cells, canvas, batch_size, seed

    def prepare_data(self) -> None:
        for _ in self.cells():  # one process fills the cache, and the others read it
            pass

    def setup(self, stage: str) -> None:
        self.fields = np.stack(
            [self.canvas.encode(cell).astype(np.float16) for chunk in self.cells() for cell in chunk]
        )

    def train_dataloader(self) -> Batches:
        assert self.trainer
        return Batches(self._draw, self.batch_size, self.seed, self.trainer, length=2**31 - 1)

    def _draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.stack([self.canvas.augment(field, rng) for field in rng.choice(self.fields, count)])

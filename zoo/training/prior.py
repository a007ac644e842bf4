"""The recipe of a diffusion prior."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import lightning
import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from topozoo.data.cells import CellData, family_cells
from topozoo.data.families import FAMILIES
from topozoo.data.user_cells import training_cells
from topozoo.errors import InputError
from topozoo.geometry.connectivity import connected
from topozoo.geometry.difference import CLONE, nearest_difference
from topozoo.geometry.symmetry import Symmetry
from topozoo.geometry.widths import is_thick
from topozoo.models.prior import Preset, Prior
from topozoo.report.sheets import contact_sheet
from topozoo.report.tracking import log_media
from topozoo.runs.recipes import Settings, choices
from topozoo.training.recipe import TrainRecipe

MEASURING_SEED = 20271  # kept out of tuning


class PriorShape(Settings):
    symmetry: Symmetry = "4fold"
    preset: Preset = "compact"
    width: PositiveInt | None = None
    learning_rate: PositiveFloat = 2e-3


class PriorData(Settings):
    """The families are drawn `per_family` times each: 12,000 by default, or not at all beside `cells`."""

    cells: Path | None = None  # a file or folder of your own
    invert: bool = False  # light is solid in its pictures
    families: list[str] = Field(default=["gaussian", "cahn_hilliard", "porous", "truss"])
    per_family: NonNegativeInt | None = None
    batch_size: PositiveInt = 256

    @property
    def drawn(self) -> int:
        return self.per_family if self.per_family is not None else 0 if self.cells else 12000

    @field_validator("families")
    @classmethod
    def _known(cls, families: list[str]) -> list[str]:
        for name in families:
            if name not in FAMILIES:
                raise ValueError(f"unknown family {name!r}; {choices(name, list(FAMILIES))}")
        return families


class PriorRecipe(TrainRecipe):
    model: PriorShape = PriorShape()
    data: PriorData = PriorData()
    samples: NonNegativeInt = 256  # drawn to measure the finished prior
    _volume: float = 0.5  # at which samples are shown and measured: that of your cells, if they are all

    def build(self) -> tuple[Prior, CellData]:
        prior = self.initial(Prior, self.model)
        data = self.data
        if not (data.cells or (data.families and data.drawn)):
            raise InputError(
                "there is nothing to train on: give data.cells, or data.families and data.per_family"
            )
        own = [training_cells(data.cells, prior.symmetry, data.invert)] if data.cells else []
        if not (data.families and data.drawn):
            self._volume = round(float(own[0].mean().clip(0.01, 0.99)), 2)

        def cells() -> Iterator[np.ndarray]:
            return chain(own, family_cells(data.families, data.drawn, prior.symmetry, self.seed))

        return prior, CellData(cells, prior.canvas, data.batch_size, self.seed)

    def describe(self) -> str:
        drawn = f"{self.data.drawn:,} generated cells each of {', '.join(self.data.families)}"
        sources = ["the author's own cells"] * bool(self.data.cells) + [drawn] * bool(self.data.drawn)
        return f"{self.data.batch_size} examples, on {' and '.join(sources)}"

    def measure(self, model: Prior, data: CellData) -> dict[str, Any]:
        if not self.samples:
            return {}
        cells = model.sample(self.samples, self._volume, MEASURING_SEED).cpu().numpy()
        # A big training set is compared through its first cells, to bound the memory.
        library = np.concatenate(list(islice(data.cells(), 250)))
        sound = np.mean([connected(cell) and is_thick(cell, 5) for cell in cells])
        unique = np.mean(nearest_difference(cells) >= CLONE)
        trained = nearest_difference(cells, library)
        return {
            f"Raw samples measured, at volume {self._volume}": len(cells),
            "Connected and at least 5 pixels thick": f"{sound:.0%}",
            "Differ from every other sample in 5% of their pixels": f"{unique:.0%}",
            f"Pixels that differ from the nearest of {len(library):,} training cells, median and least": (
                f"{np.median(trained):.1%} and {trained.min():.1%}"
            ),
        }

    def callbacks(self) -> list[lightning.Callback]:
        return [Gallery(self._volume)]

    def facts(self) -> dict[str, Any]:
        return {"volume": self._volume}


class Gallery(lightning.Callback):
    """Shows W&B the same eight samples after each fifth of the training."""

    def __init__(self, volume: float) -> None:
        self.volume, self.fifths = volume, 0

    def on_train_batch_end(self, trainer: lightning.Trainer, *args: Any, **kwargs: Any) -> None:
        prior: Any = trainer.lightning_module
        if (fifths := 5 * trainer.global_step // trainer.max_steps) > self.fifths:
            self.fifths = fifths
            log_media(
                trainer, lambda: {"train/samples": contact_sheet(prior.sample(8, self.volume).cpu().numpy())}
            )

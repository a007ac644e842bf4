"""The recipes of the lattice networks. Each learns from the paper's 70% of the table."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from topozoo.data.lattice_batches import LatticeData, known
from topozoo.data.lattices import (
    BASES,
    HIGH,
    LOW,
    Table,
    bundled_table,
    r_squared,
    read_table,
    scale,
    with_constants,
)
from topozoo.errors import InputError
from topozoo.evaluators import MATERIALS
from topozoo.loading import from_pretrained
from topozoo.models.classifier import Classifier
from topozoo.models.lattice import LatticeModule
from topozoo.models.mdn import MDN
from topozoo.models.predictor import Predictor
from topozoo.runs.recipes import Settings
from topozoo.training.recipe import TrainRecipe

LEAST_ROWS = 100


class Shape(Settings):
    width: PositiveInt = 128
    depth: PositiveInt = 3
    learning_rate: PositiveFloat = 5e-3


class MixtureShape(Shape):
    material: Literal["steel", "copper"] = "steel"
    components: PositiveInt = 3


class Rows(Settings):
    table: Path | None = None  # written by `topozoo sweep`; the bundled one by default
    split_seed: NonNegativeInt = 0
    batch_size: PositiveInt = 256


class Targets(Rows):
    partial: Annotated[float, Field(ge=0, le=1)] = 0.25  # the share that states only some properties


class MixtureTargets(Targets):
    predictor: str = "lattice-predictor"  # labels the designs between the table's, and judges the result
    between: NonNegativeInt = 20000


class LatticeRecipe(TrainRecipe):
    model: Shape = Shape()
    data: Rows = Rows()

    @cached_property
    def splits(self) -> list[Table]:
        table = read_table(self.data.table) if self.data.table else bundled_table()
        if len(table) < LEAST_ROWS:
            raise InputError(f"{self.data.table} has {len(table)} rows, and training needs {LEAST_ROWS}")
        return table.split(self.data.split_seed)

    def describe(self) -> str:
        whose = "the author's own" if self.data.table else "the bundled"
        return f"{self.data.batch_size} examples, on a random 70% of {whose} table of solved lattices"

    def _ready(
        self, model: LatticeModule, table: Table, partial: float | None = None
    ) -> tuple[Any, LatticeData]:
        data = LatticeData(table, self.data.batch_size, self.seed, partial)
        if not self.start:  # trained weights depend on their scalings
            model.calibrate(data.examples())
        return model, data


class PredictorRecipe(LatticeRecipe):
    def build(self) -> tuple[Predictor, LatticeData]:
        return self._ready(self.initial(Predictor, self.model), self.splits[0])

    def measure(self, model: Predictor, data: LatticeData) -> dict[str, Any]:
        _, validation, test = self.splits
        return {
            f"Mean R^2 of the eight properties, on {len(rows):,} {name} rows": (
                f"{r_squared(model.estimate(rows.designs)[0] * rows.scales, rows.properties):.5f}"
            )
            for name, rows in (("validation", validation), ("test", test))
        }


class ClassifierRecipe(LatticeRecipe):
    data: Targets = Targets()

    def build(self) -> tuple[Classifier, LatticeData]:
        return self._ready(self.initial(Classifier, self.model), self.splits[0], self.data.partial)

    def measure(self, model: Classifier, data: LatticeData) -> dict[str, Any]:
        test = self.splits[2]
        values = with_constants(test.properties)
        targets = {
            "all eight properties": test.properties,
            "a random few properties and constants": np.where(
                known(np.random.default_rng(0), len(test), 1), values, np.nan
            ),
            "the six stiffnesses only": np.where(np.arange(values.shape[1]) < 6, values, np.nan),
        }
        return {
            f"Right on {len(test):,} test rows, given {name}": (
                f"{np.mean(model.probabilities(given).argmax(-1) == test.materials):.1%}"
            )
            for name, given in targets.items()
        }


class MDNRecipe(LatticeRecipe):
    model: MixtureShape = MixtureShape()
    data: MixtureTargets = MixtureTargets()

    def build(self) -> tuple[MDN, LatticeData]:
        """The table has five volumes only, so designs between them teach the mixture the rest."""
        model = self.initial(MDN, self.model)
        if model.material != self.model.material:
            raise InputError(f"{self.start} is for {model.material}; give that as model.material")
        designs = np.random.default_rng(self.seed).uniform(LOW, HIGH, (self.data.between, 3))
        unit, diameters = self._predictor.estimate(designs)
        materials = np.full(len(designs), BASES.index(self.model.material))
        between = Table(materials, designs, unit * scale(MATERIALS[self.model.material]), diameters)
        return self._ready(model, self._own(self.splits[0]) + between, self.data.partial)

    def describe(self) -> str:
        labelled = f", and {self.data.between:,} random designs labelled by {self._predictor.source}"
        return f"{super().describe()} ({self.model.material} rows){labelled * bool(self.data.between)}"

    def measure(self, model: MDN, data: LatticeData) -> dict[str, Any]:
        metrics = {}
        for name, rows in zip(("validation", "test"), map(self._own, self.splits[1:])):
            means = model.mixture(rows.properties).means
            predicted = self._predictor.predict(means, model.material)
            for what, guesses, truth in (
                ("design", means, rows.designs),
                ("predicted properties", predicted, rows.properties),
            ):
                nearest = (((guesses - truth[:, None]) / truth.std(0)) ** 2).sum(-1).argmin(-1)
                score = r_squared(guesses[np.arange(len(rows)), nearest], truth)
                metrics[f"Mean R^2 of the best component's {what}, on {len(rows):,} {name} rows"] = (
                    f"{score:.5f}"
                )
        return metrics

    @cached_property
    def _predictor(self) -> Predictor:
        predictor = from_pretrained(self.data.predictor)
        if not isinstance(predictor, Predictor):
            raise InputError(f"{self.data.predictor} is not a lattice predictor")
        return predictor

    def _own(self, table: Table) -> Table:
        return table[table.materials == BASES.index(self.model.material)]

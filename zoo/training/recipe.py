"""What every training recipe has, whatever its kind of model."""

from abc import abstractmethod
from typing import Any, TypeVar

import lightning
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from topozoo.errors import InputError
from topozoo.hub.pretrained import Pretrained
from topozoo.loading import from_pretrained
from topozoo.runs.recipes import Settings, Tracking
from topozoo.training.trainer import Hardware

Model = TypeVar("Model", bound=Pretrained)


class Fitting(Hardware):
    """How long to train, and where; the names are those of `lightning.Trainer`."""

    max_steps: PositiveInt = 1000
    accumulate_grad_batches: PositiveInt = 1
    gradient_clip_val: PositiveFloat | None = 0.5


class TrainRecipe(Settings):
    kind: str
    purpose: str = ""
    start: str | None = None  # a model to continue from
    seed: NonNegativeInt = 0
    trainer: Fitting = Fitting()
    float16: bool = False  # round the finished weights, which halves their file
    wandb: Tracking = False

    def initial(self, kind: type[Model], shape: Settings) -> Model:
        """A new model of that shape; or the `start`, which must agree with what the recipe states of it."""
        values = shape.model_dump()
        if not self.start:
            return kind(**values)
        model = from_pretrained(self.start)
        if not isinstance(model, kind):
            raise InputError(f"{self.start} is a {model.kind} model, and this recipe trains a {kind.kind}")
        model.hparams["learning_rate"] = values["learning_rate"]
        for name in sorted(shape.model_fields_set):
            if values[name] != model.hparams[name]:
                raise InputError(
                    f"model.{name} is {values[name]}, but in {self.start} it is {model.hparams[name]}"
                )
        return model

    def callbacks(self) -> list[lightning.Callback]:
        return []

    def facts(self) -> dict[str, Any]:
        """What else the finished model's provenance should hold."""
        return {}

    @abstractmethod
    def build(self) -> tuple[Any, lightning.LightningDataModule]:
        """The model to train, and its data."""

    @abstractmethod
    def describe(self) -> str:
        """The batches and data, for the card; it completes "1,000 steps of ..."."""

    @abstractmethod
    def measure(self, model: Any, data: Any) -> dict[str, Any]:
        """The card's table: a description of each measurement, and its value."""

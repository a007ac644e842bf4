"""An optimisation's recipe, and the model that it starts from."""

from typing import Any, Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from topozoo.models.brief import Brief
from topozoo.models.genn import GeNN
from topozoo.models.layout import Layout
from topozoo.models.simp import SIMP
from topozoo.optimize.problem import Problem
from topozoo.report.tracking import Tracking
from topozoo.runs.recipes import Settings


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

    def build(self, brief: Brief, caution: int) -> Layout:
        paper, settings = self.preset == "paper", dict[str, Any](caution=caution)
        if steps := self.steps or (500 if paper else None):
            settings["steps"] = steps
        if self.method == "simp":
            radius = self.filter_radius or (2.0 if not paper else 1.3 if brief.structure.dim == 2 else 1.5)
            return SIMP.of(brief, radius=radius, continuation=not paper, **settings)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            return GeNN.of(brief, **(self.paper if paper else self.network).model_dump(), **settings)

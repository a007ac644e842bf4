"""What GeNN and SIMP share: a field over a brief, the objective of its densities, and its 0/1 design."""

import math
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import lightning
import numpy as np
import torch
from torch import Tensor

from topozoo.errors import InputError
from topozoo.evaluators.compliance import Compliance
from topozoo.evaluators.structures import Response, Structure
from topozoo.hub.pretrained import Pretrained
from topozoo.models.brief import Brief
from topozoo.models.members import Members
from topozoo.models.places import Places
from topozoo.models.surface import smooth_density
from topozoo.models.threshold import Threshold
from topozoo.report.layouts import layout_picture
from topozoo.runs.files import atomic

MAX_SAMPLES = 1 << 26
NEGLIGIBLE_3D = 1e-4  # softer elements would cost the iterative solver five times as long
DTYPES = {"supports_at": torch.int64, "loads_at": torch.int64, "loads": torch.float64}
# Under gravity this share of the stiffness is not penalised, or near-void would sag without bound.
LINEAR = 0.03


class Step(NamedTuple):
    density: Tensor  # on the reduced grid
    compliances: Tensor
    exponent: float


class Layout(Pretrained, lightning.LightningModule):
    """Make one with `of`, and fit it with any Trainer of one device. It stops after its own `steps`."""

    usage = (
        "cells = model.cells  # the 0/1 design\n"
        "compliance = model.structure.analyse(cells).compliance\n"
        "density = model.sample(2)  # the same design, twice as fine"
    )
    limits = (
        "This is one optimised part, not a generator: other loads or another volume need `topozoo optimize`. "
        "It is linear elasticity or conduction on a voxel mesh, with no stress, buckling or overhang limit."
    )
    negligible = 1e-8  # of the stiffness: softer elements leave the mesh, and have no slope to grow back by
    design: Tensor
    cuts: Tensor
    volumes: Tensor
    emphasis: Tensor

    def __init__(self, brief: dict[str, Any]) -> None:
        super().__init__()
        copies = [1 + (axis in brief["mirrors"]) for axis in range(len(brief["shapes"]["room"]))]
        self.sector = [math.ceil(size / count) for size, count in zip(brief["shapes"]["room"], copies)]
        self.automatic_optimization = False  # its hooks would be a twentieth of a small problem's step
        self.grids = torch.nn.Module()
        for name, shape in brief["shapes"].items():
            self.grids.register_buffer(name, torch.zeros(shape, dtype=DTYPES.get(name, torch.uint8)))
        self.register_buffer("design", torch.zeros(brief["shapes"]["room"], dtype=torch.bool))
        self.register_buffer("cuts", torch.zeros(len(brief["volumes"]), dtype=torch.float64))
        self.register_buffer("volumes", torch.tensor(brief["volumes"], dtype=torch.float64))
        self.register_buffer("emphasis", torch.ones(len(brief["structure"]["cases"]), dtype=torch.float64))

    @classmethod
    def of(cls, brief: Brief, **settings: Any) -> Self:
        record, arrays = brief.pack()
        model = cls(record, **settings)
        model.grids.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return model

    @cached_property
    def brief(self) -> Brief:
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.grids.state_dict().items()}
        return Brief.unpack(self.hparams["brief"], arrays)

    @cached_property
    def members(self) -> Members | None:
        return Members(self.brief, self.hparams["caution"]) if self.brief.member else None

    @property
    def structure(self) -> Structure:
        return self.brief.structure

    @property
    def cells(self) -> np.ndarray:
        """The 0/1 design."""
        return self.design.cpu().numpy().copy()

    @abstractmethod
    def level(self, scale: int = 1) -> Tensor:
        """The field on the whole grid, `scale` times finer. Solid is where it is highest."""

    @abstractmethod
    def loss(self) -> Tensor: ...

    def training_step(self, batch: Any, index: int) -> None:
        optimizer: Any = self.optimizers()

        def closure() -> Tensor:
            optimizer.zero_grad()
            loss = self.loss()
            loss.backward()
            return loss

        optimizer.step(closure)

    @torch.no_grad()
    def sample(self, scale: int = 1) -> np.ndarray:
        """The design's density on a grid `scale` times finer. Its smooth surface is the level 0.5."""
        if not isinstance(scale, int | np.integer) or scale < 1:
            raise InputError(f"the scale must be a whole number of at least 1, not {scale!r}")
        if (count := self.design.numel() * int(scale) ** self.design.ndim) > MAX_SAMPLES:
            raise InputError(f"a scale of {scale} gives {count:,} voxels, past the limit of {MAX_SAMPLES:,}")
        fine = self.level(scale).cpu().numpy()
        return smooth_density(self.brief, self.cells, self.cuts.cpu().numpy(), self._ranking(), fine)

    def objective(self, density: Tensor, exponent: float, eroded: Tensor | None = None) -> Tensor:
        """The logarithm of the compliance, for the densities of the free elements."""
        grid = self.places.on_grid(density)
        carrying = grid if eroded is None else self.places.on_grid(eroded)
        compliances = self.compliance(
            self._stiffness(carrying, exponent), carrying if self._is_weighed else None
        )
        self.latest = Step(grid.detach(), compliances.detach(), exponent)
        if not self.brief.limit:
            return compliances.sum().log()
        weights = self.emphasis / self.emphasis.sum()
        self._follow(self.brief.limit)
        return compliances.log().dot(weights)

    def grey_response(self, exponent: float) -> Response:
        """Of the reduced structure, to the last step's density with no erosion."""
        density = self.latest.density.cpu().double()
        return self.uneroded.solve(self._stiffness(density, exponent).numpy(), density.numpy(), None)

    def budgets(self) -> np.ndarray:
        """What the densities of each zone's free elements may sum to."""
        wanted = self.volumes.cpu().numpy() * self.places.sizes - self.places.fixed
        return wanted.clip(1, [len(zone) * 0.999 for zone in self.places.whole])

    @property
    def progress(self) -> float:
        """From 0 at the first step to 1 at the last, and in a finished model."""
        return 1.0 if self._trainer is None else min(self.global_step / max(self.hparams["steps"] - 1, 1), 1)

    def train_dataloader(self) -> Any:
        return range(self.hparams["steps"])

    def on_train_start(self) -> None:
        if self.trainer.world_size > 1:
            raise InputError("a layout is optimised on one device; give each device its own seed instead")
        self.places, structure = Places.of(self.brief, self.device), self.brief.reduced.structure
        negligible = max(self.negligible, NEGLIGIBLE_3D * (structure.dim == 3))
        self.compliance, self.uneroded = (Compliance(structure, negligible) for _ in range(2))

    def on_train_batch_end(self, *args: Any, **kwargs: Any) -> None:
        if self.global_step >= self.hparams["steps"]:
            self.trainer.should_stop = True

    @torch.no_grad()
    def on_train_end(self) -> None:
        brief, volumes = self.brief, self.volumes.cpu().numpy()
        grey = self.latest.compliances.sum().item() * brief.reduced.compliance
        threshold = Threshold(brief, self._ranking(), self.members)
        design = (
            threshold.lightest(volumes[0], brief.limit) if brief.limit else threshold.stiffest(volumes, grey)
        )
        self.design.copy_(torch.from_numpy(design.cells))
        self.cuts.copy_(torch.from_numpy(design.cuts))
        self.solves = self.global_step * (2 if self.members and brief.limit else 1) + threshold.solves

    def draw_pictures(self, folder: Path) -> list[str]:
        with atomic(folder / "design.png") as scratch:
            layout_picture(self.cells).save(scratch, optimize=True)
        return ["design.png"]

    def _ranking(self) -> np.ndarray:
        return self.level().cpu().double().numpy()

    @property
    def _is_weighed(self) -> bool:
        return self.compliance.structure.weight is not None

    def _stiffness(self, density: Tensor, exponent: float) -> Tensor:
        return (density**exponent).lerp(density, LINEAR) if self._is_weighed else density**exponent

    def _follow(self, limit: float) -> None:
        """Move the volume towards the limit, and the emphasis towards the load cases that reach it."""
        response = self.grey_response(self.latest.exponent) if self.members else self.compliance.response
        motions = response.deflection_of((self.latest.density > 0.5).cpu().numpy())
        ratios = motions * (self.brief.reduced.displacement / limit)
        volume = (self.budgets() + self.places.fixed) / self.places.sizes
        self.volumes.copy_(torch.from_numpy(volume * np.clip(ratios.max() ** 0.2, 0.98, 1.02)))
        self.emphasis *= self.emphasis.new_tensor((ratios / ratios.max()).clip(0.8) ** 0.5)
        self.emphasis.div_(self.emphasis.max()).clamp_(min=0.03)

"""What to design: objectives, constraints, a volume fraction and a material."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PlainSerializer,
    PositiveFloat,
    field_validator,
    model_validator,
)

from topozoo.errors import InputError
from topozoo.evaluators.materials import Material, Materials, Plane
from topozoo.geometry.canvas import CELL_SIZE
from topozoo.geometry.sdf import require_volume
from topozoo.geometry.symmetry import Symmetry
from topozoo.runs.materials import named_material
from topozoo.runs.recipes import Settings, choices, read_recipe
from topozoo.steering.external import Evaluator, name_of
from topozoo.steering.goals import (
    CoverRange,
    Extremum,
    Goal,
    Inequality,
    MatchQuantities,
    MatchTensor,
    PassAndStop,
)
from topozoo.steering.quantities import (
    ELASTIC,
    GEOMETRIC,
    THERMAL,
    Formula,
    Measured,
    inequalities,
    quantities,
)

# Each built-in physics, and the material constants that it needs.
CONSTANTS = {
    "stiffness": ["young", "poisson"],
    "conductivity": ["conductivity"],
    "transmission": ["young", "poisson", "density"],
    "band_edges": ["young", "poisson", "density"],
}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _named_material(value: Any) -> Any:
    return named_material(value) if isinstance(value, str) else value


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError(f"a range runs from low to high, not {list(span)}")
    return span


Objectives = Annotated[
    list[Annotated[str | Callable, PlainSerializer(name_of, when_used="json")]], BeforeValidator(_listed)
]
Substance = Annotated[Material, BeforeValidator(_named_material)]
Hertz = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_rising)]


class Transmission(Settings):
    """Ranges in Hz where vibration must be above, and below, `threshold` dB."""

    passes: list[Hertz] = Field(default=[])
    stops: list[Hertz] = Field(default=[])
    threshold: float = -10.0
    loss: PositiveFloat = 0.1
    points: int = Field(default=200, ge=2, le=2000)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        spans = sorted(self.passes + self.stops)
        if not spans or any(a[1] > b[0] for a, b in pairwise(spans)):
            raise ValueError("give passes or stops, as ranges that do not overlap")
        return self

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Those of `points` even steps over all the ranges that lie in one."""
        spans = self.passes + self.stops
        steps = np.linspace(np.min(spans), np.max(spans), self.points)
        return steps[_within(steps, spans)]


class Task(Settings):
    """Give one objective or several; several are traded off on a Pareto front.

    Formulas use C11 ... C23, Ex, Ey, Gxy, nu_xy, nu_yx, bulk, kx, ky, kxy, volume, min_width,
    fractal_dimension and the names in `evaluators`, all in the material's units.

    Attributes:
        target: A 3x3 stiffness tensor to match, or values by name such as {"nu_xy": -0.7}.
        maximize: Formulas, or callables of a cell.
        minimize: The same.
        transmission: Pass and stop bands for vibration through the cell.
        band_gap: A range in Hz for a complete band gap to cover.
        constraints: Inequalities such as "nu_xy < -0.5".
        volume: The solid fraction, or its range.
        min_width: The thinnest member, in pixels of 256.
        wall_mm: The same in mm, given `cell_mm`. It replaces `min_width`.
        cell_mm: The cell's edge.
        material: A name (in SI units) or constants.
        filler: What fills the rest of the cell, if not true void.
        plane: "stress" for a thin sheet, "strain" for a long extrusion.
        tolerance: The error in % within which a target counts as reached.
        evaluators: Your own solvers, by the name that formulas use.
    """

    target: list[list[float]] | dict[str, float] | None = None
    maximize: Objectives = Field(default=[])
    minimize: Objectives = Field(default=[])
    transmission: Transmission | None = None
    band_gap: Hertz | None = None
    constraints: Annotated[list[str], BeforeValidator(_listed)] = Field(default=[])
    volume: float | tuple[float, float] = 0.5
    min_width: NonNegativeFloat = 5.0
    wall_mm: PositiveFloat | None = None
    cell_mm: PositiveFloat | None = None
    material: Substance = Material(young=1.0, poisson=0.3, conductivity=1.0)
    filler: Substance | None = None
    plane: Plane = "stress"
    tolerance: PositiveFloat = 0.5
    evaluators: dict[str, Evaluator] = Field(default={})

    @field_validator("target", mode="before")
    @classmethod
    def _stiffness_tensor(cls, target: Any) -> Any:
        if target is None or isinstance(target, dict):
            return target
        try:
            tensor = np.array(target, float).reshape(np.shape(target))
        except (TypeError, ValueError):
            tensor = np.empty(0)
        if tensor.shape != (3, 3) or not np.isfinite(tensor).all():
            raise ValueError("must be a 3x3 matrix of numbers, or values by name")
        if abs(tensor - tensor.T).max() > 1e-6 * abs(tensor).max():
            raise ValueError("must be symmetric")
        if np.linalg.eigvalsh(tensor)[0] <= 0:
            raise ValueError("must be positive definite, as every material's stiffness is")
        return tensor.tolist()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for volume in self.volumes:
            require_volume(volume)
        if isinstance(self.volume, tuple):
            _rising(self.volume)
        if (self.wall_mm or self.transmission or self.band_gap) and not self.cell_mm:
            raise ValueError("wall_mm, transmission and band_gap need cell_mm, the cell's edge")
        # The least solid that spans both ways is two straight bars, or a honeycomb that saves about 4%.
        if self.width > 1.1 * CELL_SIZE * (1 - (1 - self.volumes[1]) ** 0.5):
            raise ValueError(
                f"no connected cell of volume {self.volumes[1]} has a min_width of {self.width:.3g} pixels"
            )
        for name in self.evaluators.keys() & {*ELASTIC, *THERMAL, *GEOMETRIC, *CONSTANTS}:
            raise ValueError(f"an evaluator cannot be called {name!r}, which is a built-in quantity")
        if not self.objectives:
            raise ValueError("give an objective: target, maximize, minimize, transmission or band_gap")
        for need in self.needs & CONSTANTS.keys():
            for material, constant in product(filter(None, (self.material, self.filler)), CONSTANTS[need]):
                material.need(constant)
        return self

    def require_symmetry(self, symmetry: Symmetry) -> None:
        """Refuse a target that no cell of this symmetry has."""
        if self.target is None or symmetry == "periodic":
            return
        wanted = (
            self.target if isinstance(self.target, dict) else quantities({"stiffness": np.array(self.target)})
        )
        scale = 1.0 if isinstance(self.target, dict) else wanted["C11"]
        for name in ("C13", "C23", "kxy"):
            if abs(wanted.get(name, 0)) > 1e-9 * scale:
                raise InputError(f"task.target: {symmetry} symmetry makes {name} 0; use prior-periodic")
        for a, b in [("C11", "C22"), ("Ex", "Ey"), ("nu_xy", "nu_yx"), ("kx", "ky")] * (symmetry == "8fold"):
            if a in wanted and b in wanted and not np.isclose(wanted[a], wanted[b], rtol=1e-6, atol=0):
                raise InputError(f"task.target: 8fold symmetry makes {a} and {b} equal; use prior-4fold")

    def scores(self, measured: Measured) -> list[float]:
        return [goal.score(measured) for goal in self.objectives]

    def missed(self, measured: Measured) -> list[str]:
        """The targets and constraints that a design does not reach."""
        return [
            goal.label for goal in self.objectives + self.limits if not goal.is_met(measured, self.tolerance)
        ]

    def is_close_call(self, measured: Measured) -> bool:
        """Whether a finer solve of the bands could change the verdict on a design."""
        return self.band_gap is not None and CoverRange(*self.band_gap).is_close(measured)

    @property
    def volumes(self) -> tuple[float, float]:
        return self.volume if isinstance(self.volume, tuple) else (self.volume, self.volume)

    @property
    def width(self) -> float:
        """The thinnest member allowed, in pixels."""
        return self.wall_mm / self.cell_mm * CELL_SIZE if self.wall_mm and self.cell_mm else self.min_width

    @property
    def materials(self) -> Materials:
        return {0: self.filler, 1: self.material} if self.filler else self.material

    @cached_property
    def solvers(self) -> dict[str, Evaluator]:
        """The `evaluators`, and the callables given directly as objectives."""
        return self.evaluators | {
            self._name(function): Evaluator(function=function) for function in self._callables
        }

    @cached_property
    def objectives(self) -> list[Goal]:
        goals: list[Goal] = []
        if isinstance(self.target, list):
            goals.append(MatchTensor(np.array(self.target)))
        elif self.target:
            for name in sorted(self.target.keys() - set(self._known)):
                raise ValueError(f"unknown quantity {name!r} in the target; {choices(name, self._known)}")
            goals.append(MatchQuantities(self.target))
        if bands := self.transmission:
            goals.append(PassAndStop(_within(bands.frequencies, bands.passes), bands.threshold))
        if self.band_gap:
            goals.append(CoverRange(*self.band_gap))
        for sign, objectives in ((1, self.maximize), (-1, self.minimize)):
            goals += [Extremum(Formula(self._name(each), self._known), sign) for each in objectives]
        return goals

    @cached_property
    def limits(self) -> list[Goal]:
        return [Inequality(*sides) for text in self.constraints for sides in inequalities(text, self._known)]

    @cached_property
    def needs(self) -> set[str]:
        """The measurements that the goals read."""
        return {"volume"}.union(*(goal.needs for goal in self.objectives + self.limits))

    @property
    def _known(self) -> list[str]:
        return [*ELASTIC, *THERMAL, *GEOMETRIC, *self.solvers]

    @property
    def _callables(self) -> list[Callable]:
        return [each for each in self.maximize + self.minimize if callable(each)]

    def _name(self, objective: str | Callable) -> str:
        return (
            objective if isinstance(objective, str) else f"objective_{self._callables.index(objective) + 1}"
        )


TaskLike = Task | Mapping[str, Any] | str | Path | Callable


def as_task(task: TaskLike) -> Task:
    """A Task from its fields, from a steering recipe, or from a callable of a cell to maximise."""
    if isinstance(task, Task):
        return task
    if isinstance(task, str | Path):
        return Task.parse(read_recipe("steer", task).get("task", {}), task)
    return Task.parse({"maximize": task} if callable(task) else task, "task")


def _within(values: np.ndarray, spans: list[tuple[float, float]]) -> np.ndarray:
    return np.array([any(low <= value <= high for low, high in spans) for value in values])

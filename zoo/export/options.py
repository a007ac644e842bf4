"""The choices of an export. None leaves one to the source, or to its default."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.fem.element import Physics
from topozoo.evaluators.materials import Material, Plane

Boundary = Literal["periodic", "ends"]

READING = {"design", "invert", "threshold", "dim", "key", "axes"}
LAYOUT = {"size", "resolution", "tile", "box", "skin", "skin_on", "grips"}
CONSTANTS = {"young", "poisson", "conductivity", "density"}
MATERIAL = {"material", *CONSTANTS}
SOLVING = {"fill", "plane", "physics"}
CHOICES = {
    "plane": ("stress", "strain"),
    "physics": ("elastic", "thermal"),
    "boundary": ("periodic", "ends"),
    "dim": (2, 3),
}


@dataclass(frozen=True)
class Options:
    """`topozoo export --help` describes each. Lengths are in mm, and materials in SI units."""

    design: int | None = None
    size: float | None = None
    tile: Sequence[int] | None = None
    box: Sequence[float] | None = None
    thickness: float | None = None
    skin: float | None = None
    skin_on: str | None = None
    grips: float | None = None
    resolution: int | None = None
    blocky: bool = False
    drop_loose: bool = False
    material: str | Material | None = None
    young: float | None = None
    poisson: float | None = None
    conductivity: float | None = None
    density: float | None = None
    fill: str | Material | None = None
    label: Mapping[int, Material | None] | None = None
    physics: Physics | None = None
    plane: Plane | None = None
    boundary: Boundary | None = None
    homogenised: bool = False
    invert: bool = False
    threshold: float | None = None
    dim: int | None = None
    key: str | None = None
    axes: str | None = None

    def __post_init__(self) -> None:
        for name in self.given & {"size", "box", "thickness", "skin", "grips"}:
            self._require(name, Real, "a length above 0, in mm")
        for name in self.given & {"design", "tile", "resolution"}:
            self._require(name, Integral, "a whole number from 1 up")
        for name in self.given & CHOICES.keys():
            if getattr(self, name) not in CHOICES[name]:
                raise InputError(f"{flag(name)} is {' or '.join(map(str, CHOICES[name]))}")
        if self.given >= {"tile", "box"}:
            raise InputError("give --tile or --box, not both")
        if self.skin_on is not None and not self.skin:
            raise InputError("--skin-on needs --skin, the skin's thickness")
        if self.label and (others := self.given & {*MATERIAL, "fill"}):
            raise InputError(f"with --label, give every material there, and not {flag(min(others))}")

    @property
    def given(self) -> set[str]:
        return {each.name for each in fields(self) if getattr(self, each.name) is not each.default}

    def refuse(self, names: set[str], what: str) -> None:
        if unwanted := sorted(self.given & names):
            raise InputError(f"{', '.join(map(flag, unwanted))} cannot apply to {what}")

    def pick(self, names: set[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.given & names}

    def _require(self, name: str, kind: type, what: str) -> None:
        for value in np.ravel(getattr(self, name)).tolist():
            if not (isinstance(value, kind) and 0 < value < math.inf):  # type: ignore[operator]
                raise InputError(f"{flag(name)} takes {what}, not {value!r}")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"

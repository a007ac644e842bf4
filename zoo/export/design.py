"""A design as every writer sees it, whatever it was read from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.fem.element import Physics
from topozoo.evaluators.materials import Material, Plane
from topozoo.evaluators.structures import Structure

KG_M3 = 1e-12  # in tonne/mm^3
SOFTEST = 1e4  # a smaller modulus is not in Pa: it is relative, or already in MPa


@dataclass
class Design:
    """A periodic cell, or a part if it has a `structure`. Grids are [row, col] or [z, row, col]."""

    name: str
    phases: np.ndarray  # 0 for void, or else a place in `materials`, from 1
    solid: np.ndarray  # what is made; a filler is not
    materials: list[Material]  # in MPa, mW/mm/K and tonne/mm^3
    spacing: float  # a voxel's edge in mm
    plane: Plane = "stress"
    physics: Physics = "elastic"
    densities: np.ndarray | None = None  # grey values, if `solid` was cut from them
    structure: Structure | None = None
    sample: Callable[[int], np.ndarray] | None = None  # a part's own field, so many times finer
    notes: list[str] = field(default_factory=list)  # what the user should know was assumed or left out

    @property
    def dim(self) -> int:
        return self.solid.ndim

    @property
    def density(self) -> float | None:
        """The mean of the solid, in kg/m^3."""
        shares = np.bincount(self.phases[self.solid])[1:] / self.solid.sum()
        present = [(share, material.density) for share, material in zip(shares, self.materials) if share]
        known = [share * density / KG_M3 for share, density in present if density]
        return float(sum(known)) if len(known) == len(present) else None

    def solvable_materials(self) -> list[Material]:
        """With the constants that the physics needs. As in `evaluate`, a lone material may go without."""
        constant = "young" if self.physics == "elastic" else "conductivity"
        if any(getattr(material, constant) is None for material in self.materials):
            if len(self.materials) > 1:
                raise InputError(f"{self.name}: {self.physics} physics needs the {constant} of each material")
            self.notes.append(f"no {constant} is known, so it is 1; give --material or --{constant}")
            self.materials = [replace(self.materials[0], **{constant: 1.0})]
        if self.physics == "elastic" and any(material.poisson is None for material in self.materials):
            self.notes.append("no Poisson's ratio is known, so it is 0.3; give --poisson")
            self.materials = [
                replace(each, poisson=0.3) if each.poisson is None else each for each in self.materials
            ]
        return self.materials


def in_millimetres(materials: list[Material]) -> list[Material]:
    """From SI units. A conductivity keeps its number."""
    pascal = 1e-6 if max(material.young or 0 for material in materials) >= SOFTEST else 1.0
    return [
        replace(each, young=each.young and each.young * pascal, density=each.density and each.density * KG_M3)
        for each in materials
    ]


def to_xyz(grid: np.ndarray) -> np.ndarray:
    """Indexed [x, y] or [x, y, z], with each coordinate rising."""
    return np.flip(grid, -2).T


def from_xyz(grid: np.ndarray) -> np.ndarray:
    return np.flip(grid.T, -2)

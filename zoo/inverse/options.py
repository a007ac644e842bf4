"""The choices of an inversion, apart from its targets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field, PositiveFloat

from topozoo.data.lattices import base_material
from topozoo.errors import InputError
from topozoo.evaluators import Material
from topozoo.geometry.printing import CELL_MM
from topozoo.inverse.targets import LIGHTEST, Condition, Target
from topozoo.runs.recipes import Settings

GENERATORS = ("lattice-mdn-steel", "lattice-mdn-copper")
SOFTEST = 1e4  # Pa; a smaller modulus was surely meant in GPa

Materials = str | Sequence[str] | Mapping[str, Material]


class Options(Settings):
    count: Annotated[int, Field(ge=1, le=20)] = 3  # the most designs for one target
    tolerance: Annotated[float, Field(gt=0, le=0.5)] = 0.02
    cell_size: PositiveFloat = CELL_MM
    min_diameter: PositiveFloat | None = None
    max_overhang: Annotated[float, Field(gt=0, le=90)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    predictor: str = "lattice-predictor"
    classifier: str = "lattice-classifier"
    generators: Annotated[tuple[str, ...], Field(min_length=1)] = GENERATORS

    def complete(self, target: Target) -> Target:
        """With the printer's limits. Where there are only bounds, the lightest design is the best."""
        limits = [Condition("diameter", low=self.min_diameter)] if self.min_diameter else []
        limits += [Condition("overhang", high=self.max_overhang)] if self.max_overhang else []
        goal = target.goal or (None if target.exact.any() else LIGHTEST)
        return (
            target if target.fault else replace(target, conditions=(*target.conditions, *limits), goal=goal)
        )


def named_materials(materials: Materials) -> dict[str, Material]:
    if not isinstance(materials, Mapping):
        names = [materials] if isinstance(materials, str | Material) else materials
        if not all(isinstance(name, str) for name in names):
            raise InputError('give each of your own materials a name: {"my alloy": Material(...)}')
        materials = {name.lower(): base_material(name.lower()) for name in names}
    if not materials:
        raise InputError("give at least one material")
    for name, material in materials.items():
        if missing := [
            key for key, value in vars(material).items() if value is None or (key != "poisson" and not value)
        ]:
            raise InputError(f"material {name!r} needs its {' and '.join(missing)}")
        if material.need("young") < SOFTEST:
            raise InputError(f"the Young's modulus of {name!r} is in Pa: for GPa, write {material.young:g}e9")
    return dict(materials)

"""A structural or thermal problem as its user states it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from topozoo.evaluators.fem.element import Physics
from topozoo.evaluators.materials import Material, Plane
from topozoo.optimize.regions import Region
from topozoo.optimize.units import units_of
from topozoo.runs.materials import named_material
from topozoo.runs.recipes import Settings, choices


def _axes(value: Any) -> Any:
    """Also "xy", "x, y" or one axis."""
    return [axis for axis in value.lower() if axis not in ", "] if isinstance(value, str) else value


Axes = Annotated[tuple[Literal["x", "y", "z"], ...], BeforeValidator(_axes)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Vector = tuple[float, float] | tuple[float, float, float]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]


class Support(Settings):
    """It holds the components in `fix` (by default all) at zero. In a heat problem it is a sink."""

    where: Region
    fix: Axes | None = Field(default=None, min_length=1)
    name: Name = ""


class Load(Settings):
    """One of a total force, a pressure on the space's faces, a total heat, or the acceleration of gravity.

    Loads that name the same `case` act together. One that names none acts in every case.
    """

    where: Region | None = None
    force: Vector | None = None
    pressure: float | None = None
    heat: float | None = None
    gravity: Vector | None = None
    case: Name | None = None
    name: Name = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(each is not None for each in (self.force, self.pressure, self.heat, self.gravity)) != 1:
            raise ValueError("a load is exactly one of force, pressure, heat and gravity")
        if self.gravity and self.where:
            raise ValueError("gravity acts everywhere, so it takes no `where`")
        if self.where is None and self.heat is None and self.gravity is None:
            raise ValueError("a force or pressure needs a `where`")
        return self


class Zone(Settings):
    where: Region
    volume: Fraction


class Problem(Settings):
    """Where material may go, what it must carry, and how much of it there may be.

    Args:
        units: "mm" (with N and MPa), "m" (N, Pa), "in" (lbf, psi) or "none". Heat is in W.
        size: The edges of a box along x, y (and z); or the width of an image.
        space: An image (dark is where material may go) or an STL file, instead of a box.
        thickness: Of a 2D part.
        resolution: Elements along the longest edge; by default about 10,000 in all in 2D, or 40,000 in 3D.
        material: A name, or constants: `young` in the units of stress, kg/m^3 and W/m/K.
        plane: "stress" or "strain", in 2D.
        background: What fills the rest of the space, as a share of the material's stiffness or conductivity.
        keep: Regions that must be solid.
        empty: Regions that must be void.
        mirror: The axes across whose middle the design is symmetric.
        min_member: The least width of any member.
        volume: The solid share of the box, image or STL, outside any `zones`.
        zones: Regions with a volume fraction of their own.
        max_deflection: Instead of a volume: find the lightest design of which no point moves further.
        max_temperature: Likewise, in kelvin above the sinks.
    """

    units: Literal["mm", "m", "in", "none"] = "mm"
    size: tuple[PositiveFloat, ...] | PositiveFloat | None = None
    space: Path | None = None
    thickness: PositiveFloat | None = None
    resolution: PositiveInt | None = None
    material: str | Material
    plane: Plane = "stress"
    background: float = Field(default=0.0, ge=0, lt=1)
    supports: tuple[Support, ...] = Field(default=(), max_length=200)
    loads: tuple[Load, ...] = Field(default=(), max_length=200)
    keep: tuple[Region, ...] = Field(default=(), max_length=200)
    empty: tuple[Region, ...] = Field(default=(), max_length=200)
    mirror: Axes = ()
    min_member: PositiveFloat | None = None
    volume: Fraction | None = None
    zones: tuple[Zone, ...] = Field(default=(), max_length=200)
    max_deflection: PositiveFloat | None = None
    max_temperature: PositiveFloat | None = None

    @field_validator("material", mode="before")
    @classmethod
    def _known_material(cls, value: Any) -> Any:
        if isinstance(value, dict):
            for key in value.keys() - asdict(Material()).keys():
                raise ValueError(f"unknown key {key!r}; {choices(str(key), list(asdict(Material())))}")
            return Material(**value)
        if isinstance(value, str):
            named_material(value)  # the name is kept, since it says that the constants are in SI units
            return value.lower()
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        thermal = self.physics == "thermal"
        if not self.loads:
            raise ValueError("there is no load: give `loads`")
        if not self.supports:
            raise ValueError(f"there is no {'heat sink' if thermal else 'support'}: give `supports`")
        if any((load.heat is not None) != thermal for load in self.loads):
            raise ValueError("heat and mechanical loads cannot be mixed in one problem")
        if not self.background and any(load.heat and not load.where for load in self.loads):
            raise ValueError("heat all over the space needs a `background` to conduct it, such as 0.001")
        if self.max_deflection if thermal else self.max_temperature:
            raise ValueError("max_temperature goes with heat, and max_deflection with mechanical loads")
        if (self.volume is None) == (self.limit is None):
            raise ValueError(f"give either volume or {'max_temperature' if thermal else 'max_deflection'}")
        if self.limit and self.zones:
            raise ValueError("zones need a volume, not a limit")
        if self.space is None and not (isinstance(self.size, tuple) and len(self.size) in (2, 3)):
            raise ValueError("give the `size` of a box as [x, y] or [x, y, z], or a `space` file")
        self._check_material()
        return self

    @property
    def physics(self) -> Physics:
        return "thermal" if any(load.heat is not None for load in self.loads) else "elastic"

    @property
    def limit(self) -> float | None:
        return self.max_deflection or self.max_temperature

    @property
    def solved_material(self) -> Material:
        """In MPa, tonne/mm^3 and mW/mm/K."""
        named = isinstance(self.material, str)
        material = named_material(self.material) if isinstance(self.material, str) else self.material
        if self.units == "none":
            return material
        young = material.young and material.young * (
            1e-6 if named else units_of(self.units, "elastic").intensity.size
        )
        return replace(material, young=young, density=material.density and material.density * 1e-12)

    def _check_material(self) -> None:
        material = self.solved_material
        if not material.need("conductivity" if self.physics == "thermal" else "young"):
            raise ValueError("the material has no stiffness or conductivity")
        if self.physics == "elastic":
            material.need("poisson")
        if any(load.gravity for load in self.loads) and not material.need("density"):
            raise ValueError("gravity needs a material with a density")
        if self.units == "none":
            return
        if material.young and not 1e-3 <= material.young <= 2e6:
            stress = units_of(self.units, "elastic").intensity.name
            raise ValueError(
                f"with units of {self.units} young is in {stress}, and no material has that value"
            )
        if material.density and not 1e-12 <= material.density <= 3e-8:
            raise ValueError("density is in kg/m^3 in every system of units, and no material has that value")

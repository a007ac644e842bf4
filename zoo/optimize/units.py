"""The units that a problem is stated in. It is solved in mm, N, MPa, tonne and mW."""

from functools import cache
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    size: float  # in the units that problems are solved in

    def label(self, quantity: str) -> str:
        return f"{quantity} ({self.name})" if self.name else quantity

    def words(self, value: float) -> str:
        return f"{value:.4g} {self.name}".strip()


class Units(NamedTuple):
    length: Unit
    mass: Unit
    motion: Unit  # displacement, or temperature
    load: Unit  # force, or heat
    intensity: Unit  # stress, or heat flux
    work: Unit  # compliance


SYSTEMS = {  # of length, force and stress
    "mm": (Unit("mm", 1.0), Unit("N", 1.0), "MPa"),
    "m": (Unit("m", 1e3), Unit("N", 1.0), "Pa"),
    "in": (Unit("in", 25.4), Unit("lbf", 4.4482216152605), "psi"),
}


@cache
def units_of(system: str, physics: str) -> Units:
    if system == "none":
        return Units(*[Unit("", 1.0)] * 6)
    length, load, intensity = SYSTEMS[system]
    motion = length
    if physics == "thermal":
        motion, load, intensity = Unit("K", 1.0), Unit("W", 1e3), f"W/{length.name}²"
    work = Unit(f"{load.name} {motion.name}", load.size * motion.size)
    return Units(length, Unit("kg", 1e-3), motion, load, Unit(intensity, load.size / length.size**2), work)

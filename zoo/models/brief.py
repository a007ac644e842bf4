"""What a layout must carry and obey, on the grid. It is saved with every model of a layout."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from topozoo.evaluators.materials import Material
from topozoo.evaluators.structures import Structure

FULL = 255  # of an element, in the grids of shares


class Reduced(NamedTuple):
    """The least that must be solved. Its loads and moduli are near one, so units cannot change a layout."""

    structure: Structure
    displacement: float  # what turns its results into the real ones
    compliance: float


@dataclass(frozen=True, eq=False)
class Brief:
    structure: Structure
    room: np.ndarray  # uint8: the share of each element that may be solid; `structure.space` is over half
    solid: np.ndarray  # uint8: the share that must be
    zones: np.ndarray  # uint8: 1 + the place of the element's limit in `volumes`; 0 if it counts in none
    volumes: tuple[float, ...]  # with a `limit`, the volume to start from
    limit: float | None = None  # on the deflection or temperature: the lightest layout within it is sought
    mirrors: tuple[int, ...] = ()  # array axes
    member: float = 0.0  # the least width, in elements
    units: str = "none"  # that results are reported in

    @cached_property
    def kept(self) -> np.ndarray:
        return self.solid > FULL // 2

    @cached_property
    def free(self) -> np.ndarray:
        return self.structure.space & ~self.kept

    @cached_property
    def sizes(self) -> np.ndarray:
        """The elements of each zone."""
        return self.count(np.ones(self.zones.shape, dtype=bool))

    @cached_property
    def reduced(self) -> Reduced:
        whole = self.structure
        weight = np.zeros_like(whole.gravity) if whole.weight is None else whole.weight * 2**whole.dim
        force, stiffness = float(max(abs(whole.loads).max(), abs(weight).max())), whole.depth
        stiffness *= whole.material.need("young" if whole.physics == "elastic" else "conductivity")
        loads, gravity = ((each / force).astype(np.float32).astype(float) for each in (whole.loads, weight))
        unit = Material(young=1.0, poisson=whole.material.poisson, conductivity=1.0, density=1.0)
        part = replace(whole, material=unit, loads=loads, gravity=gravity, spacing=1.0, thickness=1.0)
        for axis in self.mirrors:
            part = part.halved(axis) or part
        return Reduced(part, force / stiffness, force**2 / stiffness * whole.space.size / part.space.size)

    def count(self, mask: np.ndarray) -> np.ndarray:
        """Its elements in each zone."""
        return np.bincount(self.zones[mask], minlength=len(self.volumes) + 1)[1:]

    def mirrored(self, mask: np.ndarray) -> np.ndarray:
        for axis in self.mirrors:
            mask = mask | np.flip(mask, axis)
        return mask

    def unfold(self, sector: Any, scale: int = 1) -> Any:
        """An array or tensor on the whole grid, `scale` times finer, from one that covers the sector."""
        for axis in self.mirrors:
            steps = np.arange(self.zones.shape[axis] * scale)
            sector = sector[(slice(None),) * axis + (np.minimum(steps, steps[::-1]),)]
        return sector

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """As JSON and arrays. Supports and loads are few, so they are listed."""
        structure = self.structure
        arrays = {"room": self.room, "solid": self.solid, "zones": self.zones}
        for name, grid in (("supports", structure.supports), ("loads", structure.loads)):
            arrays[f"{name}_at"], arrays[name] = np.flatnonzero(grid), grid[grid != 0]
        plain = {"material": asdict(structure.material), "gravity": structure.gravity.tolist()}
        record = _scalars(self) | {"structure": _scalars(structure) | plain}
        return record | {"shapes": {name: list(array.shape) for name, array in arrays.items()}}, arrays

    @classmethod
    def unpack(cls, record: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Brief":
        outer, inner = _with_tuples(record), _with_tuples(record["structure"])
        gravity, nodes = np.array(inner["gravity"]), [size + 1 for size in arrays["room"].shape]
        supports, loads = np.zeros((*nodes, len(gravity)), dtype=np.uint8), np.zeros((*nodes, *gravity.shape))
        supports.flat[arrays["supports_at"]], loads.flat[arrays["loads_at"]] = (
            arrays["supports"],
            arrays["loads"],
        )
        inner |= {"material": Material(**inner["material"]), "gravity": gravity}
        outer["structure"] = Structure(
            space=arrays["room"] > FULL // 2, supports=supports, loads=loads, **inner
        )
        del outer["shapes"]
        return cls(room=arrays["room"], solid=arrays["solid"], zones=arrays["zones"], **outer)


def _scalars(instance: Any) -> dict[str, Any]:
    values = {field.name: getattr(instance, field.name) for field in fields(instance)}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if isinstance(value, tuple | str | float | int | None)
    }


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in record.items()}

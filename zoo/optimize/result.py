"""A finished optimisation. Its figures are those of the 0/1 design, solved whole, in the problem's units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topozoo.errors import ConvergenceError, InputError
from topozoo.evaluators.structures import Response
from topozoo.models.layout import Layout
from topozoo.optimize.evolution import Evolution
from topozoo.optimize.units import Units, units_of

SOUND = 1.15  # times the last grey design
BROKEN = 1.6  # times the best one, which is about as stiff as any layout can be


@dataclass(frozen=True, eq=False)
class Result:
    model: Layout
    evolution: Evolution
    seconds: float

    @property
    def cells(self) -> np.ndarray:
        return self.model.cells

    @property
    def density(self) -> np.ndarray:
        """The grey design of the last step."""
        return self.model.brief.unfold(self.model.latest.density.cpu().numpy())

    @property
    def units(self) -> Units:
        return units_of(self.model.brief.units, self.model.structure.physics)

    @cached_property
    def response(self) -> Response:
        """In mm, N and MPa."""
        try:
            return self.model.structure.analyse(self.cells, tolerance=1e-8)
        except ConvergenceError:
            raise InputError("the 0/1 design is a mechanism; raise the volume, resolution or steps") from None

    @property
    def compliance(self) -> float:
        """Summed over the load cases."""
        return float(self.response.compliance.sum() / self.units.work.size)

    @property
    def volume(self) -> float:
        return float(self.cells.sum() / self.model.brief.sizes.sum())

    @property
    def mass(self) -> float | None:
        structure = self.model.structure
        density = structure.material.density
        return density and float(self.cells.sum() * structure.element_volume * density / self.units.mass.size)

    @property
    def deflection(self) -> float:
        """The largest displacement, or temperature, of any point in any load case."""
        return float(self.response.deflection.max() / self.units.motion.size)

    @property
    def evaluations(self) -> int:
        return self.model.solves + 1

    @cached_property
    def has_neck(self) -> bool:
        """Whether it misses its minimum member size."""
        return bool(self.model.members and self.model.members.has_neck(self.cells))

    @property
    def is_sound(self) -> bool:
        """Whether no member broke on the way, and the cut to 0/1 cost little volume or stiffness."""
        model, evolution = self.model, self.evolution
        if self.has_neck:
            return False
        if model.brief.limit:
            return self.volume < SOUND * evolution.volumes[-1]
        grey = model.grey_response(1).compliance.sum() * model.brief.reduced.compliance / self.units.work.size
        return self.compliance < min(SOUND * grey, BROKEN * min(evolution.compliances))

    def cases(self) -> list[dict[str, Any]]:
        structure, response, units = self.model.structure, self.response, self.units
        motion, intensity = (
            ("temperature", "flux") if structure.physics == "thermal" else ("deflection", "stress")
        )
        peaks, reactions = response.intensity[self.cells].max(axis=0), response.reactions / units.load.size
        return [
            {
                "name": name,
                "compliance": response.compliance[case] / units.work.size,
                motion: response.deflection[case] / units.motion.size,
                intensity: peaks[case] / units.intensity.size,
                "reactions": dict(zip(structure.support_names, reactions[..., case].tolist())),
            }
            for case, name in enumerate(structure.cases)
        ]

    def summary(self) -> dict[str, Any]:
        brief = self.model.brief
        return {
            "method": self.model.kind,
            "units": brief.units,
            "compliance": self.compliance,
            "volume": self.volume,
            "zone_volumes": (brief.count(self.cells) / brief.sizes).tolist(),
            "mass": self.mass,
            "meets_min_member": not self.has_neck,
            "cases": self.cases(),
            "grey_compliance": self.evolution.compliances[-1],
            "grey_volume": self.evolution.volumes[-1],
            "steps": len(self.evolution.volumes),
        }

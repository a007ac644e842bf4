"""A search's winners, solved again before they are ranked."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from topozoo.geometry.difference import distinct
from topozoo.geometry.widths import min_width
from topozoo.models.prior import Prior
from topozoo.steering.archive import ranked
from topozoo.steering.design import Design
from topozoo.steering.pareto import hypervolume, layers
from topozoo.steering.physics import judge, measure
from topozoo.steering.quantities import Measured, quantities
from topozoo.steering.search import FINE_CHECKS, Search, in_threads
from topozoo.steering.task import Task


@dataclass
class Result:
    """Designs, best first and no two alike, and the prior that was steered to them."""

    task: Task
    prior: Prior
    designs: list[Design]
    refined: list[Measured]  # the first few designs, on a mesh twice as fine
    evaluations: int
    history: list[dict[str, Any]]

    @property
    def cells(self) -> np.ndarray:
        """Bool, (designs, 256, 256)."""
        return np.stack([design.cell for design in self.designs])

    @property
    def scores(self) -> np.ndarray:
        """(designs,), or (designs, objectives) where there are several."""
        scores = np.array([self.task.scores(design.measured) for design in self.designs])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @property
    def missed(self) -> list[str]:
        """The targets and constraints that the best design does not reach."""
        return self.task.missed(self.designs[0].measured)

    @property
    def reached(self) -> bool:
        return not self.missed

    @property
    def on_front(self) -> np.ndarray:
        """Whether each design is non-dominated."""
        return layers(np.array([design.losses for design in self.designs])) == 0

    def hypervolumes(self) -> list[float]:
        """Of each round's elite, from the worst of each objective in the first round."""
        signs = np.array([-1 if goal.higher_is_better else 1 for goal in self.task.objectives])
        reference = (signs * self.history[0]["proposed"]).max(0)
        return [hypervolume(signs * entry["elite"], reference) for entry in self.history]

    def summary(self) -> dict[str, Any]:
        designs = [
            self._describe(design.measured) | {"min_width": min_width(design.cell)} for design in self.designs
        ]
        for described, refined in zip(designs, self.refined):
            described["finer_mesh"] = self._describe(refined)
        front = (
            {"front": int(self.on_front.sum()), "hypervolume": self.hypervolumes()[-1]}
            if self.scores.ndim > 1
            else {}
        )
        return {
            "objectives": [goal.label for goal in self.task.objectives],
            "reached": self.reached,
            "missed": self.missed,
            "evaluations": self.evaluations,
            "rounds": len(self.history),
            **front,
            "designs": designs,
        }

    def _describe(self, measured: Measured) -> dict[str, Any]:
        tensors = {
            name: measured[name].tolist() for name in ("stiffness", "conductivity") if name in measured
        }
        reached = not self.task.missed(measured)
        return {"scores": self.task.scores(measured), "reached": reached, **quantities(measured), **tensors}


def conclude(search: Search) -> Result:
    """Drop clones, solve the rest again at 1e-6, and check the best on a finer mesh, within the budget."""
    task = search.task
    designs = [design for design in search.elite if not design.violation] or search.elite
    designs = [designs[i] for i in distinct([design.cell for design in designs])]

    def again(design: Design, refine: int = 1) -> Measured:
        return {**design.measured, **measure(task, design.cell, final=True, refine=refine)[0]}

    spare = search.reserve
    if spare:
        designs = designs[: spare - min(FINE_CHECKS, spare // 3)]
        measured = in_threads([partial(again, design) for design in designs])
        designs = [judge(task, design, each) or design for design, each in zip(designs, measured)]
    designs = ranked(designs)
    if len(task.objectives) == 1:  # a spectrum is searched by its miss in dB, but scored by its frequencies
        sign = -1 if task.objectives[0].higher_is_better else 1
        designs.sort(key=lambda design: (design.violation, sign * task.scores(design.measured)[0]))
    checks = FINE_CHECKS
    if task.band_gap:  # bands on the finer mesh take a minute, which only a close call is worth
        checks = int(task.is_close_call(designs[0].measured))
    refined = [again(design, refine=2) for design in designs[:checks][: max(spare - len(designs), 0)]]
    solves = len(designs) + len(refined) if spare else 0
    return Result(task, search.prior, designs, refined, search.evaluations + solves, search.history)

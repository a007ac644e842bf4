"""How the prior learns the elite between rounds."""

from dataclasses import dataclass

import lightning
import numpy as np
import torch

from topozoo.data.batches import Batches
from topozoo.geometry.fractal import boundary
from topozoo.models.precision import can_fuse
from topozoo.models.prior import Lesson
from topozoo.steering.archive import select
from topozoo.steering.design import Design
from topozoo.steering.search import Search

# The position maps can hold a layout directly, so they learn it fastest.
POSITION_RATE = 15
NEAR = 0.015  # relative error


@dataclass
class Teacher:
    """The paper's loop trains on every elite as in pretraining. Ours makes a few hundred steps count."""

    search: Search
    trainer: lightning.Trainer

    def lesson(self) -> Lesson:
        plan, schedule, trainer = self.search.plan, self.search.prior.schedule, self.trainer
        steps = (plan.budget // plan.batch + 1) * plan.steps_a_round * trainer.accumulate_grad_batches
        batches = Batches(self._fields, -(-plan.tune_batch // trainer.world_size), plan.seed, trainer, steps)
        return Lesson(
            batches, self._optimizer, schedule.training_sigma if self._as_paper else schedule.sampling_sigma
        )

    def adjust(self, optimizer: torch.optim.Optimizer) -> None:
        """Before each step: warm up, and decay as the budget runs out so that the last samples are sharp."""
        plan, step = self.search.plan, self.trainer.global_step
        if self._as_paper:
            if step % plan.steps_a_round == 0:
                optimizer.state.clear()
            return
        left = 1 - self.search.evaluations / plan.budget
        for group, scale in zip(optimizer.param_groups, (1, POSITION_RATE)):
            group["lr"] = plan.learning_rate * scale * min((step + 1) / 10, 1, 0.02 + left / 0.3)

    @property
    def _as_paper(self) -> bool:
        return self.search.plan.loop == "paper"

    def _optimizer(self) -> torch.optim.Optimizer:
        named = list(self.search.prior.named_parameters())
        groups = [
            {"params": [p for name, p in named if ("position" in name) == fast]} for fast in (False, True)
        ]
        betas = (0.9, 0.999 if self._as_paper else 0.99)
        return torch.optim.Adam(groups, self.search.plan.learning_rate, betas, fused=can_fuse(self.trainer))

    def _fields(self, rng: np.random.Generator, count: int) -> np.ndarray:
        examples = self._examples()
        return np.array([examples[i].field for i in rng.integers(len(examples), size=count)])

    def _examples(self) -> list[Design]:
        """A short run can only learn a few designs well, so it takes the best; a longer run takes more."""
        task, elite = self.search.task, self.search.elite
        if self._as_paper or len(task.objectives) > 1:
            return elite
        count, apart = (
            np.interp(self.search.plan.budget, (1000, 1600), ends) for ends in ((4, 10), (0.2, 0))
        )
        if task.objectives[0].wants != "zero":
            return elite[: int(count)]
        # Ranks among near-exact designs change every round, so take the simplest. A briefly taught prior
        # blends designs that look alike and loses their hinges, so take them well apart.
        near = [design for design in elite if design.losses[0] < NEAR and not design.violation]
        near.sort(key=lambda design: boundary(design.cell).sum() / (1 + design.spare))
        others = [] if near and apart else elite[len(near) :]
        return select(near + others, int(count), apart)

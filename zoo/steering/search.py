"""The search itself: propose, screen, evaluate and archive, one round at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from topozoo.data.user_cells import start_cells
from topozoo.errors import InputError
from topozoo.models.prior import Prior
from topozoo.steering.archive import diversity, ranked, select
from topozoo.steering.design import Candidate, Design
from topozoo.steering.journal import Journal, fingerprint
from topozoo.steering.outline import trace
from topozoo.steering.physics import judge, measure, sloped
from topozoo.steering.plan import Plan
from topozoo.steering.proposals import Job, Proposer
from topozoo.steering.task import CONSTANTS, Task

PATIENCE = 128  # proposals in a row that may fail the screen before a round gives up
FINE_CHECKS = 3  # winners that are also solved on a finer mesh


class Team:
    """The processes that share a search. This one works alone."""

    rank, size = 0, 1

    def gather(self, share: Any) -> list[Any]:
        return [share]


class Share(NamedTuple):
    """One process's part of a round."""

    designs: dict[int, Design | None]  # by slot
    cells: list[str]
    screened: int
    cost: int
    error: str


class Search:
    """Each round is fixed by the seed, its number and the elite, so a resumed search repeats exactly.

    On its own it leaves the prior as it is: call `advance` until it is `finished`, and read its `elite`.
    """

    def __init__(
        self, task: Task, plan: Plan, prior: Prior, team: Team | None = None, records: Path | None = None
    ) -> None:
        task.require_symmetry(prior.symmetry)
        self.task, self.plan, self.prior, self.team = task, plan, prior, team or Team()
        self.guided = plan.sensitivities and bool(sloped(task))
        if plan.moves and plan.moves.get("sensitivity") and not self.guided:
            raise InputError("the moves include sensitivity, and this run has no sensitivities")
        self.start = start_cells(plan.start, prior.symmetry)
        solvers = {name: solver for name, solver in task.solvers.items() if name in task.needs}
        self.journal = Journal(solvers, records and records / f"calls-{self.team.rank}.jsonl")
        self.price = max(len(solvers), 1)  # of one candidate
        if plan.budget < self.price + self.reserve:
            raise InputError(f"a budget of {plan.budget} cannot pay for one cell's {self.price} evaluators")
        self.elite: list[Design] = []
        self.seen: set[str] = set()
        self.history: list[dict[str, Any]] = []  # one entry a round

    @property
    def evaluations(self) -> int:
        return self.history[-1]["evaluations"] if self.history else 0

    @property
    def reserve(self) -> int:
        """Solves that are kept for checking the winners."""
        solves_physics = bool(self.task.needs & CONSTANTS.keys())
        return min(self.plan.elite + FINE_CHECKS, self.plan.budget // 4) * solves_physics

    @property
    def left(self) -> int:
        return self.plan.budget - self.reserve - self.evaluations

    @property
    def finished(self) -> bool:
        stalled = len(self.history) > 3 and self.history[-4]["evaluations"] == self.evaluations
        enough = self.plan.stop_when and self.plan.stop_when <= sum(
            not self.task.missed(design.measured) and not self.task.is_close_call(design.measured)
            for design in self.elite
        )
        return bool(self.left < self.price or stalled or enough)

    def advance(self, cells: Sequence[np.ndarray] = ()) -> None:
        """Run one round, on the given `cells` if there are any and otherwise on its own proposals."""
        number, affordable = len(self.history), self.left // self.price
        cells = (cells if number or len(cells) else self.start)[:affordable]
        size = len(cells) or min(self.plan.round_size(number), affordable)
        shares = self.team.gather(self._work(number, range(self.team.rank, size, self.team.size), cells))

        outcomes = {slot: design for share in shares for slot, design in share.designs.items()}
        designs = [design for _, design in sorted(outcomes.items()) if design]
        screened = sum(share.screened for share in shares)
        if not self.elite and not designs:
            self.journal.forget()
            raise InputError(self._why_nothing(shares, "start designs" if len(cells) else "samples"))
        self.seen.update(*(share.cells for share in shares))
        self._archive(designs, number)
        self.history.append(
            {
                "evaluations": self.evaluations + sum(share.cost for share in shares),
                "feasible": len(outcomes) / max(screened, 1),
                "diversity": diversity(self.elite),
                "elite": [self.task.scores(design.measured) for design in self.elite],
                "proposed": [self.task.scores(design.measured) for design in designs],
            }
        )

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain values only, so that it loads with `weights_only=True`."""
        elite = [design.state_dict() for design in self.elite]
        return {"elite": elite, "seen": sorted(self.seen), "history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.elite = [Design.from_state_dict(design) for design in state["elite"]]
        self.seen, self.history = set(state["seen"]), state["history"]

    def _work(self, number: int, slots: range, cells: Sequence[np.ndarray]) -> Share:
        candidates, screened = self._propose(number, slots, cells)
        chosen = [candidate.cell for candidate in candidates.values()]
        answers = self.journal.evaluate(chosen, number, len(range(self.team.rank, self.left, self.team.size)))
        designs = in_threads([partial(self._evaluate, *pair) for pair in zip(candidates.values(), answers)])
        cost = self.journal.started[number] if self.journal.workers else len(chosen)
        return Share(
            dict(zip(candidates, designs)),
            [*map(fingerprint, chosen)],
            screened,
            cost,
            self.journal.last_error,
        )

    def _propose(
        self, number: int, slots: range, cells: Sequence[np.ndarray]
    ) -> tuple[dict[int, Candidate], int]:
        """A new candidate for as many slots as possible, and how many were screened to find them."""
        proposer = Proposer(self.task, self.plan, self.prior, self.elite)
        rngs = {slot: np.random.default_rng([self.plan.seed, number, slot, 2]) for slot in slots}
        # The paper samples until its round is full. Ours settles for a short round when most fail.
        effort = len(slots) * (1 if len(cells) else 3 if self.plan.repair else 200)
        found: dict[int, Candidate] = {}
        screened, known = 0, set()
        while waiting := [slot for slot in slots if slot not in found]:
            if screened >= (effort if found or len(cells) else PATIENCE):
                break
            if len(cells):
                jobs: list[Job] = [partial(proposer.given, cells[slot]) for slot in waiting]
            else:
                jobs = proposer.jobs([rngs[slot] for slot in waiting])
            screened += len(jobs)
            for slot, candidate in zip(waiting, in_threads(jobs)):
                if candidate and (key := fingerprint(candidate.cell)) not in self.seen and key not in known:
                    found[slot] = candidate
                    known.add(key)
        return found, screened

    def _evaluate(self, candidate: Candidate, answers: dict[str, float] | None) -> Design | None:
        if answers is None:
            return None
        measured, densities = measure(self.task, candidate.cell)
        design = judge(
            self.task, candidate, {**measured, **{name: np.array(x) for name, x in answers.items()}}
        )
        if design and self.guided:
            design.outline = trace(design.cell, densities, self.prior.symmetry)
        return design

    def _archive(self, designs: list[Design], number: int) -> None:
        for design in reversed(ranked(designs)):
            if design.origin is not None:
                self.elite[design.origin].scout = replace(design)
                self.elite[design.origin].setbacks += 1
        by_lot = np.random.default_rng([self.plan.seed, number, 0, 3]) if self.plan.loop == "paper" else None
        self.elite = select(ranked(self.elite + designs, by_lot), self.plan.elite, self.plan.niche)
        newcomers = [design for design in self.elite if design.field is None]
        fields = in_threads([partial(self.prior.canvas.encode, design.cell) for design in newcomers])
        for design, field in zip(newcomers, fields):
            design.field = field

    def _why_nothing(self, shares: list[Share], what: str) -> str:
        if error := max(share.error for share in shares):
            return f"every call failed; the last error was from {error}"
        if any(share.designs for share in shares):
            return f"a formula has no value for any of the first {what}"
        return (
            f"none of {sum(share.screened for share in shares)} {what} is connected with a min_width of "
            f"{self.task.width:.3g} pixels at volume {self.task.volume}; allow thinner members or more volume"
        )


def in_threads(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(lambda job: job(), jobs))

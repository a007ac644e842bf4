"""What a task wants of a cell's measurements: objectives and constraints.

Each goal has `levels`, smooth numbers that a sensitivity step can act on, and says in `wants` whether
they should be zero, positive or ever higher.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal

import numpy as np

from topozoo.steering.quantities import SOURCE, Formula, Measured, quantities


class Goal(ABC):
    label: str
    wants: Literal["zero", "positive", "more"]
    higher_is_better = False  # of its score
    needs: set[str]  # the measurements that it reads

    @abstractmethod
    def levels(self, measured: Measured) -> np.ndarray: ...

    def slopes(self, measured: Measured, name: str) -> np.ndarray:
        """(level, entry of that measurement), by central differences."""
        value = measured[name]
        step = 1e-6 * abs(value).max()
        rises = [
            self.levels({**measured, name: value + nudge}) - self.levels({**measured, name: value - nudge})
            for nudge in step * np.eye(value.size).reshape(-1, *value.shape)
        ]
        return np.nan_to_num(rises).T / (2 * step)

    def loss(self, measured: Measured) -> float:
        """What designs are ranked by; lower is better."""
        levels = self.levels(measured)
        return float(
            {"zero": abs(levels), "positive": np.maximum(-levels, 0), "more": -levels}[self.wants].mean()
        )

    def score(self, measured: Measured) -> float:
        """What is reported."""
        return 100 * self.loss(measured)

    def is_met(self, measured: Measured, tolerance: float) -> bool:
        return self.wants == "more" or self.loss(measured) <= (tolerance / 100 if self.wants == "zero" else 0)


class MatchTensor(Goal):
    """GenTO's auxetic error: the mean miss over the target's largest entry."""

    label, wants = "error (%)", "zero"

    def __init__(self, target: np.ndarray) -> None:
        self.target, self.needs = target, {"stiffness"}

    def levels(self, measured: Measured) -> np.ndarray:
        return (measured["stiffness"] - self.target).ravel() / abs(self.target).max()


class MatchQuantities(Goal):
    """The mean miss, each over its own target; a target of zero counts its miss as it is."""

    label, wants = "error (%)", "zero"

    def __init__(self, target: Mapping[str, float]) -> None:
        self.target, self.needs = target, _sources(set(target))

    def levels(self, measured: Measured) -> np.ndarray:
        named = quantities(measured)
        return np.array([(named[name] - value) / (abs(value) or 1) for name, value in self.target.items()])


class Extremum(Goal):
    wants = "more"

    def __init__(self, formula: Formula, sign: int) -> None:
        self.formula, self.sign, self.label, self.needs = formula, sign, formula.text, _sources(formula.names)
        self.higher_is_better = sign > 0

    def levels(self, measured: Measured) -> np.ndarray:
        return np.array([self.sign * self.score(measured)])

    def score(self, measured: Measured) -> float:
        return self.formula(quantities(measured))


class Inequality(Goal):
    """The slack, relative to the bound where that is a number."""

    wants = "positive"

    def __init__(self, smaller: Formula, larger: Formula) -> None:
        self.smaller, self.larger = smaller, larger
        self.label, self.needs = f"{smaller.text} < {larger.text}", _sources(smaller.names | larger.names)

    def levels(self, measured: Measured) -> np.ndarray:
        named = quantities(measured)
        low, high = self.smaller(named), self.larger(named)
        bound = low if not self.smaller.names else high if not self.larger.names else max(abs(low), abs(high))
        return np.array([(high - low) / (abs(bound) or 1)])


class PassAndStop(Goal):
    """GenTO's eq. 111, with bands weighted by their widths. Designs are ranked by how far they miss."""

    label, wants, higher_is_better = "frequencies met (%)", "positive", True

    def __init__(self, passes: np.ndarray, threshold: float) -> None:
        self.sign, self.threshold, self.needs = np.where(passes, 1, -1), threshold, {"transmission"}

    def levels(self, measured: Measured) -> np.ndarray:
        """In decades of amplitude, less the 0.05 dB by which the exact response may differ."""
        return (self.sign * (measured["transmission"] - self.threshold) - 0.05) / 20

    def score(self, measured: Measured) -> float:
        return 100 * float(np.mean((measured["transmission"] >= self.threshold) == (self.sign > 0)))


class CoverRange(Goal):
    """How far the best gap between two bands reaches past both ends of a range, in widths of the range."""

    label, wants, higher_is_better = "band gap margin (%)", "more", True

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high, self.needs = low, high, {"band_edges"}

    def levels(self, measured: Measured) -> np.ndarray:
        bottoms, tops = measured["band_edges"]
        below, above = self.low - tops[:-1], bottoms[1:] - self.high
        margins = np.minimum(below, above) + np.minimum(np.maximum(below, above), 0)
        return np.array([margins.max() / (self.high - self.low)])

    def score(self, measured: Measured) -> float:
        return 100 * float(self.levels(measured)[0])

    def is_met(self, measured: Measured, tolerance: float) -> bool:
        return self.score(measured) >= 0

    def is_close(self, measured: Measured) -> bool:
        """Whether moving the gap's edges by 5% could change the verdict."""
        return abs(self.levels(measured)[0]) * (self.high - self.low) < 0.05 * self.high


def _sources(names: set[str]) -> set[str]:
    return {SOURCE.get(name, name) for name in names}

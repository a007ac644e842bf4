"""The paper's workflow: classify, generate, predict, and check positive definiteness."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from topozoo.data.lattices import BASES, INPUTS, as_inputs, positive_definite, scale
from topozoo.errors import InputError
from topozoo.evaluators import MATERIALS, Material
from topozoo.geometry.printing import CELL_MM
from topozoo.inverse.options import GENERATORS, Materials, named_materials
from topozoo.inverse.proposals import Proposals
from topozoo.inverse.targets import Target, misses, quantities
from topozoo.loading import from_pretrained


class LatticeNetworks:
    """The classifier, the generators and the predictor, each a name or folder for `from_pretrained`.

    Args:
        materials: Names, or a mapping from your own names to Materials in SI units. One that has no
            generator uses the first generator, with the target scaled to that generator's material.
        cell_size: The cell's edge in mm.
    """

    def __init__(
        self,
        materials: Materials = BASES,
        cell_size: float = CELL_MM,
        predictor: str = "lattice-predictor",
        classifier: str = "lattice-classifier",
        generators: Sequence[str] = GENERATORS,
    ) -> None:
        self.materials, self.cell_size = named_materials(materials), cell_size
        self.predictor, self.classifier = _load(predictor, "predictor"), _load(classifier, "classifier")
        self.generators = {
            MATERIALS[mdn.material]: mdn for mdn in (_load(name, "mdn") for name in generators)
        }

    def propose(self, targets: Target | Mapping[str, Any] | np.ndarray) -> Proposals:
        """For an array (target, 8) or a mapping from names to values, in GPa and W/m/K. NaN is free."""
        inputs = np.atleast_2d(targets.inputs() if isinstance(targets, Target) else as_inputs(targets))
        learnt = dict(zip((MATERIALS[name] for name in BASES), self.classifier.probabilities(inputs).T))
        low, high = (np.where(np.isnan(inputs), end, inputs)[:, None] for end in (-np.inf, np.inf))
        parts = []
        for name, material in self.materials.items():
            weights, designs, spreads = self._mixture(inputs, material)
            values = self.predict(designs, name)
            if isinstance(targets, Target):
                errors = targets.error(values)
            else:
                errors = misses(np.arange(len(INPUTS)), low, high, values).max(axis=-1)
            probabilities = np.zeros_like(weights) + learnt.get(material, np.array([np.nan]))[:, None]
            parts.append((probabilities, weights, designs, spreads, values[..., :8], errors, values[..., -2]))
        names = np.repeat(list(self.materials), [part[1].shape[1] for part in parts])
        arrays = [np.concatenate(each, axis=1) for each in zip(*parts)]
        return Proposals(names, *arrays, kept=positive_definite(arrays[4]))  # type: ignore[misc]

    def predict(self, designs: np.ndarray, name: str) -> np.ndarray:
        """All `QUANTITIES` of designs (..., 3) in one of the materials."""
        material, (unit, diameters) = self.materials[name], self.predictor.estimate(designs)
        return quantities(designs, unit * scale(material), diameters * self.cell_size, material)

    def hashes(self) -> list[str]:
        return [
            model.weights_hash() for model in (self.predictor, self.classifier, *self.generators.values())
        ]

    def _mixture(self, inputs: np.ndarray, material: Material) -> Any:
        learnt = material if material in self.generators else next(iter(self.generators))
        ratio = scale(learnt) / scale(material)
        return self.generators[learnt].mixture(
            inputs * np.r_[ratio, ratio[:3], 1, 1, 1]
        )  # 3 moduli, 3 ratios


def _load(source: str, kind: str) -> Any:
    model = from_pretrained(source)
    if model.kind != kind:
        raise InputError(f"{source} is a {model.kind} model, where a {kind} is needed")
    return model

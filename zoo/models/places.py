"""The elements that an optimiser may change."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from topozoo.models.brief import Brief


class Places(NamedTuple):
    """The free elements of the reduced structure, zone by zone."""

    whole: list[Tensor]  # their flat indices in the whole grid
    reduced: Tensor  # and in the reduced one
    kept: Tensor  # the reduced grid, with ones where it must be solid
    sizes: np.ndarray  # (zone,): all its elements in the reduced grid
    fixed: np.ndarray  # (zone,): those that must be solid

    @classmethod
    def of(cls, brief: Brief, device: torch.device) -> "Places":
        part = tuple(map(slice, brief.reduced.structure.space.shape))
        indices = np.arange(brief.zones.size).reshape(brief.zones.shape)[part]
        zones = [brief.zones[part] == zone + 1 for zone in range(len(brief.volumes))]
        free = [zone & brief.free[part] for zone in zones]
        return cls(
            [torch.tensor(indices[zone], device=device) for zone in free],
            torch.tensor(np.concatenate([np.flatnonzero(zone) for zone in free]), device=device),
            torch.tensor(brief.kept[part], dtype=torch.float32, device=device),
            np.array([zone.sum() for zone in zones]),
            np.array([(zone & brief.kept[part]).sum() for zone in zones]),
        )

    def on_grid(self, density: Tensor) -> Tensor:
        return self.kept.put(self.reduced, density)

"""A minimum member size, by the robust formulation.

The design is cut from a blurred density at one level, but its stiffness is that of a cut at a higher level.
A member much thinner than the blur then costs volume and carries nothing.
"""

from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from topozoo.models.brief import Brief
from topozoo.nn.densities import Smoothing

BLUR = 0.36  # its standard deviation, over the member's width


class Members:
    def __init__(self, brief: Brief, caution: int) -> None:
        self.brief, space, self.sigma = brief, brief.structure.space, BLUR * 1.3**caution * brief.member
        self.ball = _ball(brief.member, space.ndim)
        # The outside counts as void, except at supports and kept solid, which members must be able to reach.
        anchors = brief.mirrored(brief.structure.footing) | brief.kept
        self.anchored = self.thickened(anchors)
        cover = self._blur(space.astype(np.float32)).clip(1e-6)
        near = (2 * self._blur(self.anchored.astype(np.float32)) / cover).clip(max=1)
        self.weights = torch.from_numpy(1 + near * (cover - 1))

    def blurred(self, density: Tensor) -> Tensor:
        free, kept = (torch.from_numpy(mask).to(density) for mask in (self.brief.free, self.brief.kept))
        return Smoothing.apply(density * free + kept, self._blur) / self.weights.to(density)

    def thickened(self, cells: np.ndarray) -> np.ndarray:
        return ndimage.binary_dilation(cells, self.ball) & self.brief.structure.space

    def opened(self, level: np.ndarray) -> np.ndarray:
        """The nearest field below `level` whose solid is, at every cut, a union of balls."""
        brief, low, high = self.brief, level.min() - 1, level.max() + 1
        padding = len(self.ball) // 2
        inside = np.pad(brief.structure.space, padding)
        beyond = np.where(ndimage.binary_dilation(np.pad(self.anchored, padding), self.ball), high, low)
        padded = np.where(inside, np.pad(np.where(brief.kept, high, level), padding), beyond)
        centres = np.where(inside, ndimage.minimum_filter(padded, footprint=self.ball), low)
        opened = ndimage.maximum_filter(centres, footprint=self.ball)
        return opened[tuple(slice(padding, padding + size) for size in level.shape)].clip(
            level.min(), level.max()
        )

    def has_neck(self, cells: np.ndarray) -> bool:
        """Whether the design would part if all but one element of the least width were peeled off."""
        from skimage.measure import euler_number, label

        peeled = ndimage.binary_erosion(cells, _ball(self.brief.member - 2, cells.ndim))
        peeled |= cells & self._exempt
        return label(peeled).max() > label(cells).max() or euler_number(peeled) != euler_number(cells)

    @cached_property
    def _exempt(self) -> np.ndarray:
        """Where a neck is no fault: at the anchors, and where the space itself is too thin."""
        space = self.brief.structure.space
        return self.anchored | self.thickened(space & ~ndimage.binary_opening(space, self.ball))

    def _blur(self, grid: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(grid, self.sigma, mode="constant", truncate=3)


def _ball(diameter: float, dim: int) -> np.ndarray:
    reach = max(int(diameter / 2), 0)
    return np.linalg.norm(np.indices([2 * reach + 1] * dim) - reach, axis=0) <= max(diameter / 2, 0)

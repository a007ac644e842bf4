"""A design's smooth surface, from the field that it was cut from."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from topozoo.models.brief import FULL, Brief


def refined(grid: Tensor, scale: int) -> Tensor:
    """Linear interpolation between the centres of the elements."""
    mode = "bilinear" if grid.ndim == 2 else "trilinear"
    return torch.nn.functional.interpolate(grid[None, None], scale_factor=scale, mode=mode)[0, 0]


def smooth_density(
    brief: Brief, cells: np.ndarray, cuts: np.ndarray, level: np.ndarray, fine: np.ndarray
) -> np.ndarray:
    """`level` is the field at the centres of the elements, and `fine` on the finer grid."""
    scale = len(fine) // len(level)

    def refine(grid: np.ndarray) -> np.ndarray:
        return refined(torch.tensor(grid, dtype=torch.float32), scale).numpy()

    cuts = np.r_[cuts[0], cuts].clip(level.min() - 1, level.max())[brief.zones]
    height = fine - refine(cuts)
    axes = np.flatnonzero(np.array(height.shape) > 1).tolist()
    slope = np.sqrt(sum(np.gradient(height, 1 / scale, axis=axis) ** 2 for axis in axes))
    inside = (0.5 + height / (slope + 1e-12)).clip(0, 1)  # it rises over one element, as the refined grids do
    # Repairs are not in the field, and it may pinch off a member of one element: there the 0/1 design rules.
    thin = cells & ~ndimage.binary_opening(cells, np.ones((2,) * level.ndim))
    repaired = cells != (brief.kept | brief.free & (level > cuts))
    voxels = refine(cells)
    inside += (voxels - inside) * (2 * refine(thin & brief.free | repaired)).clip(max=1)
    inside = inside.clip(2 * voxels - 1.499, 2 * voxels + 0.499)  # no surface strays past an element's centre
    # Thin members are slimmer between the centres of the elements than at them.
    if scale > 1 and not cells.all():
        inside += np.clip(0.5 - np.quantile(inside, 1 - cells.mean()), -0.2, 0.2) * 4 * inside * (1 - inside)
    inside = np.maximum(np.minimum(inside, refine(brief.room / FULL)), refine(brief.solid / FULL))
    return (0.5 + (inside - 0.5) * max(scale / 2, 1)).clip(0, 1)

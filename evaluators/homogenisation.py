"""Effective conductivity and stiffness of periodic cells."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.batch import Array, Batch, check_size
from topozoo.evaluators.fem.element import VOIGT, Physics
from topozoo.evaluators.fem.solver import check_tolerance
from topozoo.evaluators.materials import Materials, Phases, Plane
from topozoo.evaluators.periodic import Solution, solve_cell

Backend = Literal["auto", "numba", "torch"]

TRACE = 1e-12  # the density that stands in for void when a gradient is wanted there


class Options(TypedDict, total=False):
    dim: int
    tolerance: float
    refine: int
    backend: Backend


def conductivity(cells: Array, materials: Materials, **options: Unpack[Options]) -> Array:
    """The effective conductivity of each cell: (..., 2, 2), or (..., 3, 3) with `dim=3`.

    The arguments are those of `homogenise`.
    """
    return homogenise(cells, materials, "thermal", fields=False, **options).tensor


def stiffness(
    cells: Array, materials: Materials, *, plane: Plane = "stress", **options: Unpack[Options]
) -> Array:
    """The effective stiffness of each cell, in Voigt order with engineering shear.

    That is (..., 3, 3) for xx, yy, xy, or with `dim=3` (..., 6, 6) for xx, yy, zz, yz, xz, xy.
    The arguments are those of `homogenise`.
    """
    return homogenise(cells, materials, "elastic", plane=plane, fields=False, **options).tensor


class Homogenised:
    """The `tensor` (..., n, n) of each cell, and local fields (..., n, n, *cell) worked out on first use.

    A field's first index is the load case: a unit mean gradient or strain. It is zero in the void.
    """

    def __init__(self, batch: Batch, tensor: Array, solutions: list[Callable[[], Solution]]) -> None:
        self._batch, self.tensor, self._solutions = batch, tensor, solutions

    @cached_property
    def energy(self) -> Array:
        """Each pixel's share of each entry: it sums to the tensor, and is d tensor / d log(its modulus)."""
        return self._field(Solution.energy)

    @cached_property
    def strain(self) -> Array:
        """The Voigt strain, or the temperature gradient, averaged over each pixel."""
        return self._field(Solution.strain)

    @cached_property
    def stress(self) -> Array:
        """The Voigt stress, or conductivity times gradient (minus the heat flux). Its mean is the tensor."""
        return self._field(Solution.stress)

    def _field(self, kind: Callable[[Solution], np.ndarray]) -> Array:
        if len(self._solutions) < len(self._batch.cells):
            raise InputError("local fields were not kept: call homogenise with fields=True")
        fields = [kind(solution()) for solution in self._solutions]
        return self._batch.wrap(
            fields[0] if len(fields) == 1 else fields, (*self.tensor.shape[-2:], *self._batch.shape)
        )


def homogenise(
    cells: Array,
    materials: Materials,
    physics: Physics,
    *,
    dim: int = 2,
    plane: Plane = "stress",
    tolerance: float = 1e-4,
    refine: int = 1,
    fields: bool = True,
    backend: Backend = "auto",
) -> Homogenised:
    """Solve periodic cells for their effective tensors and local fields, in the materials' units.

    Args:
        cells: an array or tensor (..., row, col) or (..., z, row, col). The tensors are
            differentiable if it holds densities and requires a gradient.
        materials: one Material, with densities from 0 (void) to 1 in the cells; or a mapping from
            each label in the cells to a Material, or to None for void.
        physics: "thermal" or "elastic".
        dim: how many of the last axes make one cell.
        plane: "stress" or "strain", for 2D elasticity.
        tolerance: the error allowed, relative to the largest entry. Fields get about its square root.
        refine: how many elements lie along the edge of each pixel.
        fields: whether to keep the solutions, which the local fields come from.
        backend: "auto" is PyTorch for tensors on CUDA, and Numba for the rest.
    """
    batch, phases = Batch(cells, dim), phases_of(materials, physics, plane if dim == 2 else "strain")
    check_tolerance(tolerance)
    if not isinstance(refine, int | np.integer) or refine < 1:
        raise InputError(f"refine must be a whole number from 1 up, not {refine!r}")
    check_size([size * int(refine) for size in batch.shape])
    phases.check(batch.cells)
    differentiable = batch.needs_gradient and phases.labels is None
    if differentiable:
        batch.cells, tolerance, fields = batch.cells.clip(min=TRACE), min(tolerance, 1e-7), True

    device = _device(batch, backend)

    def solve_one(cell: np.ndarray) -> tuple[np.ndarray, Callable[[], Solution] | None]:
        solution = solve_cell(cell, phases, physics, tolerance, refine, device)
        return solution.tensor, (lambda: solution) if fields else None

    if device is not None and dim == 2 and max(batch.shape) * refine <= 512:
        from topozoo.evaluators.stacked import solve_stack

        solved = solve_stack(batch.cells, phases, physics, refine, fields, device)
    else:
        solved = batch.map(solve_one, elements=int(np.prod(batch.shape)) * refine**dim)
    size = dim if physics == "thermal" else len(VOIGT[dim])
    tensors = batch.wrap([tensor for tensor, _ in solved], (size, size))
    result = Homogenised(batch, tensors, [solution for _, solution in solved if solution])
    if differentiable:
        from topozoo.evaluators.gradients import Attach

        result.tensor = Attach.apply(cells, Homogenised(batch, tensors, result._solutions), TRACE)
    return result


def phases_of(materials: Materials, physics: Physics, plane: Plane) -> Phases:
    if physics == "thermal":
        return Phases(materials, lambda material: [material.need("conductivity")])
    if physics == "elastic":
        return Phases(materials, lambda material: material.lame(plane))
    raise InputError(f"physics must be 'thermal' or 'elastic', not {physics!r}")


def _device(batch: Batch, backend: Backend) -> Any:
    """Where PyTorch is to run, or None for Numba."""
    if backend not in ("auto", "numba", "torch"):
        raise InputError(f"backend must be 'auto', 'numba' or 'torch', not {backend!r}")
    if batch.source is None:
        return "cpu" if backend == "torch" else None
    return batch.source.device if backend == "torch" or (backend == "auto" and batch.source.is_cuda) else None

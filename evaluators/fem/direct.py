"""The direct solver: a multifrontal factorisation K = L D L^T.

A held unknown, and one that nothing resists (a floating island, a hinge, the translation of a
periodic cell), gets 0 in D^-1. It then stays at zero and the rest of the solution is exact.
Fronts are dense, row-major and upper triangular, with rows padded to whole vectors.
"""

from typing import NamedTuple

import numpy as np

from topozoo.evaluators.fem.dissection import Dissection
from topozoo.evaluators.fem.lanes import add, aligned, at, inlined, kernel, load, store, zeros
from topozoo.evaluators.fem.substitution import WIDTH, substitute
from topozoo.evaluators.fem.system import System, combine

PANEL = 48  # pivots applied in one sweep over a front: they must stay in the cache
NEGLIGIBLE = 1e-14  # a pivot this far below its starting value is rounding error
ONES_THEN_ZEROS = np.repeat([1.0, 0.0], 4)


class Terms(NamedTuple):
    """The dense blocks that a matrix is the sum of: `moduli[k] @ basis`, or with no moduli `basis[k]`.

    A block's rows belong to the first nodes of `corners[k]` and its columns to the last.
    """

    corners: np.ndarray
    moduli: np.ndarray
    basis: np.ndarray
    scale: np.ndarray  # (node, component): the size of what each diagonal entry was summed from

    @classmethod
    def of(cls, system: System) -> "Terms":
        return cls(system.mesh.corners, system.moduli, system.basis, abs(system.diagonal))


class Factor:
    """A matrix factorised once, to solve for many loads. `held` has the shape (node, component)."""

    def __init__(self, terms: Terms, tree: Dissection, held: np.ndarray) -> None:
        self.tree = tree
        strides, self.offsets, slots = _layout(tree, held.shape[1])
        # One block, which the allocator keeps for the next solve; two would be paged in anew each time.
        memory = aligned((self.offsets[-1] + slots[-2],), allocate=np.empty)
        self.lower, work, self.inverse = (
            memory[: self.offsets[-1]],
            memory[self.offsets[-1] :],
            np.empty(held.size),
        )
        held = np.ascontiguousarray(held)
        targets = np.empty(2 * terms.basis.shape[1] + strides.max(), dtype=np.int32)
        _factorise(terms, tree, held, strides, self.offsets, slots, targets, work, self.lower, self.inverse)

    def solve(self, loads: np.ndarray) -> np.ndarray:
        """The field (node, component, load case) under `loads` of the same shape."""
        field = np.empty(loads.shape)
        self.solve_into(field, np.ascontiguousarray(loads, dtype=float), np.arange(loads.shape[-1]))
        return field

    def solve_into(self, field: np.ndarray, loads: np.ndarray, cases: np.ndarray) -> None:
        for first in range(0, len(cases), WIDTH):
            substitute(
                *self.tree[:5],
                self.offsets,
                self.lower,
                self.inverse,
                loads,
                cases[first : first + WIDTH],
                field,
            )


class Factors:
    """One factor for each way of holding the body: load case k is held by `held[..., groups[k]]`."""

    def __init__(self, terms: Terms, tree: Dissection, held: np.ndarray, groups: np.ndarray) -> None:
        self.factors = [Factor(terms, tree, held[..., group]) for group in range(held.shape[-1])]
        self.cases = [np.flatnonzero(groups == group) for group in range(held.shape[-1])]

    def solve(self, loads: np.ndarray) -> np.ndarray:
        field, loads = np.zeros(loads.shape), np.ascontiguousarray(loads, dtype=float)
        for factor, cases in zip(self.factors, self.cases):
            factor.solve_into(field, loads, cases)
        return field


@kernel
def _layout(tree: Dissection, components: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each front's row length and place in L, and where the work space has room for the fronts.

    A front is needed until its parent is assembled, so two are alive on each level.
    """
    boxes = len(tree.levels)
    strides, offsets = np.empty(boxes, dtype=np.int64), np.zeros(boxes + 1, dtype=np.int64)
    slots = np.zeros(2 * tree.levels[-1] + 3, dtype=np.int64)
    for box in range(boxes):
        strides[box] = ((tree.starts[box + 1] - tree.starts[box]) * components + 7) // 4 * 4
        strips = (tree.pivots[box] * components + 3) // 4
        offsets[box + 1] = offsets[box] + 4 * strips * (strides[box] - 2 * strips - 2)
        slot = 2 * tree.levels[box] + 1
        slots[slot] = slots[slot + 1] = max(slots[slot], strides[box] ** 2)
    for slot in range(1, len(slots)):
        slots[slot] += slots[slot - 1]
    return strides, offsets, slots


@kernel
def _factorise(
    terms: Terms,
    tree: Dissection,
    held: np.ndarray,
    strides: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    targets: np.ndarray,
    work: np.ndarray,
    lower: np.ndarray,
    inverse: np.ndarray,
) -> None:
    ranks, levels, pivots, fronts, starts, elements, firsts = tree
    corners, moduli, basis, scale = terms
    components, unknowns = held.shape[1], basis.shape[1]
    columns = corners.shape[1] * components - unknowns
    floors = np.empty(len(inverse))
    for node in range(len(ranks)):
        for component in range(components):
            floor = np.inf if held[node, component] else NEGLIGIBLE * scale[node, component]
            floors[ranks[node] * components + component] = floor
    places = np.empty(len(ranks), dtype=np.int32)  # of each rank in the present front
    sides = np.zeros(len(slots), dtype=np.int32)
    matrix, scratch = np.empty((unknowns, unknowns)), np.empty(4 * PANEL)
    previous, done = np.int64(-1), np.int64(0)
    for box in range(len(levels)):
        level, stride, size = levels[box], strides[box], (starts[box + 1] - starts[box]) * components
        front = slots[2 * level + sides[level]]
        sides[level] ^= 1
        for k in range(starts[box], starts[box + 1]):
            places[fronts[k]] = (k - starts[box]) * components
        for row in range((size + 3) // 4 * 4):
            for col in range(row // 4 * 4, stride, 4):
                store(work, front + row * stride + col, zeros(work, 4))

        for k in range(firsts[box], firsts[box + 1]):
            element = np.int64(elements[k])
            if len(moduli):
                combine(moduli, basis, element, previous, matrix)
                previous = element
            else:
                for a in range(matrix.size):
                    store(matrix, a, load(basis, element * matrix.size + a, 1))
            for corner in range(corners.shape[1]):
                place = at(places, at(ranks, at(corners, element * corners.shape[1] + corner)))
                for component in range(components):
                    targets[corner * components + component] = place + component
            for a in range(unknowns):  # what lands under the diagonal is never read
                row = front + at(targets, a) * stride
                for b in range(unknowns):
                    add(work, row + at(targets, columns + b), load(matrix, a * unknowns + b, 1))

        for side in range(2 if level else 0):
            child = box - 1 if side else box - (1 << level)
            first, count = pivots[child] * components, (starts[child + 1] - starts[child]) * components
            for k in range(pivots[child], starts[child + 1] - starts[child]):
                for component in range(components):
                    targets[k * components + component] = places[fronts[starts[child] + k]] + component
            _extend(work, slots[2 * level - 2 + side], strides[child], first, count, targets, front, stride)

        count = pivots[box] * components
        _eliminate(work, front, size, stride, count, done, floors, inverse, scratch)
        _keep(work, front, stride, count, inverse, done, lower, offsets[box])
        done += count


@inlined
def _keep(
    work: np.ndarray,
    front: int,
    stride: int,
    pivots: int,
    inverse: np.ndarray,
    done: int,
    lower: np.ndarray,
    out: int,
) -> None:
    """Copy a front's pivot rows into L, as the strips of four columns that `substitute` reads."""
    for top in range(0, pivots, 4):
        length = stride - 4 - top
        for k in range(top, top + 4):
            scale, source = at(inverse, done + k) if k < pivots else 0.0, front + k * stride + top
            for j in range(length):
                store(lower, out + 4 * j + k - top, load(work, source + j, 1) * scale)
        out += 4 * length


@inlined
def _extend(
    work: np.ndarray,
    child: int,
    step: int,
    first: int,
    last: int,
    targets: np.ndarray,
    front: int,
    stride: int,
) -> None:
    """Add rows and columns `first` to `last` of a child's front to their `targets` in its parent's."""
    for top in range(first, last, 16):
        col = top
        while col < last:
            run = 1  # columns that stay neighbours move as one vector
            while run < 4 and col + run < last and at(targets, col + run) == at(targets, col) + run:
                run += 1
            keep, target = load(ONES_THEN_ZEROS, 4 - run, 4), front + at(targets, col)
            for row in range(top, min(top + 16, col + run)):
                add(work, target + at(targets, row) * stride, load(work, child + row * step + col, 4) * keep)
            col += run


@inlined
def _eliminate(
    work: np.ndarray,
    front: int,
    size: int,
    stride: int,
    pivots: int,
    done: int,
    floors: np.ndarray,
    inverse: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Eliminate a front's first rows. Four rows by eight columns at a time stay in registers."""
    for first in range(0, pivots, PANEL):
        last = min(first + PANEL, pivots)
        panel = front + first * stride
        for i in range(first, size, 4):
            depth = min(i, last) - first
            for k in range(depth):
                store(scratch, 4 * k, load(work, panel + k * stride + i, 4) * at(inverse, done + first + k))
            for j in range(i, size, 8):
                r0 = front + i * stride + j
                r1, r2, r3 = r0 + stride, r0 + 2 * stride, r0 + 3 * stride
                a0, a1, a2, a3 = load(work, r0, 8), load(work, r1, 8), load(work, r2, 8), load(work, r3, 8)
                for k in range(depth):
                    above = load(work, panel + k * stride + j, 8)
                    a0 -= above * at(scratch, 4 * k)
                    a1 -= above * at(scratch, 4 * k + 1)
                    a2 -= above * at(scratch, 4 * k + 2)
                    a3 -= above * at(scratch, 4 * k + 3)
                store(work, r0, a0)
                store(work, r1, a1)
                store(work, r2, a2)
                store(work, r3, a3)
            for k in range(i, min(i + 4, last)):  # pivots among these four rows
                row = front + k * stride
                pivot = at(work, row + k)
                scale = 1 / pivot if abs(pivot) > at(floors, done + k) else 0.0
                inverse[done + k] = scale
                for below in range(k + 1, i + 4):
                    ratio, target = at(work, row + below) * scale, front + below * stride
                    for j in range(i, size, 4):
                        store(work, target + j, load(work, target + j, 4) - load(work, row + j, 4) * ratio)

"""Solving with a factor L D L^T, four load cases at a time.

Each front's part of L is a series of strips, four columns wide, from the diagonal down. Both passes
therefore read L as one stream, which is what their speed depends on.
"""

import numpy as np

from topozoo.evaluators.fem.lanes import at, inlined, kernel, load, store, zeros

WIDTH = 4


@kernel
def substitute(
    ranks: np.ndarray,
    levels: np.ndarray,
    pivots: np.ndarray,
    fronts: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    lower: np.ndarray,
    inverse: np.ndarray,
    loads: np.ndarray,
    cases: np.ndarray,
    field: np.ndarray,
) -> None:
    """Solve for up to four load `cases`: up the `Dissection` with L, then down it with its transpose."""
    nodes, components, lanes = loads.shape
    per_node = components * WIDTH
    x, local = np.zeros((nodes, per_node)), np.empty((nodes * components + 4, WIDTH))
    _reorder(loads, x, ranks, components, lanes, cases, np.bool_(True))  # a literal would compile it twice
    for step in range(2 * len(levels)):
        upward = step < len(levels)
        box = step if upward else 2 * len(levels) - 1 - step
        if step == len(levels):
            for k in range(len(inverse)):
                store(x, k * WIDTH, load(x, k * WIDTH, WIDTH) * at(inverse, k))
        if not pivots[box]:
            continue
        start, members, count = starts[box], starts[box + 1] - starts[box], pivots[box] * components
        size = (members * components + 3) // 4 * 4
        store(local, (size - 4) * WIDTH, zeros(local, 16))  # the padding
        for lane in range(0, per_node, WIDTH):
            for k in range(members):
                store(local, k * per_node + lane, load(x, at(fronts, start + k) * per_node + lane, WIDTH))
        if upward:
            _forward(lower, offsets[box], count, size, local)
        else:
            _backward(lower, offsets[box + 1], count, size, local)
        for lane in range(0, per_node, WIDTH):
            for k in range(members if upward else pivots[box]):
                store(x, at(fronts, start + k) * per_node + lane, load(local, k * per_node + lane, WIDTH))
    _reorder(field, x, ranks, components, lanes, cases, np.bool_(False))


@inlined
def _reorder(
    field: np.ndarray,
    x: np.ndarray,
    ranks: np.ndarray,
    components: int,
    lanes: int,
    cases: np.ndarray,
    inward: np.bool_,
) -> None:
    """Copy some load cases of a field to or from `x`, which is in the order of elimination."""
    for node in range(len(ranks)):
        for component in range(components):
            here, there = (
                (node * components + component) * lanes,
                (at(ranks, node) * components + component) * WIDTH,
            )
            for lane in range(len(cases)):
                if inward:
                    store(x, there + lane, load(field, here + at(cases, lane), 1))
                else:
                    store(field, here + at(cases, lane), load(x, there + lane, 1))


@inlined
def _forward(lower: np.ndarray, strip: int, pivots: int, size: int, x: np.ndarray) -> None:
    for top in range(0, pivots, 4):
        y0, y1 = load(x, top * WIDTH, WIDTH), load(x, (top + 1) * WIDTH, WIDTH)
        y2, y3 = load(x, (top + 2) * WIDTH, WIDTH), load(x, (top + 3) * WIDTH, WIDTH)
        y1 -= y0 * at(lower, strip + 4)
        y2 -= y0 * at(lower, strip + 8) + y1 * at(lower, strip + 9)
        y3 -= y0 * at(lower, strip + 12) + y1 * at(lower, strip + 13) + y2 * at(lower, strip + 14)
        store(x, (top + 1) * WIDTH, y1)
        store(x, (top + 2) * WIDTH, y2)
        store(x, (top + 3) * WIDTH, y3)
        for j in range(top + 4, size):
            k = strip + 4 * (j - top)
            rest = load(x, j * WIDTH, WIDTH) - y0 * at(lower, k) - y1 * at(lower, k + 1)
            store(x, j * WIDTH, rest - y2 * at(lower, k + 2) - y3 * at(lower, k + 3))
        strip += 4 * (size - top)


@inlined
def _backward(lower: np.ndarray, strip: int, pivots: int, size: int, x: np.ndarray) -> None:
    for top in range((pivots - 1) // 4 * 4, -1, -4):
        strip -= 4 * (size - top)
        x0, x1 = load(x, top * WIDTH, WIDTH), load(x, (top + 1) * WIDTH, WIDTH)
        x2, x3 = load(x, (top + 2) * WIDTH, WIDTH), load(x, (top + 3) * WIDTH, WIDTH)
        for j in range(size - 1, top + 3, -1):
            known, k = load(x, j * WIDTH, WIDTH), strip + 4 * (j - top)
            x0 -= known * at(lower, k)
            x1 -= known * at(lower, k + 1)
            x2 -= known * at(lower, k + 2)
            x3 -= known * at(lower, k + 3)
        x2 -= x3 * at(lower, strip + 14)
        x1 -= x3 * at(lower, strip + 13) + x2 * at(lower, strip + 9)
        x0 -= x3 * at(lower, strip + 12) + x2 * at(lower, strip + 8) + x1 * at(lower, strip + 4)
        store(x, top * WIDTH, x0)
        store(x, (top + 1) * WIDTH, x1)
        store(x, (top + 2) * WIDTH, x2)
        store(x, (top + 3) * WIDTH, x3)

"""The names that a task can use, and formulas in them."""

import ast
import math
from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np
from simpleeval import InvalidExpression, SimpleEval

from topozoo.evaluators import engineering_constants
from topozoo.runs.recipes import choices

# What is measured on a cell, by name: tensors, spectra and plain numbers.
Measured = Mapping[str, np.ndarray]

ENTRIES = {"C11": (0, 0), "C22": (1, 1), "C33": (2, 2), "C12": (0, 1), "C13": (0, 2), "C23": (1, 2)}
ELASTIC = [*ENTRIES, "Ex", "Ey", "Gxy", "nu_xy", "nu_yx", "bulk"]
THERMAL = ["kx", "ky", "kxy"]
GEOMETRIC = ["volume", "min_width", "fractal_dimension"]
SOURCE = dict.fromkeys(ELASTIC, "stiffness") | dict.fromkeys(THERMAL, "conductivity")
FUNCTIONS = {"abs": abs, "min": min, "max": max, "sqrt": math.sqrt, "log": math.log}


def quantities(measured: Measured) -> dict[str, float]:
    """Every named number that follows from what was measured."""
    named = {name: float(value) for name, value in measured.items() if value.ndim == 0}
    if (c := measured.get("stiffness")) is not None:
        named |= {name: float(c[entry]) for name, entry in ENTRIES.items()}
        named |= {name: float(value) for name, value in engineering_constants(c).items()}
    if (k := measured.get("conductivity")) is not None:
        named |= zip(THERMAL, map(float, (k[0, 0], k[1, 1], k[0, 1])))
    return named


class Formula:
    """Arithmetic on named quantities, such as `(kx + ky) / 2`. It is never run as Python."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text, self.tree = text, _parse(text)
        self.names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)} - set(FUNCTIONS)
        for name in sorted(self.names - set(known)):
            raise ValueError(f"unknown quantity {name!r} in {text!r}; {choices(name, list(known))}")
        try:
            self(dict.fromkeys(known, 1.0))
        except (InvalidExpression, TypeError) as error:
            raise ValueError(f"{text!r} is not arithmetic: {error}") from None

    def __call__(self, named: Mapping[str, float]) -> float:
        try:
            return float(SimpleEval(functions=FUNCTIONS, names=named).eval(self.text, self.tree))
        except (ArithmeticError, ValueError):
            return math.nan


def inequalities(text: str, known: Collection[str]) -> list[tuple[Formula, Formula]]:
    """The (smaller, larger) sides of a comparison such as `nu_xy < -0.5` or `0.1 < kx < 0.2`."""
    tree = _parse(text)
    if not isinstance(tree, ast.Compare) or not all(
        isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in tree.ops
    ):
        raise ValueError(f"the constraint {text!r} must compare with < or >; for an equality, use a target")
    sides = [Formula(ast.unparse(side), known) for side in (tree.left, *tree.comparators)]
    return [
        (a, b) if isinstance(op, ast.Lt | ast.LtE) else (b, a)
        for op, (a, b) in zip(tree.ops, pairwise(sides))
    ]


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip().replace("^", "**"), mode="eval").body
    except SyntaxError:
        raise ValueError(f"cannot read {text!r} as a formula; write it as in Python, with no units") from None

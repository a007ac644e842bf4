"""The three symmetry classes of a square cell.

"4fold" has two mirrors (not a quarter turn), and "8fold" adds the diagonals.
"""

from functools import cache
from typing import Any, Literal

import numpy as np

Symmetry = Literal["periodic", "4fold", "8fold"]
ORDER: dict[Symmetry, int] = {"periodic": 1, "4fold": 4, "8fold": 8}


def symmetrise(field: Any, symmetry: Symmetry) -> Any:
    """The mean of an array or tensor over its mirror images, symmetric to the last bit."""
    if symmetry != "periodic":
        for axis in (-1, -2):
            field = (
                field + (np.flip(field, axis) if isinstance(field, np.ndarray) else field.flip(axis))
            ) / 2
    return (field + field.mT) / 2 if symmetry == "8fold" else field


def fold(
    pixels: np.ndarray, vectors: np.ndarray, size: int, symmetry: Symmetry
) -> tuple[np.ndarray, np.ndarray]:
    """The images in the fundamental domain of (row, col) pixels, and of a vector at each."""
    pixels = pixels % size
    if symmetry != "periodic":
        beyond = 2 * pixels >= size
        pixels, vectors = np.where(beyond, size - 1 - pixels, pixels), np.where(beyond, -vectors, vectors)
    if symmetry == "8fold":
        below = pixels[:, :1] > pixels[:, 1:]
        pixels, vectors = np.where(below, pixels[:, ::-1], pixels), np.where(below, vectors[:, ::-1], vectors)
    return pixels, vectors


@cache
def _representatives(size: int, symmetry: Symmetry) -> np.ndarray:
    pixels = np.indices((size, size)).reshape(2, -1).T
    return (fold(pixels, pixels, size, symmetry)[0] @ [size, 1]).reshape(size, size)


def unfold(field: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    """Copy the fundamental domain over the rest of the cell."""
    return field if symmetry == "periodic" else field.take(_representatives(len(field), symmetry))

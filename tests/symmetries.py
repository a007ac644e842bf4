"""The symmetry classes by their definitions, with none of the product's code."""

import numpy as np


def has_symmetry(cell, symmetry):
    mirrors = [cell[::-1], cell[:, ::-1]]
    images = {"periodic": [], "4fold": mirrors, "8fold": [*mirrors, cell.T]}[symmetry]
    return all(np.array_equal(cell, image) for image in images)

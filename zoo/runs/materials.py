"""A material as a recipe names it. It stands apart from `recipes`, which must import quickly."""

from topozoo.evaluators.materials import MATERIALS, Material
from topozoo.runs.recipes import choices


def named_material(name: str) -> Material:
    if name.lower() not in MATERIALS:
        raise ValueError(f"unknown material {name!r}; {choices(name, list(MATERIALS))}")
    return MATERIALS[name.lower()]

"""A cell's values, what its source knows, and the user's options, made into a design."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from topozoo.errors import InputError
from topozoo.evaluators.batch import check_size
from topozoo.evaluators.fem.element import Physics
from topozoo.evaluators.materials import MATERIALS, Material, Phases, Plane
from topozoo.export.design import SOFTEST, Design, in_millimetres
from topozoo.export.options import CONSTANTS, Options
from topozoo.geometry.printing import CELL_MM


@dataclass(frozen=True)
class Known:
    """What a source says about its cells. Materials are in SI units."""

    name: str = ""
    size: float | None = None
    material: Material | None = None
    fill: Material | None = None
    plane: Plane = "stress"
    physics: Physics | None = None


def as_design(cell: np.ndarray, known: Known, options: Options) -> Design:
    notes, densities = [], None
    if options.resolution and options.resolution != max(cell.shape):
        if options.label:
            raise InputError("--resolution cannot apply to labels")
        cell = _resampled(cell, options.resolution)
    if options.label:
        phases, materials = _labelled(cell, options, known.name)
        solid = phases > 0
    else:
        solid = cell >= 0.5
        if ((cell != 0) & (cell != 1)).any():
            densities = cell
            notes.append(f"its grey values, of mean {cell.mean():.3f}, are solid from 0.5; see --threshold")
        fill = _material(options.fill) or known.fill
        materials = [chosen_material(options, known.material), *([fill] if fill else [])]
        phases = np.where(solid, 1, 2 if fill else 0).astype(np.uint8)
    if not solid.any():
        raise InputError(
            f"{known.name}: it has no solid; in a picture dark is solid, and --invert swaps that"
        )
    if options.young and options.young < SOFTEST:
        notes.append(f"--young is in Pa, but {options.young:g} is so small that it is taken as MPa")
    if not (options.size or known.size):
        notes.append(f"the cell is taken to be {CELL_MM:g} mm wide; give --size")
    only_heat = materials[0].young is None and materials[0].conductivity is not None
    return Design(
        known.name,
        phases,
        solid,
        in_millimetres(materials),
        (options.size or known.size or CELL_MM) / cell.shape[-1],
        options.plane or known.plane,
        options.physics or known.physics or ("thermal" if only_heat else "elastic"),
        densities,
        notes=notes,
    )


def chosen_material(options: Options, default: Material | None) -> Material:
    return replace(_material(options.material) or default or Material(), **options.pick(CONSTANTS))


def _material(material: str | Material | None) -> Material | None:
    if not isinstance(material, str):
        return material
    if material.lower() not in MATERIALS:
        raise InputError(f"unknown material {material!r}; choose from {', '.join(MATERIALS)}")
    return MATERIALS[material.lower()]


def _labelled(cell: np.ndarray, options: Options, name: str) -> tuple[np.ndarray, list[Material]]:
    mapping = options.label or {}
    try:
        Phases(mapping, lambda material: [1.0]).check(cell)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    present = {label: material for label, material in mapping.items() if material and (cell == label).any()}
    phases = np.zeros(cell.shape, np.uint16)
    for number, label in enumerate(present, 1):
        phases[cell == label] = number
    return phases, list(present.values())


def _resampled(cell: np.ndarray, resolution: int) -> np.ndarray:
    """With `resolution` voxels along the longest edge, and nearly the same solid fraction."""
    shape = np.array(cell.shape) * resolution / max(cell.shape)
    if (shape % 1).any():
        raise InputError(
            f"--resolution {resolution} does not keep the proportions of {cell.shape[::-1]} voxels"
        )
    check_size(shape.astype(int).tolist())
    zoom = resolution / max(cell.shape)
    blurred = ndimage.gaussian_filter(cell.astype(float), 0.5 / min(zoom, 1), mode="wrap")
    values = ndimage.zoom(blurred, zoom, order=1, mode="grid-wrap", grid_mode=True).round(9)
    return values >= np.quantile(values, 1 - cell.mean()).clip(0.25, 0.75)

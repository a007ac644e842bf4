"""Measuring what a task needs with the built-in evaluators."""

from functools import partial
from itertools import product

import numpy as np

from topozoo import evaluators as ev
from topozoo.evaluators.fem.bloch import BlochModel
from topozoo.evaluators.fem.element import Physics
from topozoo.evaluators.vibration_slopes import Spectrum
from topozoo.evaluators.waves import Medium
from topozoo.geometry.fractal import fractal_dimension
from topozoo.geometry.sdf import resample
from topozoo.geometry.widths import min_width
from topozoo.steering.design import Candidate, Design
from topozoo.steering.outline import Densities
from topozoo.steering.quantities import Measured
from topozoo.steering.task import Task

# Each tensor's physics, and the modulus that says which phase is the stronger.
TENSORS: dict[str, tuple[Physics, str]] = {
    "stiffness": ("elastic", "young"),
    "conductivity": ("thermal", "conductivity"),
}
BANDS = 12


def sloped(task: Task) -> set[str]:
    """The task's measurements that have sensitivities; the volume counts only beside some physics."""
    physics = task.needs & {*TENSORS, *([] if task.filler else ["transmission"])}
    return physics and physics | {"volume"}


def measure(task: Task, cell: np.ndarray, final: bool = False, refine: int = 1) -> tuple[Measured, Densities]:
    """The task's built-in measurements, on a mesh `refine` times as fine as the pixels.

    A `final` one is solved to 1e-6, and its bands over the whole zone.
    """
    measured: dict[str, np.ndarray] = {"volume": np.array(cell.mean())}
    densities: Densities = {}
    for name, function in (("min_width", min_width), ("fractal_dimension", fractal_dimension)):
        if name in task.needs:
            measured[name] = np.array(function(cell))
    mesh, size = cell.repeat(refine, 0).repeat(refine, 1), (task.cell_mm or 0) / 1000
    for name in sorted(task.needs & TENSORS.keys()):
        physics, modulus = TENSORS[name]
        solved = ev.homogenise(
            mesh, task.materials, physics, plane=task.plane, tolerance=1e-6 if final else 1e-4
        )
        measured[name], densities[name] = solved.tensor, partial(_energy, solved, task, modulus)
    if bands := task.transmission:
        wave = Spectrum(mesh, task.materials, bands.frequencies, size=size, loss=bands.loss, plane=task.plane)
        measured["transmission"] = wave.decibels
        if "transmission" in sloped(task):
            densities["transmission"] = wave.slopes
    if task.band_gap:
        measured["band_edges"] = (_band_edges if final else _rough_band_edges)(task, mesh, size)
    return measured, densities


def _energy(
    solved: ev.Homogenised, task: Task, modulus: str, rows: np.ndarray, cols: np.ndarray
) -> np.ndarray:
    """The shape derivative is the two phases' energies added, times their contrast (exactly so for heat)."""
    solid, filler = task.material.need(modulus), task.filler.need(modulus) if task.filler else 0
    return solved.energy[..., rows, cols] * (solid - filler) / (solid + filler)


def _rough_band_edges(task: Task, cell: np.ndarray, size: float) -> np.ndarray:
    """Each band's (bottom, top), from a coarse mesh and a coarse grid over half the zone."""
    coarse = resample(cell, 64 if task.filler else 128) >= 0.5
    medium = Medium(coarse, task.materials, size, task.plane, coarse.size)

    def eigenvalues(cell: np.ndarray) -> list[np.ndarray]:
        model = BlochModel(medium.body(cell, [False, False]), BANDS)
        return [model.eigenvalues(np.array(point)) for point in product((0, 0.5, 1), (-0.5, 0, 0.5, 1))]

    frequencies = medium.hertz * np.sqrt(medium.map(eigenvalues, memory=32)[0])
    return np.stack([frequencies.min(0), frequencies.max(0)])


def _band_edges(task: Task, cell: np.ndarray, size: float) -> np.ndarray:
    """As along the zone's edges, with each opening narrowed to what is a gap over the whole zone.

    Only up to the first band well above the wanted range, since no higher gap can come nearer to it.
    """
    assert task.band_gap
    reaching = int(sum(_rough_band_edges(task, cell, size)[0] < 1.2 * task.band_gap[1]))
    bands = ev.bands(cell, task.materials, size=size, count=min(reaching + 1, BANDS), plane=task.plane)
    bottoms, tops = bands.frequencies.min(0), bands.frequencies.max(0)
    for band in np.flatnonzero(tops[:-1] < bottoms[1:]):
        inside = [gap for gap in bands.gaps if tops[band] < gap.mean() < bottoms[band + 1]]
        tops[band], bottoms[band + 1] = inside[0] if inside else [(tops[band] + bottoms[band + 1]) / 2] * 2
    return np.stack([bottoms, tops])


def judge(task: Task, candidate: Candidate, measured: Measured) -> Design | None:
    """None where a formula has no value for this cell."""
    losses = np.array([goal.loss(measured) for goal in task.objectives])
    violation = sum(goal.loss(measured) for goal in task.limits)
    if not np.isfinite([*losses, violation]).all():
        return None
    made = candidate.level_set, candidate.stride, candidate.spare, candidate.field, candidate.origin
    return Design(*made, measured=measured, losses=losses, violation=violation)

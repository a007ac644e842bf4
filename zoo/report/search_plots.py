"""Plots of a search and its designs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from topozoo.evaluators import directional_poisson
from topozoo.geometry.sdf import resample
from topozoo.report.directional import CIRCLE, draw_polar, transmission_plot

Span = tuple[float, float]


def poisson_polar(tensors: Mapping[str, np.ndarray]) -> Figure:
    """Poisson's ratio of plane stiffness tensors, by the direction of pull. A dark circle is zero."""
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    curves = {name: directional_poisson(tensors[name], CIRCLE) for name in reversed(list(tensors))}
    draw_polar(figure.add_subplot(projection="polar"), curves)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def convergence(evaluations: Sequence[int], curves: Mapping[str, Sequence[float]], label: str) -> Figure:
    figure, axes = _axes("evaluations", label)
    for name, curve in curves.items():
        axes.plot(evaluations, curve, label=name, marker="." if len(evaluations) < 20 else None)
    values = np.concatenate(list(curves.values()))
    if 0 < 20 * np.nanmin(values) < np.nanmax(values):
        axes.set_yscale("log")
    axes.legend()
    return figure


def pareto_front(
    scores: np.ndarray, on_front: np.ndarray, opening: np.ndarray, labels: Sequence[str]
) -> Figure:
    """The first two objectives."""
    figure, axes = _axes(labels[0], labels[1])
    axes.plot(*opening.T[:2], ".", color="0.7", label="first samples")
    axes.plot(*scores[~on_front].T[:2], ".", color="C1", label="dominated" if not on_front.all() else None)
    axes.plot(*scores[on_front].T[:2], "o", markersize=4, label="Pareto front")
    axes.legend()
    return figure


def spectra(
    frequencies: np.ndarray,
    curves: Mapping[str, np.ndarray],
    passes: Sequence[Span],
    stops: Sequence[Span],
    threshold: float,
) -> Figure:
    figure = transmission_plot(frequencies, np.column_stack(list(curves.values())))
    axes = figure.axes[0]
    for line, name in zip(axes.lines, curves):
        line.set_label(name)
    for spans, colour, name in ((passes, "C2", "pass band"), (stops, "C3", "stop band")):
        for index, span in enumerate(spans):
            axes.axvspan(*span, color=colour, alpha=0.12, linewidth=0, label=None if index else name)
    axes.axhline(threshold, color="0.3", linestyle=":")
    axes.legend(fontsize="small")
    return figure


def band_edges(edges: np.ndarray, wanted: Span) -> Figure:
    """Each band's extent over the whole zone, from its (bottoms, tops)."""
    figure, axes = _axes("band", "frequency")
    axes.set_xticks(np.arange(edges.shape[1]) + 1)
    axes.yaxis.set_major_formatter(EngFormatter("Hz"))
    axes.axhspan(*wanted, color="C3", alpha=0.15, linewidth=0, label="gap wanted")
    axes.bar(np.arange(edges.shape[1]) + 1, edges[1] - edges[0], bottom=edges[0], edgecolor="C0")
    axes.legend()
    return figure


def diversity_map(groups: Mapping[str, np.ndarray]) -> Figure:
    """Groups of cells on the first two principal components of all their pixels."""
    pixels = np.stack([resample(cell, 32).ravel() for cells in groups.values() for cell in cells])
    left, spread, _ = np.linalg.svd(pixels - pixels.mean(0), full_matrices=False)
    shares = spread**2 / max((spread**2).sum(), 1e-12)
    figure, axes = _axes(*(f"component {i + 1} ({shares[i]:.0%} of the variance)" for i in (0, 1)))
    places = np.split(left[:, :2] * spread[:2], np.cumsum([len(cells) for cells in groups.values()]))
    for name, place, marker in zip(groups, places, ".+o"):
        axes.plot(*place.T, marker, fillstyle="none" if marker == "o" else "full", label=name)
    axes.legend()
    return figure


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.8, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(alpha=0.25)
    return figure, axes

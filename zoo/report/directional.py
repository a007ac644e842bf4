"""Plots of what the evaluators find: properties by direction, transmission and bands."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from topozoo import evaluators as ev

ANGLES = np.linspace(0, 2 * np.pi, 361)
CIRCLE = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


def stiffness_plot(stiffness: np.ndarray, unit: str = "") -> Figure:
    """Young's modulus by direction, for one tensor; in 2D, Poisson's ratio too."""
    if unit == "Pa" and stiffness.max() > 1e6:
        unit, stiffness = ("GPa", stiffness / 1e9) if stiffness.max() > 1e9 else ("MPa", stiffness / 1e6)
    title = _titled("Young's modulus", unit)
    if len(stiffness) == 6:
        return _surface(lambda directions: ev.directional_young(stiffness, directions), title)
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    young, poisson = figure.subplots(1, 2, subplot_kw={"projection": "polar"})
    draw_polar(young, {"": ev.directional_young(stiffness, CIRCLE)}, title)
    draw_polar(poisson, {"": ev.directional_poisson(stiffness, CIRCLE)}, "Poisson's ratio")
    return figure


def conductivity_plot(conductivity: np.ndarray, unit: str = "") -> Figure:
    """The flux along each direction under a unit gradient along it, for one tensor."""

    def along(directions: np.ndarray) -> np.ndarray:
        return np.einsum("ni,ij,nj->n", directions, conductivity, directions)

    if len(conductivity) == 3:
        return _surface(along, _titled("Conductivity", unit))
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    draw_polar(figure.add_subplot(projection="polar"), {"": along(CIRCLE)}, _titled("Conductivity", unit))
    return figure


def transmission_plot(frequencies: np.ndarray, decibels: np.ndarray) -> Figure:
    """`decibels` is one curve, or a column for each."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Frequency", ylabel="Transmission (dB)")
    axes.plot(frequencies, decibels)
    axes.xaxis.set_major_formatter(EngFormatter("Hz"))
    axes.grid(alpha=0.3)
    return figure


def band_plot(bands: ev.Bands) -> Figure:
    """The diagram of one cell, with its complete gaps shaded."""
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Wave vector", ylabel="Frequency")
    distance = np.r_[0, np.linalg.norm(np.diff(bands.wavevectors, axis=0), axis=1).cumsum()]
    axes.plot(distance, bands.frequencies, color="C0")
    for lower, upper in bands.gaps:
        axes.axhspan(lower, upper, color="C1", alpha=0.25, linewidth=0)
    axes.set_xticks(distance[list(bands.labels)], list(bands.labels.values()))
    axes.yaxis.set_major_formatter(EngFormatter("Hz"))
    axes.margins(x=0)
    axes.set_ylim(bottom=0)
    axes.grid(axis="x")
    return figure


def _titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def draw_polar(axes: Any, curves: Mapping[str, np.ndarray], title: str = "") -> None:
    """Named values along `CIRCLE`. A second curve is dashed, since it may lie on the first."""
    for (name, curve), style in zip(curves.items(), ("-", "--")):
        axes.plot(ANGLES, curve, style, label=name)
    values = list(curves.values())
    lowest = np.nanmin(values, initial=0)
    if lowest < 0:  # the centre is then below zero, so zero gets a circle
        axes.plot(ANGLES, 0 * ANGLES, color="0.2", linewidth=1)
    axes.set_rlim(1.2 * lowest, 1.1 * np.nanmax(values, initial=0) or 1)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_formatter("{x:.3g}")
    axes.set_title(title)


def _surface(along: Any, title: str) -> Figure:
    polar, azimuth = np.meshgrid(np.linspace(0, np.pi, 61), np.linspace(0, 2 * np.pi, 121))
    directions = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)])
    values = along(directions.reshape(3, -1).T).reshape(polar.shape)
    reach = values.max() or 1.0
    colours = ScalarMappable(Normalize(0, reach), colormaps["viridis"])
    figure = Figure(figsize=(6.4, 5))
    axes: Any = figure.add_subplot(projection="3d", xlabel="x", ylabel="y", zlabel="z", box_aspect=(1, 1, 1))
    axes.plot_surface(
        *directions * values,
        facecolors=colours.to_rgba(values),
        rstride=1,
        cstride=1,
        linewidth=0,
        antialiased=False,
    )
    axes.set(
        **{f"{axis}lim": (-reach, reach) for axis in "xyz"}, **{f"{axis}ticklabels": [] for axis in "xyz"}
    )
    figure.colorbar(colours, ax=axes, label=title, shrink=0.7)
    return figure

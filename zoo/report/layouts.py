"""Pictures of a structural problem and its layouts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

from topozoo.evaluators.structures import Structure
from topozoo.report.html import Solid
from topozoo.report.voxels import render_voxels

COLOURS = "turbo"
ARROWS = 24  # of one load case, at most


def layout_picture(density: np.ndarray, width: int = 640) -> Image.Image:
    """Solid dark in 2D, and a view of the densest voxels in 3D; about `width` pixels across."""
    if density.ndim == 3:
        return render_voxels(density > min(0.5, np.quantile(1.0 * density, 1 - density.mean())), width=width)
    picture, zoom = Image.fromarray((255 - 235 * density).astype(np.uint8)), width / max(density.shape)
    size = [max(round(edge * (round(zoom) if zoom >= 1 else zoom)), 1) for edge in picture.size]
    return picture.resize((size[0], size[1]), Image.Resampling.BOX)


def setup_plot(structure: Structure, kept: np.ndarray, unit: tuple[str, float]) -> Figure:
    """The space, kept solid, supports and loads; from three sides in 3D."""
    views = [(0, 1)] if structure.dim == 2 else [(0, 2), (0, 1), (1, 2)]
    sizes = np.array(structure.space.shape[::-1])
    stacked = sizes[0] > 3 * sizes[1:].max()
    height = sum(max(8 * sizes[j] / sizes[0], 0.6) + 0.6 for _, j in views) + 0.5 if stacked else 3.9
    figure = Figure(
        figsize=(9 if stacked else 7 if structure.dim == 2 else 11.5, height), layout="constrained"
    )
    ratios = {
        "height_ratios" if stacked else "width_ratios": [
            sizes[view[int(stacked)]] + sizes.max() / 25 for view in views
        ]
    }
    panels = figure.subplots(
        *((len(views), 1) if stacked else (1, len(views))), squeeze=False, gridspec_kw=ratios
    )
    tones = np.flip(structure.space * 0.2 + kept * 0.5, -2).T
    for axes, view in zip(panels.flat, views):
        hidden = tuple(set(range(structure.dim)) - set(view))
        shadow = (tones.mean(axis=hidden) + tones.max(axis=hidden)) / 2
        _show(axes, structure, shadow.T, view, unit, cmap="Greys", vmin=0, vmax=1)
        _mark(axes, structure, view, unit[1])
        axes.use_sticky_edges = False
        axes.margins(*(0.09 * sizes.max() / sizes[list(view)] * (0.4 if stacked else 1)))
    for text in figure.legend(handles=panels.flat[0].lines, loc="outside lower center", ncols=5).get_texts():
        text.set_parse_math(False)
    return figure


def _mark(axes: Axes, structure: Structure, view: tuple[int, int], millimetres: float) -> None:
    def points(nodes: np.ndarray) -> np.ndarray:
        return structure.coordinates(nodes)[:, view].T / millimetres

    held = np.unique(points(np.argwhere(structure.supports.any(axis=-1))), axis=1)
    axes.plot(
        *held, "^", color="C0", markersize=5, label="sinks" if structure.physics == "thermal" else "supports"
    )
    for case, name in enumerate(structure.cases):
        nodes, colour = (
            np.argwhere(structure.loads[..., case].any(axis=-1)),
            f"C{(3, 1, 2, 4, 5, 6)[case % 6]}",
        )
        count = ARROWS * (8 if structure.physics == "thermal" else 1)
        nodes = nodes[np.unique(nodes[:, ::-1][:, view], axis=0, return_index=True)[1]]
        nodes = nodes[:: len(nodes) // count + 1]
        weighed = " (and its own weight)" * bool(structure.gravity[:, case].any())
        axes.plot(*points(nodes), ".", color=colour, markersize=4, label=f" {name}{weighed}")
        forces = structure.loads[(*nodes.T, slice(None), case)]
        if structure.physics == "elastic" and len(nodes):
            directions = (forces / np.linalg.norm(forces, axis=1, keepdims=True))[:, view].T
            style: dict[str, Any] = {
                "pivot": "tip",
                "scale": 3.5,
                "scale_units": "inches",
                "units": "dots",
                "width": 2.5,
            }
            axes.quiver(*points(nodes), *directions, color=colour, minlength=0, **style)


def field_plot(structure: Structure, values: np.ndarray, label: str, unit: tuple[str, float]) -> Figure:
    """A 2D field, with NaN where there is no material."""
    rows, cols = values.shape
    figure = Figure(figsize=(5.9, np.clip(4.6 * rows / cols + 0.7, 1.8, 5)), layout="constrained")
    axes, scale = figure.add_subplot(), _scale(values)
    _show(axes, structure, values[::-1], (0, 1), unit, cmap=COLOURS, norm=scale)
    figure.colorbar(axes.images[0], label=label, extend="max")
    return figure


def field_solid(density: np.ndarray, values: np.ndarray, label: str, caption: str) -> Solid:
    """The surface of a 3D design, coloured by a field that is NaN where there is no material."""
    from skimage.measure import marching_cubes

    points, triangles, *_ = marching_cubes(np.pad(density, 1), 0.5, step_size=1 + density.size // 1_500_000)
    nearest = ndimage.distance_transform_edt(np.isnan(values), return_distances=False, return_indices=True)
    places = (points - 0.5) * values.shape[0] / density.shape[0] - 0.5
    scale = _scale(values)
    colours = colormaps[COLOURS](
        scale(ndimage.map_coordinates(values[tuple(nearest)], places.T, order=1, mode="nearest"))
    )
    legend = Figure(figsize=(5, 0.75), layout="constrained")
    bar = ScalarMappable(scale, COLOURS)
    legend.colorbar(bar, legend.add_subplot(), orientation="horizontal", label=label, extend="max")
    return Solid(points[:, ::-1] * [1, -1, 1], triangles, colours[:, :3], legend, caption)


def history_plot(compliances: Sequence[float], volumes: Sequence[float], final: float, label: str) -> Figure:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(compliances, label="grey design")
    left.axhline(final, color="C1", linestyle="--", label="0/1 design")
    left.set(xlabel="step", ylabel=label, ylim=(0, min(1.05 * max(*compliances, final), 3 * final)))
    left.legend()
    right.plot(volumes)
    right.set(xlabel="step", ylabel="volume fraction", ylim=(0, 1.15 * max(volumes)))
    return figure


def _scale(values: np.ndarray) -> Normalize:
    """A point load or a sharp corner would otherwise take the whole range of colours."""
    return Normalize(0, float(np.nanpercentile(values, 99.5)) or 1.0)


def _show(
    axes: Axes,
    structure: Structure,
    image: np.ndarray,
    view: tuple[int, int],
    unit: tuple[str, float],
    **style: Any,
) -> None:
    edges: Any = [
        (structure.origin[axis] + end * structure.spacing * structure.space.shape[-1 - axis]) / unit[1]
        for axis in view
        for end in (0, 1)
    ]
    axes.imshow(image, origin="lower", extent=edges, interpolation="nearest", **style)
    labels = ["xyz"[axis] + (f" ({unit[0]})" if unit[0] else "") for axis in view]
    axes.set(xlabel=labels[0], ylabel=labels[1])

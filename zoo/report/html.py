"""One self-contained HTML page. Every string given to it is shown as text."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import numpy as np
import yaml
from matplotlib.figure import Figure
from PIL import Image


@dataclass
class Picture:
    content: Figure | Image.Image
    caption: str = ""
    width: int | None = None  # in CSS pixels; a figure's own size by default

    @property
    def source(self) -> str:
        buffer = io.BytesIO()
        if isinstance(self.content, Figure):
            self.content.savefig(buffer, format="png", dpi=150)
        else:
            self.content.save(buffer, format="png")
        return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()

    @property
    def css_width(self) -> int:
        own = 90 * self.content.get_figwidth() if isinstance(self.content, Figure) else self.content.width
        return self.width or round(own)


@dataclass
class Solid:
    """A surface that the reader can turn."""

    points: np.ndarray  # (point, 3)
    triangles: np.ndarray  # (triangle, 3)
    colours: np.ndarray  # (point, 3), from 0 to 1
    legend: Figure
    caption: str = ""

    @property
    def legend_source(self) -> str:
        return Picture(self.legend).source

    @property
    def data(self) -> dict[str, str]:
        """What solid.js reads. The points fit in the unit ball, and the zoom fills the canvas with them."""
        points = self.points - (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        points /= np.linalg.norm(points, axis=1).max()
        arrays = {
            "point": (points * 32767).astype("<i2"),
            "colour": (self.colours * 255).astype("u1"),
            "triangle": self.triangles.astype("<u4"),
        }
        zoom = min(0.8 / (abs(points).max(axis=0) @ [0.21, 0.39, 0.9]), 1.7)
        return {name: base64.b64encode(each.tobytes()).decode() for name, each in arrays.items()} | {
            "zoom": f"{zoom:.3}"
        }


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def without_empty_columns(self) -> "Table":
        kept = [i for i in range(len(self.header)) if any(row[i] is not None for row in self.rows)]
        return Table([self.header[i] for i in kept], [[row[i] for i in kept] for row in self.rows])


@dataclass
class Section:
    """A title, a paragraph, and blocks that flow side by side."""

    title: str
    text: str = ""
    blocks: Sequence[Picture | Solid | Table] = field(default_factory=list)


def render_page(
    title: str, verdict: str, reached: bool, sections: Sequence[Section], recipe: dict[str, Any] | None = None
) -> str:
    """`verdict` is the one sentence that a reader needs, coloured by whether the job was `reached`."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("topozoo.report", "."), autoescape=True)
    pages.filters["cell"] = _cell
    settings = (
        yaml.safe_dump(recipe, sort_keys=False, default_flow_style=None, allow_unicode=True) if recipe else ""
    )
    return pages.get_template("page.html").render(
        title=title, verdict=verdict, reached=reached, sections=sections, recipe=settings
    )


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value + 0.0:.5g}" if isinstance(value, float) else str(value)

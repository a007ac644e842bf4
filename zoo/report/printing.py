"""The print check as a section of a report."""

from collections.abc import Mapping

import numpy as np

from topozoo.geometry.printing import PrintCheck, check_printing
from topozoo.report.html import Section, Table


def print_section(
    solid: np.ndarray,
    spacing: float,
    *,
    periodic: bool,
    density: float | None = None,
    thickness: float | None = None,
    text: str = "",
) -> Section:
    """The arguments are those of `check_printing`; `text` follows the section's own words."""
    check = check_printing(solid, spacing, periodic=periodic, density=density, thickness=thickness)
    what = f"one cell of {solid.shape[-1] * spacing:.4g} mm in an endless tiling" if periodic else "the part"
    pose = "built along z" if solid.ndim == 3 else "lying flat"
    depth = f" and {thickness:g} mm thick" if solid.ndim == 2 and thickness else ""
    words = f"For {what}, {pose}{depth}. Widths are good to two voxels, of {spacing:.3g} mm each. {text}"
    return Section("Print check", words.strip(), [print_table({"Found": check})])


def print_table(checks: Mapping[str, PrintCheck], heading: str = "") -> Table:
    """A column for each check, under its name."""
    columns = [check.rows() for check in checks.values()]
    return Table([heading, *checks], [[name, *(rows[name] for rows in columns)] for name in columns[0]])

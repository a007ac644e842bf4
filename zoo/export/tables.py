"""A lattice from a row of the designs.csv that `topozoo invert` writes."""

import re
from pathlib import Path

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.materials import MATERIALS, Material
from topozoo.export.cells import Known
from topozoo.export.options import Options
from topozoo.geometry.struts import RESOLUTION, curved_bcc
from topozoo.io.tables import NUMBER, WORKBOOKS, decimal_marks, parse_number, plain, read_sheet
from topozoo.runs.files import read_record
from topozoo.runs.folder import SUMMARY

SHAPE = ("tz0", "tz1", "volume")
MAX_ROWS = 200_000


def is_table(path: Path) -> bool:
    """A text file may also be a grid of pixels."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return path.suffix.lower() in WORKBOOKS
    with path.open("rb") as file:
        return b"tz0" in file.read(4096).lower()


def read_row(path: Path, options: Options, file: str | None = None) -> tuple[np.ndarray, Known]:
    """The row that names this `file`, or else the chosen one. Its numbers make the voxels."""
    try:
        sheet = read_sheet(path, lambda cell: plain(cell) in SHAPE, MAX_ROWS)
        headings = [plain(heading) for heading in sheet.headings]
        if any(headings.count(name) != 1 for name in SHAPE):
            raise InputError(f"a table of lattices has one column each of {', '.join(SHAPE)}")
        body = [cells for _, cells in sheet.rows if any(re.fullmatch(NUMBER, plain(cell)) for cell in cells)]
        rows = [dict(zip(headings, cells)) for cells in body]  # without a row of units
        named = [number for number, row in enumerate(rows, 1) if file and row.get("file") == file]
        number = named[0] if named else options.design or 1
        if number > len(rows) or (file and not named):
            raise InputError(f"it has no design {file or number}; it has {len(rows)} rows")
        row = rows[number - 1]
        marks = decimal_marks((cell for cells in body for cell in cells), sheet.separator)
        for name in SHAPE:
            if not re.fullmatch(NUMBER, plain(row.get(name, ""))):
                raise InputError(f"row {number} holds no design: its {name} is {row.get(name, '')[:20]!r}")
        tz0, tz1, volume = (parse_number(plain(row[name]), marks) for name in SHAPE)
        voxels = curved_bcc(tz0, tz1, volume, options.resolution or RESOLUTION).voxels
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    summary = path.parent / SUMMARY
    recipe = read_record(summary).get("recipe", {}) if summary.exists() else {}
    materials = MATERIALS | {
        plain(name): Material(**own) for name, own in recipe.get("materials", {}).items()
    }
    missed = ", which missed its target" if plain(row.get("reached", "")) == "false" else ""
    name = f"{path}, row {number} of {len(rows)}{missed}"
    return voxels, Known(name, recipe.get("cell_size"), materials.get(plain(row.get("material", ""))))

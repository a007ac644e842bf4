"""Cells as pictures, solid dark."""

from pathlib import Path

import numpy as np
from einops import rearrange
from PIL import Image

from topozoo.runs.files import atomic

GAP, GREY = 12, 190  # between the cells of a sheet


def picture(cell: np.ndarray, tiles: int = 1) -> Image.Image:
    return Image.fromarray(~np.tile(cell, (tiles, tiles)))


def contact_sheet(cells: np.ndarray, columns: int = 8) -> Image.Image:
    """Cells side by side at half size."""
    sheet = ~cells * np.uint8(255)
    if len(cells) > 1:
        columns = min(columns, len(cells))
        tiles = np.pad(sheet, ((0, -len(cells) % columns), (GAP, 0), (GAP, 0)), constant_values=GREY)
        sheet = np.pad(
            rearrange(tiles, "(y x) h w -> (y h) (x w)", x=columns), (0, GAP), constant_values=GREY
        )
    return Image.fromarray(sheet.squeeze()).reduce(2)


def save_contact_sheet(cells: np.ndarray, path: Path) -> None:
    with atomic(path) as scratch:
        contact_sheet(cells).save(scratch, optimize=True)

"""Any number of cells into one file, resumably and in bounded memory."""

import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from topozoo.geometry.canvas import CELL_SIZE
from topozoo.runs.files import atomic, write_arrays

PART = 512  # cells in memory at once, and the most that a kill loses


def write_cells(
    path: Path, draw: Callable[[int, int], Iterable[np.ndarray]], count: int, work: Path
) -> np.ndarray:
    """An NPZ file of `cells`, which `draw(first, count)` yields in batches. Returns the first part."""
    parts = {first: work / f"{first}.npz" for first in range(0, count, PART)}
    left = {first: min(PART, count - first) for first, part in parts.items() if not part.exists()}
    with tqdm(
        desc="Sampling", total=count, initial=count - sum(left.values()), unit="cell", delay=0.5
    ) as bar:
        for first, size in left.items():
            bits = []
            for cells in draw(first, size):
                bits.append(np.packbits(cells, axis=-1))
                bar.update(len(cells))
            write_arrays(parts[first], bits=np.concatenate(bits))
    with (
        atomic(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
        archive.open("cells.npy", "w", force_zip64=True) as file,
    ):
        header = {"descr": "|b1", "fortran_order": False, "shape": (count, CELL_SIZE, CELL_SIZE)}
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts.values():
            file.write(_read(part).tobytes())
    return _read(parts[0])


def _read(part: Path) -> np.ndarray:
    with np.load(part) as arrays:
        return np.unpackbits(arrays["bits"], axis=-1).view(bool)

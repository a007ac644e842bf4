"""A user's own cells, brought to the priors' resolution."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import wraps
from pathlib import Path

import cv2
import numpy as np

from topozoo.data.families import Family
from topozoo.errors import InputError
from topozoo.geometry.canvas import CELL_SIZE
from topozoo.geometry.connectivity import connected
from topozoo.geometry.sdf import blur, signed_distance
from topozoo.geometry.symmetry import Symmetry, unfold
from topozoo.io.cells import ARRAYS, IMAGES, TEXTS, read_cells
from topozoo.runs.folder import is_main_process


def training_cells(source: Path, symmetry: Symmetry, invert: bool = False) -> np.ndarray:
    """Every usable cell of a file or folder. Those that are left out are counted and named."""
    files = [source]
    if source.is_dir():
        files = [path for path in sorted(source.rglob("*")) if _may_hold_cells(path, source)]
    kept, faults = [], defaultdict(list)
    for path in files:
        try:
            for name, cell in _named_cells(path, invert):
                if fault := _fault(cell, symmetry):
                    faults[fault].append(name)
                else:
                    kept.append(_resized(cell))
        except InputError as error:  # such as a table of properties beside the pictures
            faults["unreadable"].append(str(error))
    notes = [f"{len(names)} left out as {fault}: {', '.join(names)}" for fault, names in faults.items()]
    if not kept:
        raise InputError(f"{source} holds no usable cell. {'; '.join(notes)[:300]}".strip())
    if loose := sum(not connected(cell) for cell in kept):
        notes.append(f"{loose} kept but not connected when tiled; is there a margin, or is light solid?")
    if is_main_process():
        read = f"{len(kept)} cells read, {np.mean(kept):.0%} solid on average"
        print(read, *notes, sep="\n", file=sys.stderr)
    return np.stack(kept)


def start_cells(sources: Sequence[Path | np.ndarray], symmetry: Symmetry) -> list[np.ndarray]:
    cells = []
    for source in sources:
        named = _named_cells(source) if isinstance(source, Path) else [("the start design", source > 0.5)]
        for name, cell in named:
            if fault := _fault(cell, symmetry):
                raise InputError(f"{name} cannot be started from, as it is {fault}")
            cells.append(_resized(cell))
    return cells


def checked_family(draw: Family) -> Family:
    """A user's family, with its cells held to the same standard as those in files."""

    @wraps(draw)
    def checked(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray | None:
        if (drawn := draw(rng, symmetry)) is None:
            return None
        cell = np.asarray(drawn) > 0.5
        if cell.all() or not cell.any():
            return None
        if fault := _fault(cell, symmetry):
            raise InputError(f"family {draw.__name__!r} drew a cell that is {fault}")
        return _resized(cell)

    return checked


def _may_hold_cells(path: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    return path.is_file() and path.suffix.lower() in (*IMAGES, *ARRAYS, *TEXTS) and not hidden


def _named_cells(path: Path, invert: bool = False) -> Iterator[tuple[str, np.ndarray]]:
    cells = read_cells(path, dim=2, invert=invert)
    for index, cell in enumerate(cells):
        yield f"{path.name}[{index}]" if len(cells) > 1 else path.name, cell > 0.5


def _fault(cell: np.ndarray, symmetry: Symmetry) -> str | None:
    if cell.ndim != 2 or cell.shape[0] != cell.shape[1]:
        return "not square"
    if cell.all() or not cell.any():
        return "all solid or all void"
    # Drawing and scanning move a boundary by a pixel or so, which is no lack of symmetry.
    if (abs(signed_distance(cell, 3))[cell != unfold(cell, symmetry)] > 1.5).any():
        return f"not of {symmetry} symmetry"
    return None


def _resized(cell: np.ndarray) -> np.ndarray:
    """Through its distance field, so that a coarse cell gets smooth edges and not larger steps."""
    if len(cell) == CELL_SIZE:
        return cell
    field = blur(signed_distance(cell, 4), 0.5)
    return cv2.resize(field, (CELL_SIZE, CELL_SIZE), interpolation=cv2.INTER_LINEAR) > 0

"""Cells from the files that people have."""

import math
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from PIL import Image

from topozoo.errors import InputError
from topozoo.evaluators.batch import check_size
from topozoo.io.grids import read_grid
from topozoo.io.images import read_grey, split_level

IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")
TEXTS = (".txt", ".csv", ".tsv", ".dat")
ARRAYS = (".npy", ".npz", ".mat")
MAX_VALUES = 1 << 28  # in one file of arrays
MAX_STL_BYTES = 512 << 20
DAMAGED = (
    OSError,
    ValueError,
    EOFError,
    IndexError,
    TypeError,
    SyntaxError,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
)


def read_cells(
    path: str | Path,
    *,
    dim: int | None = None,
    invert: bool = False,
    threshold: float | None = None,
    labels: bool = False,
    key: str | None = None,
    axes: str = "zyx",
    resolution: int = 100,
) -> np.ndarray:
    """The cells in a file, as a stack: (cell, row, col) or (cell, z, row, col).

    They are booleans, or densities if an array holds values between 0 and 1. In a picture dark is
    solid, and elsewhere whatever is not zero.

    Args:
        dim: 2 or 3. By default three axes are one volume, except for `cells` in an .npz, which is a stack.
        invert: swap solid and void.
        threshold: the value, or grey level, that parts solid from void.
        labels: return the values, or grey levels, as they are.
        key: which array of an .npz or .mat.
        axes: the order of a stored volume's axes; MATLAB's rows, columns and pages are "yxz".
        resolution: the voxels along the longest edge of an STL's bounding box.
    """
    path = Path(path)
    path.open("rb").close()  # a missing file is reported as missing, not as damaged
    try:
        values, white, stacked = _load(path, dim, key, resolution)
        cells = _stack(values, dim or (2 if stacked and values.ndim == 3 else None), axes)
        if labels:
            if invert or threshold is not None:
                raise InputError("labels are read as they are, so --invert and --threshold do not apply")
            return cells
        if white is not None:
            cells = cells < (split_level(cells, white) if threshold is None else threshold)
        else:
            cells = _solid(cells) if threshold is None else cells > threshold
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: the picture is past the limit of 4096^2 pixels; downsample it") from None
    except (*DAMAGED, scipy.io.matlab.MatReadError) as error:
        raise InputError(f"{path}: it is damaged, or is not a plain {path.suffix} file") from error
    return (~cells if cells.dtype == bool else 1 - cells) if invert else cells


def _load(
    path: Path, dim: int | None, key: str | None, resolution: int
) -> tuple[np.ndarray, float | None, bool]:
    """The values; the level of white, for a picture; and whether the first axis is known to count cells."""
    suffix = path.suffix.lower()
    if suffix in IMAGES:
        with warnings.catch_warnings(
            action="ignore", category=Image.DecompressionBombWarning
        ):  # ours is lower
            return *read_grey(path), False
    if suffix in TEXTS:
        return read_grid(path, dim), None, False
    if suffix == ".stl":
        return _read_stl(path, resolution), None, False
    if suffix == ".npy":
        values = np.lib.format.open_memmap(path, "r")
        _check_count(values.shape)
        return values, None, False
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            shapes = {name.removesuffix(".npy"): _shape(archive, name) for name in archive.namelist()}
        with np.load(path) as arrays:
            key = _choose(shapes.items(), key)
            return arrays[key], None, key == "cells"
    if suffix == ".mat":
        if scipy.io.matlab.matfile_version(path)[0] == 2:
            raise InputError("it is a MAT file of version 7.3; save it again with save(..., '-v7')")
        key = _choose(((name, shape) for name, shape, kind in scipy.io.whosmat(path) if kind != "char"), key)
        values = scipy.io.loadmat(path, variable_names=[key], spmatrix=False)[key]
        return values.toarray() if scipy.sparse.issparse(values) else values, None, False
    raise InputError(f"cells are read from {', '.join((*IMAGES, *ARRAYS, *TEXTS))} and .stl files")


def _shape(archive: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    """From the header alone, so that an array past the limit is never unpacked."""
    with archive.open(name) as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        return (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)[0]


def _choose(arrays: Iterable[tuple[str, tuple[int, ...]]], key: str | None) -> str:
    shapes = dict(arrays)
    grids = [name for name, shape in shapes.items() if sum(size > 1 for size in shape) > 1]
    if key is None and ("cells" in shapes or len(grids) == 1):
        key = "cells" if "cells" in shapes else grids[0]
    if key is None or key not in shapes:
        raise InputError(f"choose an array with --key; it has {', '.join(shapes) or 'none'}")
    _check_count(shapes[key])
    return key


def _check_count(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"an array of shape {shape} is past the limit of {MAX_VALUES:,} values in one file")


def read_triangles(path: Path) -> np.ndarray:
    """(triangle, corner, axis) of an STL file. Its errors do not name the file."""
    from trimesh.exchange.stl import load_stl

    if path.stat().st_size > MAX_STL_BYTES:
        raise InputError(f"an STL file is limited to {MAX_STL_BYTES >> 20} MB")
    with path.open("rb") as file:
        try:
            loaded = load_stl(file)
            bodies = loaded["geometry"].values() if "geometry" in loaded else [loaded]
            triangles = np.concatenate([body["vertices"][body["faces"]] for body in bodies], dtype=float)
        except DAMAGED:
            raise InputError("it is damaged, or is not a plain .stl file") from None
    extent = np.ptp(triangles, axis=(0, 1))
    if not (np.isfinite(extent) & (extent > 0)).all():
        raise InputError("the surface encloses no volume")
    return triangles


def _read_stl(path: Path, resolution: int) -> np.ndarray:
    from topozoo.geometry.voxels import voxel_counts, voxelise

    if resolution < 1:
        raise InputError(f"the resolution must be at least 1, not {resolution}")
    triangles = read_triangles(path)
    shape = voxel_counts(triangles, resolution)
    check_size(shape)
    return voxelise(triangles, shape)


def _stack(values: np.ndarray, dim: int | None, axes: str) -> np.ndarray:
    if sorted(axes) != ["x", "y", "z"]:
        raise InputError(f"--axes must be an order of x, y and z, not {axes!r}")
    if values.dtype.kind not in "buif":
        raise InputError(f"it holds {values.dtype} values, not real numbers")
    if dim is None and values.ndim > 2 and np.squeeze(values).ndim == 2:
        values = np.squeeze(values)
    if dim == 2 and values.ndim == 4 and 1 in values.shape[1::2]:  # a batch of pictures with one channel
        values = values.squeeze(1 if values.shape[1] == 1 else 3)
    dim = dim or min(values.ndim, 3)
    if not 2 <= dim <= values.ndim <= dim + 1 or not values.size:
        raise InputError(
            f"an array of shape {values.shape} is neither a cell nor a stack of {max(dim, 2)}D cells"
        )
    check_size(values.shape[-dim:])
    cells = np.array(values.reshape(-1, *values.shape[-dim:]), dtype=values.dtype.newbyteorder("="))
    if not np.isfinite(cells).all():
        raise InputError("it holds NaN or infinity")
    return cells if dim == 2 else cells.transpose(0, *(1 + axes.index(axis) for axis in "zyx"))


def _solid(cells: np.ndarray) -> np.ndarray:
    low, high = cells.min(), cells.max()
    if ((cells == 0) | (cells == max(high, 1))).all():
        return cells != 0
    if low >= 0 and high <= 1:
        return cells.astype(float)
    raise InputError(
        f"its values run from {low:g} to {high:g}: give a --threshold, or a --label for each value"
    )

"""Random 256x256 cells of GenTO's four families (its appendix B.1), in any symmetry."""

import zlib
from collections.abc import Callable
from functools import cache
from itertools import combinations, product

import cv2
import numpy as np
from scipy import fft
from scipy.spatial import Delaunay

from topozoo.errors import InputError
from topozoo.geometry.canvas import CELL_SIZE as SIZE
from topozoo.geometry.connectivity import backbone, connected
from topozoo.geometry.repair import level_set, mend
from topozoo.geometry.sdf import blur, normalised_sdf, random_field, resample, threshold
from topozoo.geometry.symmetry import ORDER, Symmetry, symmetrise, unfold
from topozoo.geometry.widths import is_thick

# A periodic prior's field is twice as coarse, so it needs thicker members to reproduce them.
MEMBER_WIDTH: dict[Symmetry, int] = {"periodic": 11, "4fold": 8, "8fold": 8}
TILES = np.array(list(product((-1, 0, 1), repeat=2)))

Family = Callable[[np.random.Generator, Symmetry], np.ndarray | None]
FAMILIES: dict[str, Family] = {}


def family(draw: Family) -> Family:
    """Register `draw(rng, symmetry)` under its name. It returns a square cell, or None to try again."""
    FAMILIES[draw.__name__] = draw
    return draw


def draw_cell(draw: Family, symmetry: Symmetry, seed: int, index: int) -> np.ndarray:
    """One screened cell, fixed by its arguments."""
    name = draw.__name__
    rng = np.random.default_rng([seed, index, ORDER[symmetry], zlib.crc32(name.encode())])
    for _ in range(1000):
        cell = draw(rng, symmetry)
        if cell is not None and _is_sound(cell, symmetry):
            return cell
    raise InputError(f"family {name!r} gave no connected cell with thick members in 1,000 draws")


def _is_sound(cell: np.ndarray, symmetry: Symmetry) -> bool:
    """Connected as drawn, and still connected and thick when its field is cut at the usual volume."""
    if not connected(cell) or cell.all():
        return False
    half = threshold(normalised_sdf(cell), 0.5, symmetry)
    return connected(half) and is_thick(half, MEMBER_WIDTH[symmetry] - 1)


@family
def gaussian(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray | None:
    """A level set of a Gaussian random field (eq. 29)."""
    longest = 44 if symmetry == "periodic" else 28
    rows, cols = longest * 0.35 ** rng.random() * rng.uniform(0.75, 1.3, 2)
    return _percolating_phase(rng, symmetrise(random_field(rng, SIZE, (rows, cols)), symmetry), symmetry)


@family
def cahn_hilliard(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray | None:
    """Spinodal decomposition by the semi-implicit scheme of eq. 30, on the fundamental domain."""
    grid, spacing = (64, rng.uniform(1.5, 3.2)) if symmetry == "periodic" else (32, rng.uniform(2.6, 4.4))
    basis, wavenumber = _laplace_basis(grid, symmetry)
    k2 = ((wavenumber[:, None] ** 2 + wavenumber**2) / spacing**2).astype(np.float32)
    gain = 1 / (1 + 8 * 9 * k2**2)
    phase = (rng.uniform(0, 0.08) + 0.05 * rng.standard_normal((grid, grid))).astype(np.float32)
    for _ in range(rng.integers(100, 300)):
        if symmetry == "8fold":
            phase = (phase + phase.T) / 2
        spectrum, reaction = basis @ np.stack([phase, phase * (phase * phase - 1)]) @ basis.T
        phase = basis.T @ (gain * (spectrum - 8 * k2 * reaction)) @ basis
    if symmetry != "periodic":
        phase = np.pad(phase, (0, grid), "symmetric")
    return _percolating_phase(rng, blur(resample(phase, SIZE), 4), symmetry)


@family
def porous(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray | None:
    """Round holes, largest first, that leave a ligament between them."""
    ligament = MEMBER_WIDTH[symmetry] + rng.uniform(0, 3)
    largest = rng.uniform(28, 62) if symmetry == "periodic" else rng.uniform(18, 48)
    porosity = rng.uniform(0.46, 0.54)
    centres, radii = np.empty((0, 2)), np.empty(0)
    for attempt in range(600):
        images = _hole_centres(rng, symmetry)
        radius = min(
            largest * rng.uniform(0.6, 1),
            (_distance(images[0], centres) - radii).min(initial=SIZE) - ligament,
            (_distance(images[0], images[1:]).min(initial=SIZE) - ligament) / 2,
        )
        if radius >= max(0.7 * largest * 0.99**attempt, 0.8 * ligament):
            centres, radii = np.r_[centres, images], np.r_[radii, [radius] * len(images)]
            if np.pi * (radii**2).sum() > porosity * SIZE**2:
                break
    holes = np.zeros((SIZE, SIZE), np.uint8)
    for (centre, radius), tile in product(zip(centres, radii), TILES):
        cv2.circle(holes, _sixteenths(centre + SIZE * tile), round(16 * radius), (1,), -1, shift=4)
    return unfold(holes == 0, symmetry)


@family
def truss(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray | None:
    """A random share of the edges of a periodic Delaunay triangulation, with no loose ends."""
    size, count = (SIZE, rng.integers(3, 11)) if symmetry == "periodic" else (SIZE // 2, rng.integers(1, 5))
    nodes = np.empty((0, 2))
    for node in rng.uniform(0, size, (40, 2)):
        if len(nodes) < count and _distance(node, nodes, size).min(initial=size) >= size / 4:
            nodes = np.r_[nodes, [node]]
    edges = [edge for edge in _delaunay_edges(nodes, size) if rng.random() < 0.6]
    for _ in nodes:
        degree = np.bincount([end for edge in edges for end in edge[:2]], minlength=len(nodes))
        edges = [edge for edge in edges if degree[list(edge[:2])].min() > 1]
    image = np.zeros((size, size), np.uint8)
    for start, end, *shift in edges:
        width = int(MEMBER_WIDTH[symmetry] * rng.uniform(0.8, 2.3))
        for tile in TILES:
            ends = nodes[start] + size * tile, nodes[end] + size * (tile + shift)
            cv2.line(image, _sixteenths(ends[0]), _sixteenths(ends[1]), (1,), width, shift=4)
    cell = backbone(unfold(np.pad(image > 0, (0, SIZE - size)), symmetry))
    return cell if 0.22 < cell.mean() < 0.56 else None


def _percolating_phase(rng: np.random.Generator, field: np.ndarray, symmetry: Symmetry) -> np.ndarray | None:
    """Whichever side of the field's median spans the tiling, with islands dropped and necks thickened."""
    solid = threshold(field, 0.5, symmetry)
    for phase in (solid, ~solid):
        if backbone(phase).mean() > 0.4:
            mended = mend(level_set(phase), rng.uniform(0.44, 0.52), symmetry, MEMBER_WIDTH[symmetry])
            return None if mended is None else mended > 0
    return None


@cache
def _laplace_basis(grid: int, symmetry: Symmetry) -> tuple[np.ndarray, np.ndarray]:
    """Real orthonormal eigenvectors of d2/dx2 (Hartley if periodic, else cosine), and their wavenumbers."""
    if symmetry == "periodic":
        fourier = fft.fft(np.eye(grid), norm="ortho")
        return (fourier.real - fourier.imag).astype(np.float32), 2 * np.pi * fft.fftfreq(grid)
    return fft.dct(np.eye(grid), norm="ortho", axis=0).astype(np.float32), np.pi * np.arange(grid) / grid


def _hole_centres(rng: np.random.Generator, symmetry: Symmetry) -> np.ndarray:
    """A random point and its distinct mirror images. Some land on a mirror, or no hole would cross one."""
    point = rng.uniform(0, SIZE, 2)
    if symmetry == "periodic":
        return point[None]
    point = np.where(rng.random(2) < 0.2, np.round(2 * point / SIZE) * SIZE / 2, point)
    if symmetry == "8fold" and rng.random() < 0.25:
        point[1] = point[0]
    images = np.array([point * sign for sign in product((1, -1), repeat=2)]) % SIZE
    return np.unique(np.r_[images, images[:, ::-1]] if symmetry == "8fold" else images, axis=0)


def _delaunay_edges(nodes: np.ndarray, size: int) -> list[tuple[int, ...]]:
    """Each periodic edge once, as (start node, end node, the end's tile)."""
    triangles = Delaunay((nodes + size * TILES[:, None]).reshape(-1, 2), qhull_options="QJ").simplices
    edges = set()
    for triangle in triangles:
        for pair in combinations(triangle, 2):
            (tile_a, a), (tile_b, b) = (divmod(int(index), len(nodes)) for index in pair)
            if not (TILES[tile_a].any() and TILES[tile_b].any()):
                shift = TILES[tile_b] - TILES[tile_a]
                edges.add(min((a, b, *shift.tolist()), (b, a, *(-shift).tolist())))
    return sorted(edges)


def _distance(point: np.ndarray, others: np.ndarray, size: int = SIZE) -> np.ndarray:
    return np.linalg.norm((others - point + size / 2) % size - size / 2, axis=-1)


def _sixteenths(point: np.ndarray) -> tuple[int, int]:
    """OpenCV's fixed-point coordinates, whose origin is the first pixel's centre."""
    return round(16 * point[0] - 8), round(16 * point[1] - 8)

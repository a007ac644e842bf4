"""From a problem to its brief on a grid, refusing whatever cannot be meant."""

import sys
from dataclasses import replace

import numpy as np
from scipy import ndimage

from topozoo.errors import InputError
from topozoo.evaluators.structures import Structure, to_nodes
from topozoo.models.brief import FULL, Brief
from topozoo.optimize.problem import Load, Problem
from topozoo.optimize.regions import Grid, Region
from topozoo.optimize.spaces import read_space
from topozoo.optimize.units import units_of

MAX_CASES = 16
MAX_MEMBER = {2: 41, 3: 15}  # elements across


def discretise(problem: Problem) -> Brief:
    grid, shares = read_space(problem)
    _check_dimensions(problem, grid)
    mirrors = tuple(sorted({grid.dim - 1 - "xyz".index(axis) for axis in problem.mirror}))
    stated, room, solid = _quantised(shares), _quantised(shares), np.zeros(grid.shape, dtype=np.uint8)
    for number, region in enumerate(problem.empty, 1):
        room = np.minimum(room, FULL - _picked(region, grid, stated, f"empty region {number}"))
    for axis in mirrors:
        if np.sum((room > FULL // 2) & (np.flip(room, axis) < FULL // 4)) > 0.002 * np.sum(room > FULL // 2):
            name = "xyz"[grid.dim - 1 - axis]
            raise InputError(
                f"the space is not symmetric across the middle of {name}, so it cannot be mirrored"
            )
        stated, room = (np.minimum(each, np.flip(each, axis)) for each in (stated, room))
    for number, region in enumerate(problem.keep, 1):
        solid = np.maximum(solid, np.minimum(room, _picked(region, grid, room, f"keep region {number}")))

    structure = _structure(problem, grid, room > FULL // 2)
    if not structure.background:  # a loaded node needs something to push on
        loaded = structure.elements_at(structure.loads)
        solid[loaded] = room[loaded]
    for axis in mirrors:
        solid = np.maximum(solid, np.flip(solid, axis))
    zones, volumes = _zones(problem, grid, stated, mirrors)
    member = (problem.min_member or 0) / grid.spacing
    if member > MAX_MEMBER[grid.dim]:
        raise InputError(
            f"min_member is {member:.0f} elements across, past the limit of {MAX_MEMBER[grid.dim]}; "
            "lower the resolution"
        )
    member = member if member > 1 else 0.0  # one element is the least that there can be
    brief = Brief(structure, room, solid, zones, volumes, None, mirrors, member, problem.units)
    _check_held(brief)
    if member and ndimage.distance_transform_edt(np.pad(structure.space, 1)).max() < member / 2:
        raise InputError("min_member is wider than the space")
    return _with_limit(brief, problem) if problem.limit else _check_volumes(brief)


def _quantised(shares: np.ndarray) -> np.ndarray:
    return (shares * FULL + 0.501).astype(np.uint8)  # a half counts as inside


def _picked(region: Region, grid: Grid, room: np.ndarray, name: str) -> np.ndarray:
    shares = _quantised(_checked(region, grid, name).elements(grid))
    if not (np.minimum(shares, room) > FULL // 2).any():
        raise InputError(f"{name} holds no element of the space; {_whereabouts(grid)}")
    return shares


def _checked(region: Region, grid: Grid, name: str) -> Region:
    if misfit := region.misfit(grid.dim):
        raise InputError(f"{name} {misfit}")
    return region


def _whereabouts(grid: Grid) -> str:
    spans = (f"{axis} {low:g} to {low + size:g}" for axis, low, size in zip("xyz", grid.origin, grid.extent))
    return f"the space spans {', '.join(spans)}, in elements of {grid.spacing:.3g}"


def _check_dimensions(problem: Problem, grid: Grid) -> None:
    if grid.dim == 3 and (problem.thickness or problem.plane != "stress"):
        raise InputError("thickness and plane are for 2D problems, and this space is 3D")
    if grid.dim == 2 and not problem.thickness and problem.units != "none":
        raise InputError("a 2D problem needs a thickness")
    if grid.dim == 2 and "z" in problem.mirror:
        raise InputError("a 2D problem has no z to mirror")
    covered = np.array(grid.shape[::-1]) * grid.spacing
    if not np.allclose(covered, grid.extent, rtol=1e-3):
        sizes = " x ".join(f"{size:.4g}" for size in covered)
        print(
            f"Whole elements make the space {sizes}; another resolution may fit it better.", file=sys.stderr
        )


def _structure(problem: Problem, grid: Grid, space: np.ndarray) -> Structure:
    units, thermal = units_of(problem.units, problem.physics), problem.physics == "thermal"
    nodes, axes = [size + 1 for size in grid.shape], "t" if thermal else "xyz"[: grid.dim]
    supports = np.zeros((*nodes, len(axes)), dtype=np.uint8)
    names = [support.name or f"support {number}" for number, support in enumerate(problem.supports, 1)]
    for number, (name, support) in enumerate(zip(names, problem.supports), 1):
        if names.count(name) > 1:
            raise InputError(f"two supports are named {name!r}")
        picked = _checked(support.where, grid, name).nodes(grid, space) > 0
        if not picked.any():
            raise InputError(f"{name} holds no node of the space; {_whereabouts(grid)}")
        for axis in support.fix or axes:
            if axis not in axes:
                raise InputError(f"{name} cannot fix {axis} in this problem")
            supports[picked, axes.index(axis)] = number

    cases = list(dict.fromkeys(load.case for load in problem.loads if load.case is not None)) or ["load"]
    if len(cases) > MAX_CASES:
        raise InputError(f"there are {len(cases)} load cases, past the limit of {MAX_CASES}")
    loads, gravity = np.zeros((*supports.shape, len(cases))), np.zeros((len(axes), len(cases)))
    for number, load in enumerate(problem.loads, 1):
        name, acts = load.name or f"load {number}", [load.case in (None, case) for case in cases]
        if len(load.force or load.gravity or grid.shape) != grid.dim:
            raise InputError(f"{name} needs {grid.dim} components")
        if load.gravity:
            gravity += np.outer(load.gravity, acts) * units.length.size
            continue
        nodal = _nodal(load, name, grid, space, problem.thickness or 1.0)
        if not (nodal * (supports == 0)).any():
            raise InputError(f"{name} {'acts only on supports' if nodal.any() else 'is zero'}")
        loads += nodal[..., None] * acts * units.load.size
    for number, case in enumerate(cases):
        if not (loads[..., number].any() or gravity[:, number].any()):
            raise InputError(f"the loads of case {case!r} add up to nothing")
    return Structure(
        problem.physics,
        problem.solved_material,
        space,
        supports,
        loads,
        gravity,
        tuple(names),
        tuple(cases),
        grid.spacing * units.length.size,
        tuple(low * units.length.size for low in grid.origin),
        (problem.thickness or 1.0) * units.length.size,
        problem.plane,
        problem.background,
    )


def _nodal(load: Load, name: str, grid: Grid, space: np.ndarray, thickness: float) -> np.ndarray:
    """(*nodes, component), in the problem's units."""
    region = _checked(load.where or Region(), grid, name)
    shares = region.nodes(grid, space)[..., None] if load.pressure is None else region.pressed(grid, space)
    if not shares.any():
        picks = "node" if load.pressure is None else "outer face"
        raise InputError(
            f"{name} acts on nothing: its region holds no {picks} of the space; {_whereabouts(grid)}"
        )
    if load.pressure is None:
        return shares / shares.sum() * np.array(load.force or [load.heat])
    return shares * load.pressure * grid.spacing * (thickness if grid.dim == 2 else grid.spacing)


def _zones(
    problem: Problem, grid: Grid, stated: np.ndarray, mirrors: tuple[int, ...]
) -> tuple[np.ndarray, tuple[float, ...]]:
    """The first zone is whatever the named ones leave."""
    zones = (stated > FULL // 2).astype(np.uint8)
    for number, zone in enumerate(problem.zones, 1):
        inside = (_picked(zone.where, grid, stated, f"zone {number}") > FULL // 2) & (zones > 0)
        if (zones[inside] > 1).any():
            raise InputError(f"zone {number} overlaps an earlier one")
        zones[inside] = number + 1
    if not (zones == 1).any():
        raise InputError("the zones cover the whole space; leave one out, and give its fraction as `volume`")
    volumes = (problem.volume or 1.0, *(zone.volume for zone in problem.zones))
    if any(not np.array_equal(zones, np.flip(zones, axis)) for axis in mirrors):
        raise InputError("with a mirror, each zone must be symmetric across it")
    return zones, volumes


def _check_held(brief: Brief) -> None:
    """Every piece of the space with something to carry must be unable to move as a whole."""
    structure = brief.structure
    labels, count = ndimage.label(structure.space)
    busy = np.unique(labels[brief.kept | structure.elements_at(structure.loads)])
    for label in busy if structure.weight is None else range(1, count + 1):
        if motion := structure.free_motion(to_nodes(labels == label)):
            what = "the part" if count == 1 else "a separate piece of the space"
            raise InputError(f"a support is missing: {what} is free to {motion}")


def _check_volumes(brief: Brief) -> Brief:
    least, most = (brief.count(mask) / brief.sizes for mask in (brief.kept, brief.structure.space))
    for zone, (volume, low, high) in enumerate(zip(brief.volumes, least, most)):
        name = f"zone {zone}'s volume" if zone else "the volume"
        if volume <= low:
            raise InputError(
                f"{name} of {volume:g} is used up by the kept and loaded regions, which take {low:.3g}"
            )
        if volume >= high:
            raise InputError(f"{name} of {volume:g} does not fit: the empty regions leave {high:.3g}")
    return brief


def _with_limit(brief: Brief, problem: Problem) -> Brief:
    structure, units = brief.structure, units_of(problem.units, problem.physics)
    scale, name = units.motion.size, "max_deflection" if problem.max_deflection else "max_temperature"
    limit = (problem.limit or 0) * scale
    # Less material also weighs less, so only the other loads can prove a limit impossible.
    least = structure.analyse(structure.space, np.zeros(structure.space.shape)).deflection
    if least.max() > limit:
        case = f" in case {structure.cases[least.argmax()]!r}" if len(least) > 1 else ""
        raise InputError(
            f"{name} of {problem.limit:g} is impossible: the whole space, solid, reaches "
            f"{least.max() / scale:.3g}{case}"
        )
    if not brief.free.any():
        raise InputError("the kept and loaded regions fill the whole space, so there is nothing to optimise")
    filled = np.clip(0.8 * least.max() / limit, 0.1, 1)
    start = (brief.kept.sum() + brief.free.sum() * filled) / brief.sizes[0]
    return replace(brief, limit=limit, volumes=(float(start),))

"""How a deck holds and loads its elements. Nodes count from 0, and components are x, y (and z) or heat."""

from dataclasses import dataclass, field

import numpy as np

from topozoo.errors import InputError
from topozoo.evaluators.fem.element import VOIGT, Physics
from topozoo.evaluators.fem.mesh import Mesh
from topozoo.evaluators.structures import Structure
from topozoo.export.elements import Elements
from topozoo.export.specimen import Specimen

STRAIN = 1e-3  # of each step; for heat the gradient is 1 K/mm

Values = list[tuple[int | str, int, float]]  # a node or a set of them, a component, and its value


@dataclass
class Step:
    title: str
    imposed: Values = field(default_factory=list)
    loads: Values = field(default_factory=list)
    gravity: np.ndarray | None = None


@dataclass
class Conditions:
    elements: Elements  # without the bodies that nothing would hold
    summary: str
    held: Values
    steps: list[Step]
    reactions: list[str]  # the sets whose totals are printed
    sets: dict[str, np.ndarray] = field(default_factory=dict)
    references: list[str] = field(default_factory=list)  # an extra node for each periodic axis
    ties: np.ndarray | None = None  # rows of a node, its image, and the periods between them along each axis


def conditions_of(specimen: Specimen) -> Conditions:
    design, elements = specimen.design, Elements(specimen, specimen.grid(specimen.design.phases))
    one_cell = specimen.is_periodic and max(specimen.tiles) == 1
    if design.structure:
        conditions = _own(elements, design.structure)
    elif (specimen.options.boundary or ("periodic" if one_cell else "ends")) == "ends":
        conditions = _between_ends(elements, design.physics)
    elif specimen.is_periodic:
        conditions = _periodic(elements, design.physics)
    else:
        raise InputError("--boundary periodic needs whole cells, with no skins or grips")
    if not (kept := len(conditions.elements.mesh.corners)):
        raise InputError(f"{design.name}: no body of it would carry a load, so a solver could not run it")
    if dropped := len(elements.mesh.corners) - kept:
        design.notes.append(f"{dropped:,} elements in loose bodies are left out, since nothing holds them")
    design.notes.append(conditions.summary)
    return conditions


def mean_gradients(physics: Physics, dim: int) -> dict[str, np.ndarray]:
    """Each periodic load case's (component, axis) gradient of the displacement or temperature."""
    if physics == "thermal":
        return {"xyz"[axis]: row[None] for axis, row in enumerate(np.eye(dim))}
    pairs = {"xyz"[i] + "xyz"[j]: np.outer(np.eye(dim)[i], np.eye(dim)[j]) for i, j in VOIGT[dim]}
    return {name: STRAIN * (pair + pair.T) / 2 for name, pair in pairs.items()}


def _periodic(elements: Elements, physics: Physics) -> Conditions:
    """The node REFX moves by the difference between the two x faces, and so on for each axis."""
    dim, shape = elements.mesh.dim, np.array(elements.phases.shape)
    torus = Mesh.of(elements.mesh.solid, [True] * dim)
    bodies = torus.bodies()[torus.numbers[tuple(elements.mesh.positions.T)]]
    endless = np.zeros(len(bodies), bool)
    for size, layer in zip(
        shape, elements.mesh.positions.T
    ):  # such a body is in every layer across some axis
        pairs = np.unique(bodies.astype(int) * (size + 1) + layer)
        endless |= np.bincount(pairs // (size + 1))[bodies] > size
    elements, bodies = elements.keeping(endless), bodies[endless]

    _, firsts, images = np.unique(torus.numbers[tuple(elements.mesh.positions.T)], True, True)
    image = firsts[images]
    nodes = np.flatnonzero(image != np.arange(len(image)))
    periods = (elements.steps[nodes] - elements.steps[image[nodes]]) // shape[::-1]
    lengths, references = shape[::-1] * elements.specimen.design.spacing, [f"REF{x}" for x in "XYZ"[:dim]]
    gradients = mean_gradients(physics, dim)
    what = f"Mean strain of {STRAIN:g}" if physics == "elastic" else "Mean gradient of 1 K/mm"
    steps = [
        Step(
            f"{what}: {name}",
            [(references[j], i, value * lengths[j]) for (i, j), value in np.ndenumerate(gradient)],
        )
        for name, gradient in gradients.items()
    ]
    faces = [f"{name}MAX" for axis, name in enumerate("XYZ"[:dim]) if elements.face(axis, True).any()]
    components = range(dim if physics == "elastic" else 1)
    held: Values = [
        (node, i, 0.0) for node in np.unique(bodies, return_index=True)[1].tolist() for i in components
    ]
    return Conditions(
        elements,
        f"the deck is periodic, with a step for each of {', '.join(gradients)}; see --boundary",
        held,
        steps,
        references + faces,  # Abaqus reports the tractions at the former, and CalculiX at the latter
        references=references,
        ties=np.column_stack([nodes, image[nodes], periods]),
    )


def _between_ends(elements: Elements, physics: Physics) -> Conditions:
    """Pressed between frictionless plates along the last axis, or held at two temperatures."""
    axis, bodies = elements.mesh.dim - 1, elements.mesh.bodies()
    through = np.isin(bodies, np.intersect1d(*(bodies[elements.face(axis, high)] for high in (False, True))))
    elements, bodies = elements.keeping(through), bodies[through]
    name, height = "XYZ"[axis], len(elements.phases) * elements.specimen.design.spacing
    low, high = f"{name}MIN", f"{name}MAX"
    if physics == "thermal":
        held: Values = [(low, 0, 0.0)]
        step = Step(f"Mean gradient of 1 K/mm along {name.lower()}", [(high, 0, height)])
    else:
        held, bottom = [(low, axis, 0.0)], np.flatnonzero(elements.face(axis, False))
        for body in np.unique(bodies):  # just enough to stop it sliding and turning
            feet = bottom[bodies[bottom] == body]
            left, right = (int(feet[end(elements.steps[feet, 0])]) for end in (np.argmin, np.argmax))
            held += [(left, 0, 0.0), *([(left, 1, 0.0), (right, 1, 0.0)] if axis == 2 else [])]
        step = Step(f"Compression by {STRAIN:.1%} along {name.lower()}", [(high, axis, -STRAIN * height)])
    summary = f"the deck has one step between {low} and {high}: {step.title.lower()}; see --boundary"
    return Conditions(elements, summary, held, [step], [high])


def _own(elements: Elements, structure: Structure) -> Conditions:
    def at_nodes(values: np.ndarray) -> np.ndarray:
        return values[tuple(elements.mesh.positions.T)]

    bodies = elements.mesh.bodies()
    elements = elements.keeping(np.isin(bodies, bodies[at_nodes(structure.supports).any(axis=1)]))
    supports, loads = at_nodes(structure.supports), at_nodes(structure.loads)
    if np.count_nonzero(loads) < np.count_nonzero(structure.loads):
        raise InputError(f"{elements.specimen.design.name}: a load acts where no supported material is")
    sets = {
        f"SUPPORT{number}": np.flatnonzero((supports == number).any(axis=1))
        for number in np.unique(supports[supports > 0])
    }
    steps = [
        Step(
            case,
            loads=[(node, i, load[node, i]) for node, i in np.argwhere(load).tolist()],
            gravity=gravity if gravity.any() else None,
        )
        for case, load, gravity in zip(structure.cases, np.moveaxis(loads, -1, 0), structure.gravity.T)
    ]
    held: Values = [(node, i, 0.0) for node, i in np.argwhere(supports).tolist()]
    summary = "the deck has the problem's supports, and a step for each of its load cases"
    return Conditions(elements, summary, held, steps, list(sets), sets)

"""VTK files of the elements and their solved fields."""

from collections.abc import Iterator
from pathlib import Path

import meshio
import numpy as np

from topozoo.evaluators.fem.element import VOIGT
from topozoo.evaluators.homogenisation import phases_of
from topozoo.evaluators.periodic import Solution, parities, solve_cell
from topozoo.export.conditions import STRAIN, mean_gradients
from topozoo.export.elements import Elements
from topozoo.export.options import SOLVING
from topozoo.export.specimen import Made, Specimen

ELEMENT_BYTES = {2: 180, 3: 330}
TENSOR = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)]  # ParaView's order

Case = tuple[str, np.ndarray, np.ndarray]  # its name, values (node, component) and stresses (element, entry)


def write_vtk(specimen: Specimen, path: Path) -> Made:
    design = specimen.design
    specimen.require_voxels(ELEMENT_BYTES[design.dim])
    grey = design.densities is not None
    density = specimen.grid(design.solid if design.densities is None else design.densities)
    elements = Elements(specimen, density > 0 if grey else specimen.grid(design.phases))
    on_elements = {"density": density[elements.mesh.solid].astype(np.float32)}
    on_nodes = {}
    if len(design.materials) > 1 and not grey:
        on_elements["material"] = elements.materials.astype(np.int32)
    if design.structure or (specimen.is_periodic and not grey):
        for name, values, stress in _load_cases(elements) if design.structure else _unit_cases(elements):
            if design.physics == "thermal":
                on_nodes[f"temperature{name}"] = values[:, 0].astype(np.float32)
                on_elements[f"flux{name}"] = _vectors(stress)
            else:
                on_nodes[f"displacement{name}"] = _vectors(values)
                on_elements[f"stress{name}"] = tensors = _tensors(stress, elements)
                normal = tensors[:, :3] - np.roll(tensors[:, :3], 1, axis=1)
                on_elements[f"von_mises{name}"] = np.sqrt(
                    (normal**2 / 2 + 3 * tensors[:, 3:] ** 2).sum(axis=1)
                )
    else:
        specimen.options.refuse(
            SOLVING, "a VTK file of grey values, skins, grips or cut cells, which is not solved"
        )
        design.notes.append("it holds only the density: fields are solved for whole 0/1 cells with no plates")
    cells = [("quad" if design.dim == 2 else "hexahedron", elements.corners)]
    mesh = meshio.Mesh(elements.points, cells, on_nodes, {name: [each] for name, each in on_elements.items()})
    mesh.write(
        path, path.suffix[1:].lower(), **({"compression": None} if path.suffix.lower() == ".vtu" else {})
    )
    return Elements(specimen, specimen.grid(design.phases)).made if grey else elements.made


def _load_cases(elements: Elements) -> Iterator[Case]:
    design = elements.specimen.design
    assert design.structure
    response = design.structure.analyse(design.solid.astype(float))
    values, stress = (
        response.displacement[tuple(elements.mesh.positions.T)],
        response.stress[elements.mesh.solid],
    )
    for case in range(count := len(design.structure.cases)):
        yield f"_{case + 1}" if count > 1 else "", values[..., case], stress[..., case]


def _unit_cases(elements: Elements) -> Iterator[Case]:
    """The steps of a periodic deck."""
    design, mesh = elements.specimen.design, elements.mesh
    mapping = {0: None, **dict(enumerate(design.solvable_materials(), 1))}
    phases = phases_of(mapping, design.physics, design.plane if design.dim == 2 else "strain")
    solution = solve_cell(design.phases, phases, design.physics, 1e-6, refine=1)
    stresses, size = solution.stress(), STRAIN if design.physics == "elastic" else 1.0
    voxels = tuple((mesh.origins % design.phases.shape).T)
    for case, (name, gradient) in enumerate(mean_gradients(design.physics, design.dim).items()):
        values = (
            size * _fluctuation(solution, case, mesh.positions % design.phases.shape)
            + elements.steps @ gradient.T
        )
        stress = np.moveaxis(stresses[case], 0, -1)[voxels] * (size if design.physics == "elastic" else -1.0)
        yield f"_{name}", values * design.spacing, stress


def _fluctuation(solution: Solution, case: int, nodes: np.ndarray) -> np.ndarray:
    """At nodes of the whole cell, from the part of it that was solved. An island has none."""
    mesh, nodes = solution.system.mesh, nodes.copy()
    cases, components = parities(solution.system.physics, mesh.dim)
    signs = np.ones((len(nodes), components.shape[1]))
    for axis, half in enumerate(mesh.solid.shape):
        beyond = nodes[:, axis] > half  # of which a periodic axis has none
        nodes[beyond, axis] = 2 * half - nodes[beyond, axis]
        signs[beyond] *= cases[axis, case] * components[axis]
    values = np.vstack([solution.fluctuation[..., case], np.zeros(components.shape[1])])
    return signs * values[mesh.numbers[tuple(nodes.T)]]


def _vectors(values: np.ndarray) -> np.ndarray:
    return np.pad(values.astype(np.float32), [(0, 0), (0, 3 - values.shape[1])])


def _tensors(voigt: np.ndarray, elements: Elements) -> np.ndarray:
    design, tensors = elements.specimen.design, np.zeros((len(voigt), 6), np.float32)
    tensors[:, [TENSOR.index(pair) for pair in VOIGT[design.dim]]] = voigt
    if design.dim == 2 and design.plane == "strain":
        poisson = np.array([material.poisson for material in design.materials])
        tensors[:, 2] = poisson[elements.materials - 1] * (voigt[:, 0] + voigt[:, 1])
    return tensors

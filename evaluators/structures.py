"""A supported, loaded body on a grid of square or cubic elements, and how a layout of it responds."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import ndimage

from topozoo.errors import InputError
from topozoo.evaluators.fem.element import Physics, corner_offsets, to_space
from topozoo.evaluators.fem.mesh import Mesh
from topozoo.evaluators.fem.solver import solve
from topozoo.evaluators.fem.system import System
from topozoo.evaluators.materials import Material, Plane


@dataclass(frozen=True, eq=False)
class Structure:
    """Any consistent units will do. A `Problem` makes them mm, N, MPa, tonne and mW.

    Grids are [row, col] or [z, row, col], and the grid of nodes is one longer on every axis. The components
    are x, y (and z), or the one temperature. Supports hold theirs at zero.
    """

    physics: Physics
    material: Material
    space: np.ndarray  # True where material may go
    supports: np.ndarray  # (*nodes, component): 0 if free, or else 1 + its support's place in `support_names`
    loads: np.ndarray  # (*nodes, component, case): forces, or heat flowing in
    gravity: np.ndarray  # (component, case): the acceleration under which the material has weight
    support_names: tuple[str, ...]
    cases: tuple[str, ...]
    spacing: float = 1.0
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)  # the corner of the grid with the least x, y (and z)
    thickness: float = 1.0  # of a 2D body
    plane: Plane = "stress"
    background: float = 0.0  # what fills the rest of the space, as a share of the material's moduli

    @property
    def dim(self) -> int:
        return self.space.ndim

    @property
    def depth(self) -> float:
        """An element's extent along z."""
        return self.thickness if self.dim == 2 else self.spacing

    @property
    def element_volume(self) -> float:
        return self.spacing**2 * self.depth

    @cached_property
    def moduli(self) -> np.ndarray:
        if self.physics == "thermal":
            return np.array([self.material.need("conductivity")])
        return np.array(self.material.lame(self.plane if self.dim == 2 else "strain"))

    @cached_property
    def weight(self) -> np.ndarray | None:
        """(component, case): the force of a solid element on each of its corners."""
        if not self.gravity.any():
            return None
        return self.gravity * self.material.need("density") * self.element_volume / 2**self.dim

    @cached_property
    def loaded_nodes(self) -> np.ndarray:
        """Flat indices in the grid of nodes."""
        return np.flatnonzero(self.loads.any(axis=(-2, -1)))

    @cached_property
    def held_nodes(self) -> np.ndarray:
        return np.flatnonzero(self.supports.any(axis=-1))

    @cached_property
    def footing(self) -> np.ndarray:
        """The elements that touch a support."""
        return self.elements_at(self.supports)

    def elements_at(self, values: np.ndarray) -> np.ndarray:
        """The elements of the space that touch a node at which any of `values` (*nodes, ...) is not zero."""
        nodes = np.asarray(values.any(axis=tuple(range(self.dim, values.ndim))))
        return self.space & np.any([nodes[corner] for corner in corner_slices(self.dim)], axis=0)

    def coordinates(self, nodes: np.ndarray) -> np.ndarray:
        """x, y (and z) of nodes, from their indices (node, axis) in the grid."""
        lowest = np.zeros(self.dim)
        lowest[-2] = self.space.shape[-2]
        return to_space(nodes - lowest) * self.spacing + self.origin[: self.dim]

    def supported(self, solid: np.ndarray) -> np.ndarray:
        """The bodies of `solid` that reach a support through the faces of their elements."""
        labels, count = ndimage.label(solid)
        reached = np.zeros(count + 1, dtype=bool)
        reached[labels[self.footing & solid]] = True
        return reached[labels]

    def free_motion(self, nodes: np.ndarray) -> str | None:
        """In words, a rigid motion that the supports leave to the body with these nodes (a mask)."""
        held = (self.supports > 0) & nodes[..., None]
        *place, component = np.nonzero(held)
        if self.physics == "thermal":
            return None if len(component) else "heat up without end"
        for axis in range(self.dim):
            if axis not in component:
                return f"slide along {'xyz'[axis]}"
        arms, along = to_space(np.stack(place, axis=1).astype(float)), np.eye(self.dim)[component]
        turns = [
            along[:, i] * arms[:, j] - along[:, j] * arms[:, i] for i, j in combinations(range(self.dim), 2)
        ]
        motions = np.column_stack([along, *turns])
        return "turn" if np.linalg.matrix_rank(motions) < motions.shape[1] else None

    def halved(self, axis: int) -> "Structure | None":
        """The first half along an array axis, if the second mirrors it. It has half the compliance."""
        across = self.dim - 1 - axis
        signs = np.where((np.arange(len(self.gravity)) == across) & (self.physics == "elastic"), -1, 1)[
            :, None
        ]
        held, half = self.supports > 0, self.space.shape[axis] // 2
        if not (
            self.space.shape[axis] % 2 == 0
            and np.array_equal(self.space, np.flip(self.space, axis))
            and np.array_equal(held, np.flip(held, axis))
            and np.array_equal(self.gravity, self.gravity * signs)
            and abs(self.loads - np.flip(self.loads, axis) * signs).max() <= 1e-6 * abs(self.loads).max()
        ):
            return None
        supports, loads = (grid.take(range(half + 1), axis) for grid in (self.supports, self.loads))
        loads.swapaxes(axis, 0)[-1] /= 2
        supports.swapaxes(axis, 0)[-1][..., signs[:, 0] < 0] = len(self.support_names) + 1
        space, names = self.space.take(range(half), axis), (*self.support_names, "mirror")
        halved = replace(self, space=space, supports=supports, loads=loads, support_names=names)
        halved.__dict__["footing"] = self.footing.take(range(half), axis)  # a mirror alone holds nothing up
        return halved

    def analyse(
        self,
        layout: np.ndarray,
        mass: np.ndarray | None = None,
        *,
        tolerance: float = 1e-6,
        guess: np.ndarray | None = None,
        device: Any = None,
    ) -> "Response":
        """Solve every load case.

        Args:
            layout: Each element's share of the material's moduli; 0 is void.
            mass: Its share of the material's weight, if that differs.
            tolerance: The relative error allowed in each compliance.
            guess: An earlier response's `displacement`, to start from.
            device: A PyTorch device for the iterative solver.
        """
        if layout.shape != self.space.shape:
            raise InputError(f"the layout has the shape {layout.shape}, and the space {self.space.shape}")
        mesh = Mesh.of(self.space if self.background else layout > 0)
        shares = self.background + (1 - self.background) * layout[mesh.solid]
        system = System(mesh, self.physics, np.multiply.outer(shares, self.moduli * self.depth))
        numbers, per_node = mesh.numbers.ravel(), self.loads.shape[-2:]
        if (numbers[self.loaded_nodes] < 0).any():
            raise InputError("a load acts where the layout has no material")
        loads, supports = np.zeros((mesh.nodes, *per_node)), np.zeros((mesh.nodes, per_node[0]), dtype=int)
        loads[numbers[self.loaded_nodes]] = self.loads.reshape(-1, *per_node)[self.loaded_nodes]
        if self.weight is not None:
            masses = (layout if mass is None else mass)[mesh.solid].repeat(2**self.dim)
            loads += np.multiply.outer(np.bincount(mesh.corners.ravel(), masses, mesh.nodes), self.weight)
        used = self.held_nodes[numbers[self.held_nodes] >= 0]
        supports[numbers[used]] = self.supports.reshape(-1, per_node[0])[used]
        start = None if guess is None else guess[mesh.numbers >= 0]
        field = solve(system, loads, supports > 0, tolerance=tolerance, guess=start, device=device)
        return Response(self, system, field, loads, supports)


@dataclass(frozen=True, eq=False)
class Response:
    """The last axis of every result is the load case. For heat, read temperature for displacement."""

    structure: Structure
    system: System
    field: np.ndarray  # this and the next two are by the mesh's nodes
    loads: np.ndarray
    supports: np.ndarray

    @property
    def compliance(self) -> np.ndarray:
        return np.einsum("nkc,nkc->c", self.loads, self.field)

    @property
    def displacement(self) -> np.ndarray:
        """(*nodes, component, case), with zeros where there is no element."""
        grid = np.zeros(self.structure.loads.shape)
        grid[self.system.mesh.numbers >= 0] = self.field
        return grid

    @property
    def deflection(self) -> np.ndarray:
        """The largest displacement of any node."""
        return np.linalg.norm(self.field, axis=1).max(axis=0)

    def deflection_of(self, solid: np.ndarray) -> np.ndarray:
        """The same, of these elements and the loaded nodes only."""
        watched = (to_nodes(solid) | self.structure.loads.any(axis=(-2, -1)))[self.system.mesh.numbers >= 0]
        return np.linalg.norm(self.field[watched], axis=1).max(axis=0) if watched.any() else self.deflection

    @property
    def reactions(self) -> np.ndarray:
        """(support, component, case): the total force of each support on the body, or its heat into it."""
        forces = self.system.forces(self.field) - self.loads
        numbers = range(1, len(self.structure.support_names) + 1)
        return np.array([np.einsum("nk,nkc->kc", self.supports == number, forces) for number in numbers])

    @cached_property
    def stress(self) -> np.ndarray:
        """(*grid, entry, case): each element's mean Voigt stress, or its heat flux."""
        structure, system = self.structure, self.system
        values = system.stresses(system.strains(self.field)) / (structure.spacing * structure.depth)
        grid = np.zeros((*system.mesh.solid.shape, *values.shape[1:]))
        grid[system.mesh.solid] = -values if structure.physics == "thermal" else values
        return grid

    @property
    def intensity(self) -> np.ndarray:
        """(*grid, case): von Mises stress, or the magnitude of the heat flux."""
        structure, entries = self.structure, np.moveaxis(self.stress, -2, 0)
        if structure.physics == "thermal":
            return np.linalg.norm(entries, axis=0)
        normal, shear = entries[: structure.dim], entries[structure.dim :]
        if structure.dim == 2:
            constraint = structure.material.need("poisson") if structure.plane == "strain" else 0
            normal = np.concatenate([normal, constraint * normal.sum(axis=0, keepdims=True)])
        return np.sqrt(
            ((normal - np.roll(normal, 1, axis=0)) ** 2).sum(axis=0) / 2 + 3 * (shear**2).sum(axis=0)
        )


def corner_slices(dim: int) -> list[tuple[slice, ...]]:
    """For each corner of an element, the part of the grid of nodes that is that corner of every element."""
    return [tuple(slice(step, None if step else -1) for step in offset) for offset in corner_offsets(dim)]


def to_nodes(values: np.ndarray) -> np.ndarray:
    """For each node, the sum over the elements that touch it. For a mask, whether any does."""
    nodes = np.zeros([size + 1 for size in values.shape], dtype=values.dtype)
    for corner in corner_slices(values.ndim):
        nodes[corner] += values
    return nodes

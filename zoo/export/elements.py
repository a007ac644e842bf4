"""A specimen as finite elements: one square or cube for each voxel, as the evaluators solve it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topozoo.evaluators.fem.element import to_space
from topozoo.evaluators.fem.mesh import Mesh
from topozoo.export.specimen import Made, Specimen
from topozoo.geometry.printing import count_bodies, count_pores

# The core's corners in the order of Abaqus, NASTRAN and VTK: anticlockwise from above, the lower face first.
ORDER = [2, 3, 1, 0, 6, 7, 5, 4]


@dataclass(frozen=True)
class Elements:
    specimen: Specimen
    phases: np.ndarray  # over the specimen's grid

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh.of(self.phases > 0)

    @cached_property
    def steps(self) -> np.ndarray:
        """(node, axis): how many voxels it lies along x, y (and z) from the grid's lowest corner."""
        steps = to_space(self.mesh.positions)
        steps[:, 1] += self.phases.shape[-2]
        return steps

    @property
    def points(self) -> np.ndarray:
        """(node, 3), in mm."""
        points = self.specimen.place(self.steps + self.specimen.bounds[0])
        return np.pad(points, [(0, 0), (0, 3 - self.mesh.dim)])

    @property
    def corners(self) -> np.ndarray:
        return self.mesh.corners[:, ORDER[: 2**self.mesh.dim]]

    @property
    def materials(self) -> np.ndarray:
        """Each element's, from 1."""
        return self.phases[self.mesh.solid]

    @property
    def made(self) -> Made:
        design = self.specimen.design
        solid = np.isin(self.phases, np.unique(design.phases[design.solid]))
        return count_made(self.specimen, solid)

    def face(self, axis: int, high: bool) -> np.ndarray:
        """Which nodes are on the low or the high face of the grid along x, y or z."""
        return self.steps[:, axis] == high * self.phases.shape[-1 - axis]

    def keeping(self, nodes: np.ndarray) -> "Elements":
        """Only the elements of these nodes, which make up whole bodies."""
        if nodes.all():
            return self
        return Elements(self.specimen, self.phases * self.mesh.on_grid(nodes[self.mesh.corners[:, 0]]))


def count_made(specimen: Specimen, solid: np.ndarray) -> Made:
    """Of the specimen's grid."""
    spacing, flat = specimen.design.spacing, solid.ndim == 2
    size = [side * spacing for side in solid.shape[::-1]] + [specimen.thickness] * flat
    volume = float(solid.mean() * np.prod(size))
    return Made(np.array(size), volume, count_bodies(solid, False), count_pores(solid, False))

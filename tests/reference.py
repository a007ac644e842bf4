"""Plain float64 finite elements on SciPy's sparse direct solver. Shares no code with the product.

`young`, `poisson` and `conductivity` are numbers, or arrays with the cell's shape.
"""

from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import eigs, splu

PAIRS = {2: [(0, 0), (1, 1), (0, 1)], 3: [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]}
GAUSS = (0.5 - 0.5 / np.sqrt(3), 0.5 + 0.5 / np.sqrt(3))


def upright(cell):
    """cell[row, col] or cell[z, row, col] as grid[x, y] or grid[x, y, z]."""
    return np.flip(np.asarray(cell, dtype=float), -2).T


def corners(dim):
    return np.array(list(product((0, 1), repeat=dim)))


def gradients(point):
    """(axis, corner): the gradients of the shape functions at a point of the unit element."""
    dim = len(point)
    weights = np.where(corners(dim), point, 1 - np.array(point))
    slopes = 2 * corners(dim) - 1
    return np.array([slopes[:, axis] * np.delete(weights, axis, 1).prod(1) for axis in range(dim)])


def strains(point):
    dim, gradient = len(point), gradients(point)
    matrix = np.zeros((len(PAIRS[dim]), 2**dim * dim))
    for row, (i, j) in enumerate(PAIRS[dim]):
        matrix[row, i::dim] = gradient[j]
        matrix[row, j::dim] = gradient[i]
    return matrix


def hooke(young, poisson, dim, plane):
    """(element, entry, entry), by inverting the 3D compliance."""
    compliance = np.zeros((len(poisson), 6, 6))
    compliance[:, :3, :3] = -poisson[:, None, None]
    compliance[:, range(3), range(3)] = 1
    compliance[:, range(3, 6), range(3, 6)] = 2 * (1 + poisson[:, None])
    keep = np.ix_(range(len(poisson)), [0, 1, 5], [0, 1, 5])
    if dim == 3:
        return young[:, None, None] * np.linalg.inv(compliance)
    unit = np.linalg.inv(compliance[keep]) if plane == "stress" else np.linalg.inv(compliance)[keep]
    return young[:, None, None] * unit


def assemble(matrices, unknowns, size):
    rows, cols = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None, :])
    return sp.csc_array((matrices.ravel(), (rows.ravel(), cols.ravel())), shape=(size, size))


def element_unknowns(solid, node_shape, components):
    """(element, unknown), wrapping around any axis that has as many nodes as elements."""
    places = np.argwhere(solid)[:, None] + corners(solid.ndim)
    nodes = np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), node_shape, mode="wrap")
    return (nodes[..., None] * components + np.arange(components)).reshape(len(nodes), -1)


def homogenise(solid, tensors, operator):
    operators = np.array([operator(point) for point in product(GAUSS, repeat=solid.ndim)])
    if not solid.any():
        return np.zeros(tensors.shape[1:])
    unknowns = element_unknowns(solid, solid.shape, operators.shape[2] // 2**solid.ndim)
    used, unknowns = np.unique(unknowns, return_inverse=True)
    matrices = np.einsum("pia,eij,pjb->eab", operators, tensors, operators, optimize=True) / len(operators)
    matrix = assemble(matrices, unknowns, len(used))
    loads = np.zeros((len(used), tensors.shape[1]))
    np.add.at(loads, unknowns, -operators.mean(0).T @ tensors)
    # Faint springs hold whatever floats; refinement then removes their effect.
    springs = sp.diags_array(1e-13 * (matrix.diagonal() + matrices.max() * 1e-12))
    factor = splu((matrix + springs).tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    field = factor.solve(loads)
    field += factor.solve(loads - matrix @ field)
    total = np.eye(tensors.shape[1]) + operators[:, None] @ field[unknowns]
    return np.einsum("peik,peil->kl", total, tensors @ total) / len(operators) / solid.size


def conductivity(cell, conductivity=1.0):
    grid = upright(np.asarray(cell) * conductivity)
    return homogenise(grid > 0, grid[grid > 0][:, None, None] * np.eye(grid.ndim), gradients)


def stiffness(cell, young=1.0, poisson=0.3, plane="stress"):
    grid, ratios = upright(np.asarray(cell) * young), upright(np.broadcast_to(poisson, np.shape(cell)))
    return homogenise(grid > 0, hooke(grid[grid > 0], ratios[grid > 0], grid.ndim, plane), strains)


def dynamic_matrices(cell, young, poisson, density, pixel, plane):
    """K and M of a 2D cell with no seams, and each unknown's (x, y) in pixels."""
    solid = upright(cell) > 0
    young, poisson, density = (
        upright(np.broadcast_to(value, np.shape(cell)))[solid] for value in (young, poisson, density)
    )
    points = list(product(GAUSS, repeat=2))
    operators = np.array([strains(point) for point in points])
    values = np.array([np.where(corners(2), point, 1 - np.array(point)).prod(1) for point in points])
    stiffnesses = (
        np.einsum("pia,eij,pjb->eab", operators, hooke(young, poisson, 2, plane), operators, optimize=True)
        / 4
    )
    masses = density[:, None, None] * pixel**2 * np.kron(values.T @ values / 4, np.eye(2))
    node_shape = np.array(solid.shape) + 1
    used, unknowns = np.unique(element_unknowns(solid, node_shape, 2), return_inverse=True)
    x, y = np.unravel_index(used // 2, node_shape)
    return assemble(stiffnesses, unknowns, len(used)), assemble(masses, unknowns, len(used)), x, y


def tie(x, y, phases):
    """The matrix that copies each distinct (x, y, component) to the unknowns there, times their phases."""
    _, twins = np.unique((x * (y.max() + 1) + y) * 2 + np.arange(len(x)) % 2, return_inverse=True)
    return sp.csc_array((phases, (np.arange(len(x)), twins)))


def transmission(cell, frequencies, *, young, poisson, density, size, loss, plane="stress"):
    """In dB, by one complex solve per frequency."""
    rows, cols = np.shape(cell)
    stiff, mass, x, y = dynamic_matrices(cell, young, poisson, density, size / cols, plane)
    ties = tie(x % cols, y, np.ones(len(x)))
    bottom, top, vertical = (ties.T @ flags > 0 for flags in (y == 0, y == rows, np.arange(len(x)) % 2))
    outputs = []
    for frequency in frequencies:
        matrix = (ties.T @ ((1 + 1j * loss) * stiff - (2 * np.pi * frequency) ** 2 * mass) @ ties).tocsc()
        motion = (bottom & vertical).astype(complex)
        motion[~bottom] = splu(matrix[~bottom][:, ~bottom], "MMD_AT_PLUS_A", 0.01).solve(
            -(matrix @ motion)[~bottom]
        )
        outputs.append(motion[top & vertical].mean())
    return 20 * np.log10(np.abs(outputs))


def bloch_frequencies(cell, wavevector, count, *, young, poisson, density, size, plane="stress"):
    """In Hz, for (kx, ky) in units of pi over the cell's width and height."""
    rows, cols = np.shape(cell)
    stiff, mass, x, y = dynamic_matrices(cell, young, poisson, density, size / cols, plane)
    ties = tie(
        x % cols, y % rows, np.exp(1j * np.pi * (wavevector[0] * (x // cols) + wavevector[1] * (y // rows)))
    )
    stiff, mass = ((ties.conj().T @ matrix @ ties).tocsc() for matrix in (stiff, mass))
    values = eigs(stiff, count + 4, mass, sigma=0, v0=np.random.default_rng(0).random(mass.shape[0]))[0]
    return np.sqrt(np.sort(values.real)[:count]) / (2 * np.pi)


def structure(cells, body):
    """Each load case's compliance and largest motion. Only the data of `body` are read."""
    dim, material = cells.ndim, body.material
    shares = upright(body.space * np.where(cells, 1.0, body.background))
    solid, nodes = shares > 0, np.array(shares.shape) + 1
    if body.physics == "thermal":
        operator, unit = gradients, material.conductivity * np.eye(dim)
    else:
        operator, unit = (
            strains,
            hooke(np.array([material.young]), np.array([material.poisson]), dim, body.plane)[0],
        )
    depth = body.thickness if dim == 2 else body.spacing
    element = np.mean([operator(point).T @ unit @ operator(point) for point in product(GAUSS, repeat=dim)], 0)
    components, _ = body.gravity.shape
    unknowns = element_unknowns(solid, nodes, components)
    matrix = assemble(depth * shares[solid][:, None, None] * element, unknowns, nodes.prod() * components)

    def by_unknown(grid):
        return np.flip(grid, dim - 2).transpose(*range(dim)[::-1], dim, dim + 1).reshape(matrix.shape[0], -1)

    loads = by_unknown(body.loads).copy()
    weight = body.gravity * (material.density or 0) * body.spacing**2 * depth / 2**dim
    np.add.at(loads, unknowns[upright(cells)[solid] > 0], np.tile(weight, (2**dim, 1)))
    free = np.setdiff1d(unknowns, np.flatnonzero(by_unknown(body.supports[..., None])))
    field = np.zeros(loads.shape)
    factor = splu(matrix[free][:, free].tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    field[free] = factor.solve(loads[free])
    return (loads * field).sum(0), np.linalg.norm(field.reshape(nodes.prod(), components, -1), axis=1).max(0)

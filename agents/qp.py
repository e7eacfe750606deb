"""Convex quadratic programmes whose rows may be missed at a price, so that each has a solution."""

import numpy as np

from lteam.agents.arrays import Array, Box

MANY_ROWS = 150  # from here on, sparse matrices repay the import of SciPy
# Far tighter than PIQP's own, because an equality must hold to a millionth.
TOLERANCES = {
    "eps_abs": 1e-10,
    "eps_rel": 1e-13,
    "eps_duality_gap_abs": 1e-10,
    "eps_duality_gap_rel": 1e-12,
    "max_iter": 50,
}


def solve_qp(
    hessian: Array,
    gradient: Array,
    rows: Array,
    levels: Array,
    equal: Array,
    price: Array,
    box: Box,
) -> tuple[Array, Array]:
    """The best step in the box, and each row's multiplier.

    A row's value is `level + row @ step`. It pays its `price` for each unit below zero and, if it
    is one of the `equal` ones, for each unit above.
    """
    # A row that no step can change, or break, would only slow the solver down. Nor does it matter
    # by how much a row is out of reach, and a huge level would cost the others their precision.
    reach = np.abs(rows) @ np.abs(box).max(axis=0)
    live = (reach > 0) & (equal | (levels < reach))
    levels, multipliers = levels.clip(-2 * reach, 2 * reach), np.zeros(len(rows))
    step, multipliers[live] = _solve(
        hessian, gradient, rows[live], levels[live], equal[live], price[live], box
    )
    return np.clip(np.nan_to_num(step), *box), np.nan_to_num(multipliers)


def _solve(
    hessian: Array,
    gradient: Array,
    rows: Array,
    levels: Array,
    equal: Array,
    price: Array,
    box: Box,
) -> tuple[Array, Array]:
    import piqp

    # The variables are the step, each row's shortfall, and the excess of each equal one.
    misses = np.hstack([np.eye(len(rows)), -np.eye(len(rows))[:, equal]])
    matrix, size, count = np.hstack([rows, misses]), len(gradient), misses.shape[1]
    curvature = np.zeros((size + count, size + count))
    curvature[:size, :size] = hessian
    solver, form = piqp.DenseSolver(), np.asfortranarray
    if count > MANY_ROWS + 2 * size:
        from scipy.sparse import csc_matrix

        solver, form = piqp.SparseSolver(), csc_matrix
    for name, value in TOLERANCES.items():
        setattr(solver.settings, name, value)
    solver.setup(
        P=form(curvature),
        c=np.concatenate([gradient, price, price[equal]]),
        A=form(matrix[equal]),
        b=-levels[equal],
        G=form(matrix[~equal]),
        h_l=-levels[~equal],
        x_l=np.concatenate([box[0], np.zeros(count)]),
        x_u=np.concatenate([box[1], np.full(count, np.inf)]),
    )
    solver.solve()  # if it has not converged, its last iterate is still worth a line search
    found, multipliers = solver.result, np.empty(len(rows))
    multipliers[equal], multipliers[~equal] = -found.y, found.z_l
    return found.x[:size], multipliers

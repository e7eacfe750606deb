"""Convex quadratic programmes with elastic constraints, so that each has a solution."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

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
    penalty: Array,
    box: Box,
) -> tuple[Array, Array]:
    """The best step in the box, and each row's multiplier.

    A row's value is `level + row @ step`. It pays its `penalty` for each unit below zero and, if it
    is one of the `equal` ones, for each unit above.
    """
    # A row that no step can change, or break, would only slow the solver down. Nor does it matter
    # by how much a row is out of reach, and a huge level would cost the others their precision.
    reach = np.abs(rows) @ np.abs(box).max(axis=0)
    live = (reach > 0) & (equal | (levels < reach))
    levels = levels.clip(-2 * reach, 2 * reach)
    exact, least = live & equal, live & ~equal

    # The variables are the step, each live row's shortfall, and the excess of each exact one.
    misses = np.arange(len(rows))[:, None] == np.flatnonzero(live)
    matrix = np.hstack([rows, misses, -1.0 * misses[:, equal[live]]])
    size, count = len(gradient), matrix.shape[1] - len(gradient)
    curvature = np.zeros((size + count, size + count))
    curvature[:size, :size] = hessian
    solver, form = _solver(sparse=count > MANY_ROWS + 2 * size)
    solver.setup(
        P=form(curvature),
        c=np.concatenate([gradient, penalty[live], penalty[exact]]),
        A=form(matrix[exact]),
        b=-levels[exact],
        G=form(matrix[least]),
        h_l=-levels[least],
        x_l=np.concatenate([box[0], np.zeros(count)]),
        x_u=np.concatenate([box[1], np.full(count, np.inf)]),
    )
    solver.solve()  # if it has not converged, its last iterate is still worth a line search
    found, multipliers = solver.result, np.zeros(len(rows))
    multipliers[exact], multipliers[least] = -found.y, found.z_l
    return np.clip(np.nan_to_num(found.x[:size]), *box), np.nan_to_num(multipliers)


def _solver(sparse: bool) -> tuple[Any, Callable[[Array], Any]]:
    """A solver, and the form in which it takes its matrices."""
    import piqp

    solver = piqp.SparseSolver() if sparse else piqp.DenseSolver()
    for name, value in TOLERANCES.items():
        setattr(solver.settings, name, value)
    return solver, import_module("scipy.sparse").csc_matrix if sparse else np.asfortranarray

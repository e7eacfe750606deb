"""Convex quadratic programmes whose rows may be missed at a price, so that each has a solution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FAR = 1e12  # PIQP takes a level of 1e30 for none at all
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
    box: tuple[Array, Array],
) -> tuple[Array, Array]:
    """The best step in the box, and each row's multiplier.

    A row's value is `level + row @ step`. It pays its `price` for each unit below zero and, if it
    is one of the `equal` ones, for each unit above.
    """
    import piqp

    # The variables are the step, each row's shortfall, and the excess of each equal one.
    misses = np.hstack([np.eye(len(rows)), -np.eye(len(rows))[:, equal]])
    matrix, size, count = np.hstack([rows, misses]), len(gradient), misses.shape[1]
    curvature = np.zeros((size + count, size + count))
    curvature[:size, :size] = hessian
    levels = levels.clip(-FAR, FAR)
    solver = piqp.DenseSolver()
    for name, value in TOLERANCES.items():
        setattr(solver.settings, name, value)
    solver.setup(
        P=np.asfortranarray(curvature),
        c=np.concatenate([gradient, price, price[equal]]),
        A=np.asfortranarray(matrix[equal]),
        b=-levels[equal],
        G=np.asfortranarray(matrix[~equal]),
        h_l=-levels[~equal],
        x_l=np.concatenate([box[0], np.zeros(count)]),
        x_u=np.concatenate([box[1], np.full(count, np.inf)]),
    )
    solver.solve()  # if it has not converged, its last iterate is still worth a line search
    found, multipliers = solver.result, np.empty(len(rows))
    multipliers[equal], multipliers[~equal] = -found.y, found.z_l
    return np.clip(np.nan_to_num(found.x[:size]), *box), np.nan_to_num(multipliers)

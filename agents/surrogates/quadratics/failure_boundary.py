"""Where a model fails, a plane between its failed and successful calls serves as one more limit."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.qp import solve_qp


def fit_boundary(good: Array, failed: Array) -> tuple[float, Array]:
    """The level at the centre and the slopes of the widest gap between two sets of offsets.

    This is a linear support vector machine on `good` and `failed`, each (calls, inputs).
    The plane is positive on the side of the centre. Each step onto it halves the gap.
    """
    n = good.shape[1]
    good, failed = (
        side[np.argsort((side**2).sum(axis=1), kind="stable")[: settings.BOUNDARY_CALLS * (n + 1)]]
        for side in (good, failed)
    )
    size = float(np.linalg.norm(failed[0])) or 1.0
    signs = np.r_[np.ones(len(good)), -np.ones(len(failed))]
    points = np.vstack([good, failed]) / size
    lengths = 1 + np.linalg.norm(points, axis=1)
    rows = np.column_stack([points, np.ones(len(points))]) * (signs / lengths)[:, None]
    # The region need not be flat, so far calls may end up on the wrong side.
    penalties = settings.FAR_PENALTY + settings.NEAR_PENALTY / lengths
    equal = np.zeros(len(rows), bool)
    box = (np.r_[np.full(n, -1e3), 1.0], np.full(n + 1, 1e3))
    hessian = np.diag(np.r_[np.full(n, 1e-2), 1e-6])
    plane, _ = solve_qp(hessian, np.zeros(n + 1), rows, -1 / lengths, equal, penalties, box)
    return float(plane[-1]), plane[:-1] / size

"""Points in two objectives, both to be low. A front has rising `x`, and so falling `y`."""

import numpy as np

from lteam.agents.arrays import Array


def undominated(points: Array) -> Array:
    """The places of the points that make up the front. Of equal ones, the first."""
    order = np.lexsort(points.T[::-1])
    lowest = np.minimum.accumulate(points[order, 1])
    kept: Array = order[lowest < np.r_[np.inf, lowest[:-1]]]
    return kept


def best_subset(points: Array, bonuses: Array, most: int) -> tuple[Array, float]:
    """The places of the `most` points of a front that dominate the largest area below (0, 0), and
    that area. A point's bonus counts as area.

    With V[k, j] the most for k points of which j has the highest x, and `w`, `h` = -x, -y:

        V[k, j] = max over i < j of V[k - 1, i] + w[j] (h[j] - h[i])
    """
    widths, heights = np.maximum(-points, 0).T
    added = widths * (heights - heights[:, None]) + bonuses
    added[np.tril_indices(len(points))] = -np.inf
    values, befores = widths * heights + bonuses, []
    for _ in range(min(most, len(points)) - 1):
        totals = values[:, None] + added
        befores.append(totals.argmax(axis=0))
        values = totals.max(axis=0)
    chosen = [values.argmax()]
    for before in reversed(befores):
        chosen.append(before[chosen[-1]])
    return np.array(chosen[::-1]), float(values.max())

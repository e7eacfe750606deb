"""Convex quadratic programmes whose rows may be missed at a price, so that each has a solution."""

import numpy as np

from lteam.agents.quotes.coordinates import Array


def solve_qp(
    hessian: Array,
    gradient: Array,
    rows: Array,
    levels: Array,
    prices: tuple[Array, Array],
    box: tuple[Array, Array],
) -> tuple[Array, Array]:
    """The best step in the box, and each row's multiplier, by Mehrotra's interior-point method.

    A row's value is `level + row @ step`. It pays the first of its `prices` for each unit above
    zero, and the second for each unit below.
    """
    (m, n), (low, high) = rows.shape, box
    over, under, above, below = (
        slice(0, m),
        slice(m, 2 * m),
        slice(2 * m, 2 * m + n),
        slice(2 * m + n, None),
    )
    step = np.clip(0.0, low + 0.2 * (high - low), high - 0.2 * (high - low))
    multipliers = np.where(prices[0] > 0, 0.0, 1.0)
    dual = np.concatenate([prices[0] + multipliers, prices[1] - multipliers, np.ones(2 * n)])
    slack = np.concatenate([1 / dual[: 2 * m], step - low, high - step])
    slack[over] += np.where(prices[0] > 0, 0.0, np.maximum(levels + rows @ step, 0))
    dual[2 * m :] = 1 / np.maximum(slack[2 * m :], 0.1)
    diagonal = np.diag_indices(n)

    def newton(target: Array) -> tuple[Array, Array, Array, Array, float]:
        by_dual, by_slack = target / dual, target / slack
        pull = (by_dual[over] - by_dual[under] - missed) * stiffness
        move = np.linalg.solve(system, by_slack[above] - by_slack[below] - tilt + pull @ rows)
        shift = pull - stiffness * (rows @ move)
        d_dual = np.concatenate([shift, -shift, move, -move])
        d_slack = d_dual.copy()
        d_slack[: 2 * m] = (by_dual - ratio * d_dual)[: 2 * m]
        d_dual[2 * m :] = (by_slack - d_slack / ratio)[2 * m :]
        worst = -min((d_slack / slack).min(), (d_dual / dual).min())
        return move, shift, d_slack, d_dual, 1.0 if worst < 0.995 else 0.995 / worst

    for _ in range(50):
        products = slack * dual
        gap = products.sum()
        missed = levels + rows @ step - slack[over] + slack[under]
        if gap < 1e-11 * len(slack) and missed @ missed < 1e-20:
            break
        tilt = hessian @ step + gradient - multipliers @ rows - dual[above] + dual[below]
        ratio = slack / dual
        stiffness = 1 / (ratio[over] + ratio[under] + 1e-10)
        system = hessian + (rows.T * stiffness) @ rows
        system[diagonal] += 1 / ratio[above] + 1 / ratio[below] + 1e-14 * system[diagonal]
        _, _, d_slack, d_dual, length = newton(-products)
        shrink = (slack + length * d_slack) @ (dual + length * d_dual) / gap
        centre = max(shrink**3 * gap / len(slack), 1e-13)
        move, shift, d_slack, d_dual, length = newton(centre - products - length * d_slack * d_dual)
        step += length * move
        multipliers += length * shift
        slack += length * d_slack
        dual += length * d_dual
    return np.clip(step, low, high), multipliers

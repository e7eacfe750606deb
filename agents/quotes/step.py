"""The best step that the quotes promise, found without calling any model."""

from dataclasses import dataclass

import numpy as np

from lteam.agents.quotes.axes import Array
from lteam.agents.quotes.market import Market
from lteam.agents.quotes.qp import solve_qp
from lteam.agents.quotes.tune import T

PRICE = 1e3  # of missing a limit, against a score with a slope of 1
Box = tuple[Array, Array]


@dataclass(frozen=True)
class Step:
    offset: Array
    score: float  # its change, as estimated
    rows: Array
    multipliers: Array
    box: Box

    @property
    def length(self) -> float:
        return float(np.abs(self.offset).max())


def shortfall(market: Market, rows: Array) -> Array:
    """By how much each row is missed."""
    return np.where(market.equal, np.abs(rows), np.maximum(-rows, 0))


def plan(
    market: Market,
    box: Box,
    start: Step | None = None,
    reserve: Array | float = 0.0,
    restraint: float = 1e-5,
) -> Step:
    """Minimize the estimate by sequential quadratic programming.

    Each row keeps its `reserve` to spare, and `restraint` weighs the length of the step.
    """
    low, high = box
    offset = np.clip(start.offset if start else market.origin, low, high)
    multipliers = start.multipliers if start else np.zeros(len(market.equal))
    moving = high - low > 1e-12
    price = np.full(len(market.equal), PRICE)
    stiffness = np.full(market.size, restraint)
    score, rows = market.estimate(offset)
    weights = np.zeros(len(rows))
    for _ in range(int(T("inner", 8)) if moving.any() else 0):
        at = market.expand(offset, multipliers)
        gradient, jacobian = at.slopes[0], at.slopes[1:]
        hessian = (at.hessian + np.diag(stiffness))[moving][:, moving]
        jacobian, levels = jacobian[:, moving], rows - reserve
        room = ((low - offset)[moving], (high - offset)[moving])
        # Rows that no step in the box can break, or mend, only slow the solver down.
        swing = np.abs(jacobian) @ (room[1] - room[0])
        live = (swing > 0) & (market.equal | (levels < swing))
        move, multipliers = np.zeros(market.size), np.zeros(len(rows))
        move[moving], multipliers[live] = solve_qp(
            _convex(hessian, jacobian[market.equal]),
            (gradient + stiffness * offset)[moving],
            jacobian[live],
            levels[live],
            ((price * market.equal)[live], price[live]),
            room,
        )
        weights = np.maximum(1.5 * np.abs(multipliers) + 1e-3, weights / 2)
        tries = offset + np.array([0, 1, 0.5, 0.25, 0.1, 0.03, 0.005])[:, None] * move
        scores, all_rows = market.estimate(tries)
        merits = scores + tries**2 @ stiffness / 2 + shortfall(market, all_rows - reserve) @ weights
        # A full step along a curved limit misses it a little, which the next one mends.
        full = merits[1] < merits[0] or np.abs(move).max() < T("full", 0.1) * np.abs(offset).max()
        best = 1 if full else int(merits.argmin())
        offset, score, rows = tries[best], scores[best], all_rows[best]
        missed = shortfall(market, rows - reserve)[live].max(initial=0)
        length = np.abs(offset).max()
        settled = np.abs(move).max() < T("settle", 0.03) * length and missed < 1e-4 * length**2 + 1e-9
        if not best or settled or np.abs(move).max() < 1e-4 * length + 1e-9:
            break
    return Step(offset, float(score), rows, multipliers, box)


def _convex(hessian: Array, equalities: Array) -> Array:
    """The nearest positive curvature, changed as little as can be along the equalities."""
    if len(equalities):
        _, sizes, ways = np.linalg.svd(equalities)
        along = ways[(sizes > 1e-9).sum() :]
        if len(along):
            reduced = _convex(along @ hessian @ along.T, equalities[:0])
            across = np.eye(len(hessian)) - along.T @ along
            return along.T @ reduced @ along + 1e-6 * across
    values, vectors = np.linalg.eigh(hessian)
    return (vectors * np.maximum(values, 1e-6)) @ vectors.T

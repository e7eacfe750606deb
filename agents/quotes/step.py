"""The best step that the quotes promise, found without calling any model."""

from dataclasses import dataclass

import numpy as np

from lteam.agents.arrays import Array, Box
from lteam.agents.qp import solve_qp
from lteam.agents.quotes.market import Market

PRICE = 1e3  # of missing a row, against a score with a slope of 1
LOOSE = 1e-5  # a restraint that only keeps values from moving for no reason
ITERATIONS = 8
SHARES = np.array([0, 1, 0.5, 0.25, 0.1, 0.03, 0.005])[:, None]  # of a move, in a line search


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


def plan(
    market: Market,
    box: Box,
    start: Step | None = None,
    reserve: Array | float = 0.0,
    restraint: float = LOOSE,
) -> Step:
    """Minimize the estimate by sequential quadratic programming.

    Each row keeps its `reserve` to spare, and `restraint` weighs the length of the step.
    """
    (low, high), equal = box, market.equal
    offset = np.clip(start.offset if start else market.origin, low, high)
    multipliers = start.multipliers if start else np.zeros(len(equal))
    moving, weights = high - low > 1e-12, np.zeros(len(equal))
    score, rows = market.estimate(offset)
    for _ in range(ITERATIONS if moving.any() else 0):
        at = market.expand(offset, multipliers)
        if not np.abs(at.hessian).max() + np.abs(at.slopes).max() < 1e12:
            break  # the quotes have been read far beyond what they can tell
        hessian = at.hessian[moving][:, moving] + restraint * np.eye(moving.sum())
        jacobian, levels = at.slopes[1:, moving], rows - reserve
        room = ((low - offset)[moving], (high - offset)[moving])
        move = np.zeros(market.size)
        move[moving], multipliers = solve_qp(
            _convex(hessian, jacobian[equal]),
            (at.slopes[0] + restraint * offset)[moving],
            jacobian,
            levels,
            equal,
            np.full(len(rows), PRICE),
            room,
        )
        weights = np.maximum(1.5 * np.abs(multipliers) + 1e-3, weights / 2)
        tries = offset + SHARES * move
        scores, outcomes = market.estimate(tries)
        missed = market.shortfall(outcomes - reserve)
        merits = scores + restraint * (tries**2).sum(axis=1) / 2 + missed @ weights
        size = np.abs(move).max()
        # A short move along a curved limit misses it a little, which the next one mends.
        full = merits[1] < merits[0] or size < 0.1 * np.abs(offset).max()
        best = 1 if full else int(np.nan_to_num(merits, nan=np.inf).argmin())
        if not best:
            break
        offset, score, rows = tries[best], scores[best], outcomes[best]
        length = np.abs(offset).max()
        exact = missed[best, jacobian.any(axis=1)].max(initial=0) < 1e-4 * length**2 + 1e-9
        if size < (0.03 if exact else 1e-4) * length + 1e-9:
            break
    return Step(offset, float(score), rows, multipliers, box)


def _convex(hessian: Array, equalities: Array) -> Array:
    """The nearest positive curvature. Across equalities, which fix the move, it is dropped."""
    _, sizes, ways = np.linalg.svd(equalities)
    along = ways[(sizes > 1e-9).sum() :]
    values, vectors = np.linalg.eigh(along @ hessian @ along.T)
    ways = along.T @ vectors
    convex: Array = (ways * np.maximum(values, 0)) @ ways.T + 1e-6 * np.eye(len(hessian))
    return convex

"""The best step in the team model, found without a call."""

from dataclasses import dataclass

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array, Box
from lteam.agents.mediator.continuous.team_model import TeamModel
from lteam.agents.qp import solve_qp


@dataclass(frozen=True)
class Step:
    offset: Array
    score: float  # its change, as estimated
    constraints: Array
    multipliers: Array
    box: Box

    @property
    def length(self) -> float:
        return float(np.abs(self.offset).max())


def plan(
    model: TeamModel,
    box: Box,
    start: Step | None = None,
    reserve: Array | float = 0.0,
    damping: float = settings.LOOSE_DAMPING,
) -> Step:
    """Minimize the estimate by sequential quadratic programming.

    It minimizes `score(d) + damping * |d|² / 2 + PENALTY * violation(constraints(d) - reserve)`
    over the offsets `d` in the box, with a line search on each quadratic programme's move.
    """
    (low, high), equal = box, model.equal
    offset = np.clip(start.offset if start else model.origin, low, high)
    multipliers = start.multipliers if start else np.zeros(len(equal))
    moving, weights = high - low > 1e-12, np.zeros(len(equal))
    active = equal
    score, constraints = model.estimate(offset)
    for iteration in range(settings.SQP_ITERATIONS if moving.any() else 0):
        at = model.expand(offset, multipliers)
        if not np.abs(at.hessian).max() + np.abs(at.slopes).max() < settings.HUGE:
            break  # the local models have been read far beyond what they can tell
        hessian = at.hessian[moving][:, moving] + damping * np.eye(moving.sum())
        jacobian, levels = at.slopes[1:, moving], constraints - reserve
        room = ((low - offset)[moving], (high - offset)[moving])
        at_end = (np.minimum(-room[0], room[1]) < 1e-9) & (iteration > 0)
        binding = np.vstack([jacobian[active & ~equal], np.eye(len(hessian))[at_end]])
        move = np.zeros(model.size)
        move[moving], multipliers = solve_qp(
            _convex(hessian, jacobian[equal], binding),
            (at.slopes[0] + damping * offset)[moving],
            jacobian,
            levels,
            equal,
            np.full(len(constraints), settings.PENALTY),
            room,
        )
        weights = np.maximum(
            settings.MULTIPLIER_MARGIN * np.abs(multipliers) + settings.LEAST_SQP_WEIGHT,
            weights / 2,
        )
        # The second-order correction bends the move along the constraints that bind.
        active = (equal | (multipliers > settings.LEAST_SQP_WEIGHT)) & (
            np.abs(multipliers) < settings.PENALTY / 2
        )
        inside = (low + 1e-9 < offset + move) & (offset + move < high - 1e-9)
        drift = np.nan_to_num(model.estimate(offset + move)[1] - constraints - at.slopes[1:] @ move)
        back = np.zeros(model.size)
        back[inside] = -np.linalg.lstsq(at.slopes[1:][active][:, inside], drift[active], 1e-6)[0]
        back *= np.abs(back).max() < np.abs(move).max()
        shares = np.array(settings.LINE_SEARCH)[:, None]
        tries = np.clip(offset + shares * move + shares**2 * back, low, high)
        scores, outcomes = model.estimate(tries)
        missed = model.violation(outcomes - reserve)
        merits = scores + damping * (tries**2).sum(axis=1) / 2 + missed @ weights
        size = np.abs(move).max()
        # A short move along a curved limit misses it a little, which the next one mends.
        full = merits[1] < merits[0] or size < settings.SHORT_MOVE * np.abs(offset).max()
        best = 1 if full else int(np.nan_to_num(merits, nan=np.inf).argmin())
        if not best:
            break
        offset, score, constraints = tries[best], scores[best], outcomes[best]
        length = np.abs(offset).max()
        left = missed[best, jacobian.any(axis=1)].max(initial=0)
        exact = left < settings.SQP_VIOLATION * length**2 + 1e-9
        if size < (settings.SETTLED_MOVE if exact else settings.STUCK_MOVE) * length + 1e-9:
            break
    return Step(offset, float(score), constraints, multipliers, box)


def _convex(hessian: Array, equalities: Array, binding: Array) -> Array:
    """The nearest positive curvature, along the constraints that bind and across them separately.

    Curvature across them must not distort that along them. Across equalities it is dropped.
    """
    free, _ = _split(equalities)
    convex = settings.LEAST_CURVATURE * np.eye(len(hessian))
    for basis in _split(binding @ free.T):
        ways = basis @ free
        values, vectors = np.linalg.eigh(ways @ hessian @ ways.T)
        ways = ways.T @ vectors
        convex += (ways * np.maximum(values, 0)) @ ways.T
    return convex


def _split(constraints: Array) -> tuple[Array, Array]:
    """Orthonormal bases of the moves that leave these constraints unchanged, and of the rest."""
    _, sizes, ways = np.linalg.svd(constraints)
    rank = (sizes > 1e-9).sum()
    return ways[rank:], ways[:rank]

"""A quote: how responses of one part vary with the few inputs that move them, near one call.

Each response is a quadratic, fitted to the calls made so far as a Bayesian Taylor series: slopes
are free, curvature is as small as the calls allow, and far calls count for less. It is fitted in
several shapes and scales at once, and the one that explains the calls best is kept. Engineering
formulas are often exactly linear in one of them, and then need no more probes.
"""

from dataclasses import dataclass

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.quotes.coordinates import compress, stretch

# The shapes that a response may have. `plain` takes inputs as they are and not in logarithms;
# `mixing` is how far they interact; `kinks` and `noise` are relative to the curvature.
# fmt: off
PLAIN, MIXING, KINKS, NOISE, RARITY = np.array([
    (0, 1,    0,   1e-8, 0),    # a power law, nearly
    (1, 1,    0,   1e-8, 0),    # a polynomial
    (1, 1e-4, 0,   1e-8, 0.5),  # a sum with one term for each input
    (0, 1,    0.3, 1e-8, 0.5),  # pieced together, by `max` or from a table
    (0, 1,    0,   3e-3, 0.5),  # rounded, or solved to a loose tolerance
]).T[..., None]
# fmt: on
OWN_CURVATURE = 3.0  # how much likelier an input is to bend a response alone than with another
# A margin such as `strength - stress` has its pole at a value that no one declared. These are
# the distances beyond the values seen, as shares of their spread, at which it is looked for.
GAPS = np.array([1e-3, 0.01, 0.05, 0.2, 0.6, 2.0])
GUESSED_POLE = 4.0  # the evidence that such a pole needs


@dataclass(frozen=True)
class Quote:
    """For each response, `compress(change, warp)` is a quadratic in `stretch(offsets, bend)`."""

    warp: Array
    bend: Array
    slope: Array
    curvature: Array
    roughness: Array  # the size of the curvature that calls have yet to reveal
    doubt: Array  # the covariance of the slopes, for a roughness of 1

    @classmethod
    def flat(cls, responses: int, inputs: int) -> "Quote":
        one, each, pairs = (responses,), (responses, inputs), (responses, inputs, inputs)
        return cls(*map(np.zeros, (one, each, each, pairs, one, pairs)))

    def enter(self, rows: Array, columns: Array, quote: "Quote") -> None:
        """Fill in some responses and inputs from a smaller quote."""
        each, pairs = np.ix_(rows, columns), np.ix_(rows, columns, columns)
        self.warp[rows], self.roughness[rows] = quote.warp, quote.roughness
        self.bend[each], self.slope[each] = quote.bend, quote.slope
        self.curvature[pairs], self.doubt[pairs] = quote.curvature, quote.doubt


def fit(offsets: Array, bends: Array, changes: Array, goals: Array, poles: Array) -> Quote:
    """Fit responses that differ from the centre's by `changes`, in calls at `offsets` from it.

    Each has a goal that its scale must reach, and three `poles` of scales, the likeliest first.
    """
    count, n = offsets.shape
    spare, inputs = max(count - n, 0), np.arange(n)
    # Axes: shape, call, input. Each call's equation is divided by its squared distance.
    steps = stretch(offsets, (PLAIN * bends)[:, None])
    squares = (steps**2).sum(axis=-1) + 1e-60
    ways = steps / np.sqrt(squares)[..., None]
    whiten = np.linalg.inv(np.linalg.cholesky(_kernel(steps, ways, squares)))
    basis = whiten @ (steps / squares[..., None])
    information = basis.mT @ basis
    information[:, inputs, inputs] += 1e-12 * information[:, inputs, inputs] + 1e-6
    doubt = np.linalg.inv(information)

    # Axes: shape, response, call or input, scale.
    warps, prior = _warps(changes, goals, poles)
    warped = compress(changes.T[..., None], warps[:, None])
    seen = (whiten / squares[:, None])[:, None] @ warped
    slopes = (doubt @ basis.mT)[:, None] @ seen
    left = seen - basis[:, None] @ slopes
    misfit = (left**2).sum(axis=-2) + 1e-14 * (slopes**2).sum(axis=-2) + 1e-300

    # Power laws are likely only among positive quantities.
    signed = float((bends == 0).any())
    prior[:, 1] -= signed
    surprise = prior + (RARITY + PLAIN * (0.01 - signed))[..., None]
    if spare:  # the restricted likelihood, with each scale's Jacobian as in Box and Cox
        volume = np.log(squares / np.diagonal(whiten, axis1=1, axis2=2)).sum(axis=1)
        volume += np.linalg.slogdet(information)[1] / 2
        jacobian = warps * warped.mean(axis=1)
        surprise += volume[:, None, None] + spare * (np.log(misfit) / 2 + jacobian)
    rows = np.arange(len(warps))
    best = surprise.swapaxes(0, 1).reshape(len(rows), -1).argmin(axis=1)
    shape, scale = np.divmod(best, warps.shape[1])

    slope = slopes[shape, rows, :, scale]
    weights = left[shape, rows, :, scale][:, None] @ whiten[shape]
    curvature = 2 * (ways[shape].mT * weights) @ ways[shape]
    curvature *= MIXING[shape, None] + OWN_CURVATURE * np.eye(n)
    roughness = np.linalg.norm(slope, axis=1) / 2
    if spare:
        roughness = np.sqrt(misfit[shape, rows, scale] / spare)
    return Quote(
        warps[rows, scale], PLAIN[shape] * bends, slope, curvature, roughness, doubt[shape]
    )


def _kernel(steps: Array, ways: Array, squares: Array) -> Array:
    """The covariance between calls of the terms of second to fourth order, and of the rest."""
    dots = steps @ steps.mT / 2
    kernel: Array = MIXING[..., None] * (ways @ ways.mT) ** 2 * (1 + dots + dots**2 / 2)
    alone = np.concatenate([ways**2, ways**2 * steps * 0.7, ways**2 * steps**2 * 0.35], axis=-1)
    kernel += OWN_CURVATURE * alone @ alone.mT
    calls = np.arange(steps.shape[1])
    rest = 1e-5 * MIXING * squares + KINKS**2 / squares + (NOISE / squares) ** 2
    kernel[:, calls, calls] += rest + 1e-10 * kernel[:, calls, calls]
    return kernel


def _warps(changes: Array, goals: Array, poles: Array) -> tuple[Array, Array]:
    """The scales to try for each response, and how unlikely each is before any call is seen."""
    reach = np.vstack([changes, goals, np.zeros_like(goals)]).T
    low, high = reach.min(axis=1, keepdims=True), reach.max(axis=1, keepdims=True)
    distances = np.hstack([poles, low - (high - low) * GAPS, high + (high - low) * GAPS])
    valid = (distances < low * (1 + 1e-9)) | (distances > high * (1 + 1e-9))
    prior = np.r_[0.0, 0.1, 0.2, np.full(2 * len(GAPS), GUESSED_POLE)]
    return -1 / np.where(valid, distances, np.inf), np.where(valid, prior, np.inf)

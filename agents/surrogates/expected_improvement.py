"""The expected improvement of candidates whose score and margins are uncertain."""

import numpy as np
from numpy.random import Generator

from lteam.agents import settings
from lteam.agents.arrays import Array


def shortfall(constraints: Array, equal: Array) -> Array:
    return np.where(equal, np.abs(constraints), np.maximum(-constraints, 0))


def expected_improvement(
    score: Array,
    deviation: Array,
    constraints: Array,
    spreads: Array,
    equal: Array,
    penalty: float,
    rng: Generator,
) -> Array:
    """The mean of max(0, -merit) by sampling, where merit = score + penalty * shortfall.

    The errors have heavy tails. Hopeless candidates get less than zero, the worst ones least.
    """
    optimism, deviation = settings.PLAUSIBLE, np.minimum(deviation, settings.MOST_SCORE_ERROR)
    if not (near := (constraints < optimism * spreads).any(axis=0) | equal).all():
        constraints, spreads, equal = constraints[:, near], spreads[:, near], equal[near]
    hope = score - optimism * deviation
    hope += penalty * np.maximum(shortfall(constraints, equal) - optimism * spreads, 0).sum(axis=1)
    gains = -1 - hope.clip(min=0)
    some = np.flatnonzero(hope <= max(0, np.sort(hope)[: settings.SHORTLIST][-1]))
    constraints, spreads = constraints[some], spreads[some]
    live = np.flatnonzero((constraints < optimism * spreads).any(axis=0) | equal)
    draws = rng.standard_normal((1 + len(live), settings.DRAWS // 2), np.float32)
    draws = np.hstack([draws, -draws])
    draws *= np.exp(settings.TAILS * rng.standard_normal(settings.DRAWS, np.float32))
    # Axes: candidate, constraint, draw.
    outcomes = spreads[:, live, None].astype(np.float32) * draws[1:]
    outcomes += constraints[:, live, None].astype(np.float32)
    outcomes[:, equal[live]] = -np.abs(outcomes[:, equal[live]])
    missed = -np.minimum(outcomes, 0, out=outcomes).sum(axis=1)
    merits = score[some, None] + deviation[some, None] * draws[0]
    merits += penalty * missed + settings.ANY_MISS * (missed > settings.NO_MISS)
    gains[some] = np.maximum(-merits, 0).mean(axis=1) - 1e-6 * merits.mean(axis=1)
    expected: Array = np.nan_to_num(gains, nan=-settings.HUGE)
    return expected

"""The expected improvement of candidates whose score and margins are uncertain."""

import numpy as np
from numpy.random import Generator

from lteam.agents import settings
from lteam.agents.arrays import Array


def shortfall(rows: Array, equal: Array) -> Array:
    return np.where(equal, np.abs(rows), np.maximum(-rows, 0))


def expected_improvement(
    score: Array,
    deviation: Array,
    rows: Array,
    spreads: Array,
    equal: Array,
    price: float,
    rng: Generator,
) -> Array:
    """The mean of max(0, -merit) by sampling, where merit = score + price * shortfall of the rows.

    The errors have heavy tails. Hopeless candidates get less than zero, the worst ones least.
    """
    luck, deviation = settings.PLAUSIBLE, np.minimum(deviation, settings.MOST_SCORE_ERROR)
    if not (near := (rows < luck * spreads).any(axis=0) | equal).all():
        rows, spreads, equal = rows[:, near], spreads[:, near], equal[near]
    hope = score - luck * deviation
    hope += price * np.maximum(shortfall(rows, equal) - luck * spreads, 0).sum(axis=1)
    gains = -1 - hope.clip(min=0)
    some = np.flatnonzero(hope <= max(0, np.sort(hope)[: settings.SHORTLIST][-1]))
    rows, spreads = rows[some], spreads[some]
    live = np.flatnonzero((rows < luck * spreads).any(axis=0) | equal)
    draws = rng.standard_normal((1 + len(live), settings.DRAWS // 2), np.float32)
    draws = np.hstack([draws, -draws])
    draws *= np.exp(settings.TAILS * rng.standard_normal(settings.DRAWS, np.float32))
    # Axes: candidate, row, draw.
    outcomes = spreads[:, live, None].astype(np.float32) * draws[1:]
    outcomes += rows[:, live, None].astype(np.float32)
    outcomes[:, equal[live]] = -np.abs(outcomes[:, equal[live]])
    missed = -np.minimum(outcomes, 0, out=outcomes).sum(axis=1)
    merits = score[some, None] + deviation[some, None] * draws[0]
    merits += price * missed + settings.ANY_MISS * (missed > settings.NO_MISS)
    gains[some] = np.maximum(-merits, 0).mean(axis=1) - 1e-6 * merits.mean(axis=1)
    expected: Array = np.nan_to_num(gains, nan=-settings.HUGE)
    return expected

"""A part answers the changes that others lead, with the private choices that suit them best."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.revision.chooser import Chooser, distinct
from lteam.agents.revision.estimates import Forecast
from lteam.agents.revision.samples import Rows
from lteam.agents.revision.strain import offer_of
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.revision import Follow, Offer, Offers

SAMPLE = 200  # private choices from a large grid, in each of three sweeps
HOPE = 0.5  # the usual benefit of the doubt for untried choices, in errors of the estimate
LOYALTY = 0.02  # the most, as a share of the objective, that the present choice may count for


def follow(history: CallHistory, task: Follow) -> Work[Offers]:
    """Without tries, estimate. With them, call each point, and mend those that miss a limit."""
    chooser = Chooser(history, task.terms)
    if not task.tries:
        return Offers(_respond(chooser, task.points, task.heed))
    best: list[Offer | None] = [None] * len(task.points)
    trying = dict(enumerate(task.points))
    for tries_left in reversed(range(task.tries)):
        for n, call in zip(trying, (yield from history.call(list(trying.values()))), strict=True):
            best[n] = min(
                best[n], offer_of(history.declaration, call, task.terms), key=chooser.merit
            )
        unmet = [n for n in trying if task.heed[n] is not None and _strained(best[n])]
        if not unmet or not tries_left:
            break
        hopes = _respond(chooser, [trying[n] for n in unmet], [task.heed[n] for n in unmet])
        trying = {
            n: hope.point
            for n, hope in zip(unmet, hopes, strict=True)
            if hope and chooser.merit(hope) < chooser.merit(best[n])
        }
    return Offers(best)


def _strained(offer: Offer | None) -> bool:
    return offer is None or offer.strain > 0


@np.errstate(all="ignore")  # a wild estimate overflows, and is then not offered
def _respond(
    chooser: Chooser, points: Sequence[Point], heed: Sequence[float | None]
) -> list[Offer | None]:
    samples, rng, free = chooser.samples, chooser.rng, len(chooser.private)
    estimate = chooser.estimate(points[0], free)
    if estimate is None:
        return [None] * len(points)
    codes = samples.encode(points)
    kept, present = distinct(codes[:, :free])
    held = np.array([share is None for share in heed])
    if held.all():
        return chooser.offers(points, estimate.forecast(codes, kept), kept, np.array(present))
    shares = np.array([share or 0.0 for share in heed], np.float32)
    # Some answers stand by their present choice unless they gain much, since it may suit others.
    loyalty = LOYALTY * chooser.terms.scale * rng.random(len(points)) ** 6 * (shares > 0)
    hope = rng.exponential(HOPE)

    def weigh(*candidates: Array) -> tuple[Forecast, Array, Rows]:
        options = np.concatenate([kept, *candidates])
        forecast = estimate.forecast(codes, options, hope)
        merits = chooser.merits(forecast) + shares[:, None] * chooser.output_dues(forecast)
        merits[np.arange(len(points)), present] -= loyalty
        return forecast, options, np.where(held, present, np.fmin(merits, math.inf).argmin(axis=1))

    if (grid := chooser.grid()) is not None:
        return chooser.offers(points, *weigh(grid))
    tried = samples.codes[samples.apart, :free]
    _, options, picks = weigh(chooser.around(kept, SAMPLE), chooser.around(tried, SAMPLE))
    picked, _ = distinct(options[picks])
    return chooser.offers(points, *weigh(picked, chooser.around(picked, SAMPLE)))

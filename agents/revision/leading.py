"""A part leads revisions: it proposes changes to the values that it chooses."""

import math
from itertools import compress

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.axes import vary
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.revision.chooser import Chooser, distinct, dues
from lteam.agents.revision.estimates import Estimate, Forecast
from lteam.agents.revision.samples import Rows
from lteam.agents.revision.strain import offer_of
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.revision import Lead, Offer, Offers

EXPERIMENTS = 4  # calls, before a part proposes private changes
SAMPLE = 400  # private choices from a large grid
NUDGE_RIVALS, LEAP_RIVALS = 10, 24  # changes that are weighed for each one proposed
LUCK = 0.01  # the share of the objective by which chance sways the choice among nudges


def lead(history: CallHistory, task: Lead) -> Work[Offers]:
    chooser = Chooser(history, task.terms)
    [present] = yield from history.call([task.point])
    if not present.ok:
        return Offers([None] * sum(count for _, count in task.wanted))
    leader = Leader(chooser, task.point)
    private = chooser.private and any(method != "nudge" for method, _ in task.wanted)
    if private and (points := leader.experiments()):
        yield from history.call(points)
        leader = Leader(chooser, task.point)
    methods = {"own": leader.own_changes, "nudge": leader.nudges, "leap": leader.leaps}
    return Offers([offer for method, count in task.wanted for offer in methods[method](count)])


class Leader:
    """Changes to one point, at which the model has been called."""

    def __init__(self, chooser: Chooser, point: Point) -> None:
        self.chooser, self.point, self.rng = chooser, point, chooser.rng
        self.axes, self.free = chooser.samples.axes, len(chooser.private)
        estimate = chooser.estimate(point, len(self.axes))
        assert estimate is not None
        self.estimate: Estimate = estimate
        self.codes = chooser.samples.encode([point])
        self.present = self.codes[:, : len(self.axes)]

    @np.errstate(all="ignore")
    def experiments(self) -> list[Point]:
        """Neighbours that would pay if they met the limits, almost whatever the estimate says.

        Without them, a wrong belief that some choice breaks a limit would never be corrected.
        """
        chooser, history = self.chooser, self.chooser.history
        reach = 0.7 * self.rng.random(60)
        private = self.present[:, : self.free].repeat(len(reach), axis=0)
        options = self._with(vary(chooser.private, private, reach, 0.25, self.rng))
        forecast = self.estimate.forecast(self.codes, options)
        now = chooser.merit(offer_of(history.declaration, history.calls[self.point], chooser.terms))
        merits = forecast.score[0] + 0.05 * chooser.penalty * forecast.strain[0]
        paying = options[merits < now + 0.003 * chooser.terms.scale].tolist()
        points = dict.fromkeys(chooser.samples.decode(self.point, option) for option in paying)
        return [point for point in points if point not in history.calls][:EXPERIMENTS]

    @np.errstate(all="ignore")
    def own_changes(self, count: int) -> list[Offer | None]:
        """The other private choices that promise most, the first without regard to prices."""
        chooser = self.chooser
        private = chooser.grid()
        if private is None:
            private, _ = distinct(chooser.around(self.present[:, : self.free], SAMPLE))
        options = self._with(private)
        forecast = self.estimate.forecast(self.codes, options, hope=self.rng.exponential())
        merits, owed = chooser.merits(forecast)[0], chooser.output_dues(forecast)[0]
        merits[(options == self.present).all(axis=1)] = math.inf
        picks = []
        for heed in [0.0, *self.rng.exponential(0.7, size=count - 1).tolist()]:
            picks.append((merits + heed * owed).argmin())
            merits[picks[-1]] = math.inf
        offers = chooser.offers([self.point] * count, forecast, options, np.array(picks))
        known = self._best_known()
        return offers if known is None or known.point == self.point else [*offers[:-1], known]

    @np.errstate(all="ignore")
    def nudges(self, count: int) -> list[Offer | None]:
        """Small steps in the shared values, which the part expects to live with."""
        free = self.free
        reach = self.rng.uniform(0.2, 0.75, size=count).repeat(NUDGE_RIVALS)
        options = self.present.repeat(len(reach), axis=0)
        options[:, free:] = vary(self.axes[free:], options[:, free:], reach, 0.7, self.rng)
        forecast, merits = self._weigh(options, self._doubts(count, NUDGE_RIVALS))
        merits = merits + LUCK * self.chooser.terms.scale * self.rng.gumbel(size=len(options))
        merits[(options == self.present).all(axis=1)] = math.inf
        return self.chooser.offers([self.point] * count, forecast, options, _best(merits, count))

    @np.errstate(all="ignore")
    def leaps(self, count: int) -> list[Offer | None]:
        """A random change in a value or two, with the others fitted to it step by step."""
        reach = self.rng.uniform(0.6, 1.0, size=count)
        best = vary(self.axes, self.present.repeat(count, axis=0), 0.7 * reach, 0.15, self.rng)
        pinned = (best != self.present).repeat(LEAP_RIVALS, axis=0)
        doubts = self._doubts(count, LEAP_RIVALS)
        for narrowing in (0.0, 0.15, 0.3):
            starts = best.repeat(LEAP_RIVALS, axis=0)
            varied = vary(self.axes, starts, reach.repeat(LEAP_RIVALS) - narrowing, 0.7, self.rng)
            options = np.where(pinned, starts, varied)
            options[::LEAP_RIVALS] = best
            forecast, merits = self._weigh(options, doubts)
            picks = _best(merits, count)
            best = options[picks]
        return self.chooser.offers([self.point] * count, forecast, options, picks)

    def _best_known(self) -> Offer | None:
        """The best call with the same shared values, which an estimate might overlook."""
        chooser, history = self.chooser, self.chooser.history
        alike = (chooser.samples.codes[:, self.free :] == self.codes[:, self.free :]).all(axis=1)
        calls = [history.calls[self.point], *compress(history.calls.values(), alike)]
        offers = (offer_of(history.declaration, call, chooser.terms) for call in calls)
        return min(offers, key=chooser.merit)

    def _with(self, private: Array) -> Array:
        """Options with these private choices, and the shared values as they are."""
        options = self.present.repeat(len(private), axis=0)
        options[:, : self.free] = private
        return options

    def _doubts(self, count: int, rivals: int) -> dict[str, Array]:
        """Prices are rough, so each group of rivals takes them differently."""
        prices = self.chooser.terms.prices
        return {name: self.rng.lognormal(0, 0.7, count).repeat(rivals) for name in prices}

    def _weigh(self, options: Array, doubts: dict[str, Array]) -> tuple[Forecast, Array]:
        """The merit of each option to the whole team, as far as prices tell."""
        terms, forecast = self.chooser.terms, self.estimate.forecast(self.codes, options)
        values = dict(zip(terms.shared, options.T[self.free :], strict=True))
        values.update(zip(self.chooser.history.declaration.outputs, forecast.outputs, strict=True))
        merits = self.chooser.merits(forecast)
        for name, price in terms.prices.items():
            merits = merits + dues(price, values[name], doubts[name])
        return forecast, merits[0]


def _best(merits: Array, groups: int) -> Rows:
    """The best of each group of rivals."""
    grouped = np.fmin(merits, math.inf).reshape(groups, -1)
    picks: Rows = grouped.argmin(axis=1) + grouped.shape[1] * np.arange(groups)
    return picks

"""An agent's search of its own inputs, by its whole surrogate and its own calls.

A posted table only adds up single changes. This also sees those that pay only together.
"""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.roles.caches import samples, surrogate
from lteam.agents.surrogates.expected_improvement import expected_improvement, shortfall
from lteam.agents.surrogates.scales import stretch
from lteam.agents.surrogates.tables.features import Listed
from lteam.agents.surrogates.tables.surrogate import Surrogate
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.moves import Terms


class OwnSearch:
    """A candidate picks an option from the grid of each free input. `best` has the least merit."""

    def __init__(
        self, history: CallHistory, terms: Terms, point: Point, free: Mapping[str, Array | None]
    ) -> None:
        """`free` gives the price of each option of those inputs, if they have prices."""
        self.history, self.terms, self.best, self.memo = history, terms, point, terms.memo
        self.samples = samples(history, terms.scope, point)
        self.rng = np.random.default_rng(history.rng.getrandbits(64))
        self.inputs, self.start = self.samples.inputs(point), np.array(self.samples.encode(point))
        self.grids = self.samples.grids(self.inputs, self.start)
        places = {name: self.samples.names.index(name) for name in free}
        self.free = [n for n in places.values() if len(self.grids[n]) > 1]
        self.prices = {n: np.zeros(len(self.grids[n])) for n in places.values()}
        self.prices |= {places[name]: it for name, it in free.items() if it is not None}
        self.units = np.r_[terms.units, 1.0]
        self.equal = self.samples.equal[self.samples.first_limit :]

    def violation(self, point: Point) -> float:
        margins = self.samples.values[self.samples.rows[point], self.samples.first_limit :]
        missed = float(np.arcsinh(shortfall(margins / self.units, self.equal)).sum())
        return missed if missed > settings.NO_VIOLATION else 0.0

    def fit(self) -> Surrogate | None:
        """The surrogate at the best point; None if its algebra breaks down."""
        if fitted := surrogate(self.history, self.terms.scope, self.best, self.memo):
            self.memo = fitted.memo
        return fitted

    def step(self) -> Work[bool]:
        """Call the model at the most promising points, and say whether there were any."""
        if not self.free or not (fitted := self.fit()):
            return False
        with np.errstate(all="ignore"):
            points = self._promising(fitted)
        calls = yield from self.history.call(points)
        self.samples.update(self.history.calls)
        self.best = min([self.best, *(call.point for call in calls if call.ok)], key=self._merit)
        return bool(points)

    def _merit(self, point: Point) -> float:
        score = self.samples.values[self.samples.rows[point], 0] / self.terms.scale
        missed = self.violation(point)
        merit = score + self.terms.penalty * missed + settings.ANY_MISS * (missed > 0)
        return float(merit + self._priced(self._picks(point)[None])[0])

    def _picks(self, point: Point) -> Array:
        codes = self.samples.encode(point)
        return np.array([np.abs(self.grids[n] - codes[n]).argmin() for n in self.free])

    def _priced(self, picks: Array) -> Array:
        prices: Array = np.sum([self.prices[n][picks[:, k]] for k, n in enumerate(self.free)], 0)
        return prices

    def _codes(self, picks: Array) -> Array:
        codes = np.tile(self.start, (len(picks), 1))
        for k, n in enumerate(self.free):
            codes[:, n] = self.grids[n][picks[:, k]]
        return codes

    def _promising(self, surrogate: Surrogate) -> list[Point]:
        """Evolve candidates from the best point by their expected improvement."""
        centre, rng = self._picks(self.best), self.rng
        parents = np.tile(centre, (settings.CHILDREN, 1))
        pool, gains = parents[:0], np.empty(0)
        for _ in range(settings.GENERATIONS if 1 < len(self.free) <= settings.FEW_INPUTS else 1):
            children = np.unique(self._mutated(parents), axis=0)
            pool = np.vstack([pool, children])
            gains = np.r_[gains, self._gains(surrogate, children, centre)]
            pool, first = np.unique(pool, axis=0, return_index=True)
            order = np.argsort(-gains[first], kind="stable")[: settings.PARENTS]
            pool, gains = pool[order], gains[first][order]
            parents = pool[(len(pool) * rng.random(settings.CHILDREN) ** 2).astype(np.intp)]
        hopeful = pool[gains > max(settings.LEAST_GAIN, settings.RUNNER_UP * gains[0])]
        points = (self.samples.decode(self.best, codes) for codes in self._codes(hopeful))
        new = (point for point in points if point not in self.history.calls)
        return list(islice(filter(self.history.permits, new), settings.OWN_BATCH))

    def _mutated(self, parents: Array) -> Array:
        """Each parent with about two inputs changed, mostly to values like its own."""
        rng, children = self.rng, parents.copy()
        changed = rng.random(parents.shape) < 1.2 / len(self.free)
        changed[np.arange(len(parents)), rng.integers(len(self.free), size=len(parents))] = True
        for k, n in enumerate(self.free):
            one, allowed = self.inputs[n], np.isfinite(self.prices[n])
            changed[:, k] |= ~allowed[parents[:, k]]
            for pick in set(parents[changed[:, k], k].tolist()):
                if isinstance(one, Listed):
                    near = one.nearest_first(pick)
                else:
                    near = np.argsort(np.abs(np.arange(len(allowed)) - pick), kind="stable")[1:]
                near, which = near[allowed[near]], changed[:, k] & (parents[:, k] == pick)
                if len(near):
                    ranks = (len(near) + 1) ** rng.random(which.sum()) - 1
                    children[which, k] = near[ranks.astype(np.intp)]
        return children

    def _gains(self, surrogate: Surrogate, picks: Array, centre: Array) -> Array:
        terms, first, codes = self.terms, self.samples.first_limit, self._codes(picks)
        changes, deviations = np.zeros((2, len(picks), len(surrogate.levels)))
        changes[:, surrogate.varying], deviations[:, surrogate.varying] = surrogate.predict(codes)
        warp = surrogate.warps[0] if 0 in surrogate.varying else np.zeros(1)
        score = stretch(changes[:, 0], warp) / terms.scale + self._priced(picks)
        score += terms.penalty * settings.RULE_MISS * surrogate.broken(codes)
        target = self._priced(centre[None])[0]
        if np.isfinite(target):
            now = shortfall(surrogate.levels[first:] / self.units, self.equal).sum()
            flagged = self.samples.values[self.samples.rows[self.best]][self.samples.flags] < 0
            now += settings.RULE_MISS * (flagged.any() and bool(surrogate.rules))
            target += terms.penalty * now + settings.ANY_MISS * (now > settings.NO_MISS)
        else:  # the present point is barred, so any other is a gain
            target = settings.ANY_GAIN
        constraints = (surrogate.levels + changes)[:, first:] / self.units
        deviation, spreads = deviations[:, 0] / terms.scale, deviations[:, first:] / self.units
        score = np.minimum(score - target, settings.HUGE)
        return expected_improvement(
            score, deviation, constraints, spreads, self.equal, terms.penalty, self.rng
        )

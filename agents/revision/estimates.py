"""A part's estimate of its own model, from its calls. It only proposes: calls decide."""

from typing import NamedTuple

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.revision.regression import Regression
from lteam.agents.revision.samples import Samples
from lteam.agents.revision.strain import (
    EXCESS_RELAXED,
    MISSED,
    MISSED_RELAXED,
    STEP,
    room,
    score_of,
)
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.revision import Terms

BLUR = 1e-3  # an estimate may miss a limit by this much, since many designs sit exactly on one
WILD = 0.7  # the strain at which a call is trusted half as much
FAILING = 3.0  # the strain of a call that is sure to fail


class Scaling:
    """Logarithms for the columns that have never been negative, and nearly ratios for the rest."""

    def __init__(self, seen: Array) -> None:
        sizes = np.sort(np.abs(seen), axis=0)
        typical = np.where(sizes[len(seen) // 2] > 0, sizes[len(seen) // 2], sizes[-1])
        least = seen.min(axis=0)
        self.logged = (least >= 0) & (typical > 0)
        self.unit = np.where(self.logged, typical, 3 * typical + (typical == 0))
        self.shift = np.where(least > 1e-4 * typical, 0.0, 0.02)

    def apply(self, values: Array) -> Array:
        ratios = values / self.unit
        logs = np.log(np.maximum(ratios + self.shift, 1e-5))
        scaled: Array = np.where(self.logged, logs, np.arcsinh(ratios))
        return scaled

    def undo(self, column: int, scaled: Array) -> Array:
        if self.logged[column]:
            ratios: Array = np.exp(scaled) - float(self.shift[column])
        else:
            ratios = np.sinh(scaled)
        return ratios * float(self.unit[column])


class Forecast(NamedTuple):
    """What is expected at each point (the first index) of each option (the second)."""

    score: Array
    outputs: list[Array]
    strain: Array


class Estimate:
    """The model near one point, for options that set its first `free` chosen inputs."""

    def __init__(self, samples: Samples, centre: Point, free: int, terms: Terms) -> None:
        self.samples, self.free, self.terms = samples, free, terms
        chosen, ok = len(samples.axes), samples.ok
        amounts = self.amounts = 1 + len(samples.declaration.outputs)  # results that are no rooms
        self.received = Scaling(samples.codes[:, chosen:])
        self.produced = Scaling(samples.results[ok, :amounts])
        codes = samples.encode([centre])
        self.origin = self._given(codes), self._own(codes)
        split = self.origin[1].shape[1]
        received = self.received.apply(samples.codes[:, chosen:])
        given = np.concatenate([samples.features[:, split:], received], axis=1) - self.origin[0]
        own = samples.features[:, :split] - self.origin[1]
        nearest_first = ((given**2).sum(axis=1) + (own**2).sum(axis=1)).argsort(kind="stable")

        rows = samples.telling(nearest_first[ok[nearest_first]], given.shape[1] + split)
        results = samples.results[rows]
        results[:, :amounts] = self.produced.apply(results[:, :amounts])
        # A model is often at its wildest far beyond its limits, where no design will end up.
        trust = 1 / (1 + (np.minimum(results[:, amounts:], 0).sum(axis=1) / WILD) ** 2)
        self.regression = Regression(given[rows], own[rows], results, trust, amounts)
        self.failures = None
        if not ok.all():
            rows = samples.telling(nearest_first, 0)
            failed = 1.0 * ~ok[rows, None]
            self.failures = Regression(given[rows], own[rows], failed, np.ones(len(rows)), 0)

    def forecast(self, codes: Array, options: Array, hope: float = 0.0) -> Forecast:
        """With `hope`, options unlike any call get the benefit of the doubt under the limits."""
        given, own = self._given(codes) - self.origin[0], self._own(options) - self.origin[1]
        hopes = hope * (np.arange(self.samples.results.shape[1]) >= self.amounts)
        results = self.regression.predict(given, own, hopes)
        cost, *outputs = (self.produced.undo(n, results[n]) for n in range(self.amounts))
        strain = self._strain(-results[self.amounts :])
        if self.failures:
            risk = self.failures.predict(given, own, np.zeros(1))[0]
            strain += FAILING * np.maximum(risk - 0.4, 0)
        score = score_of(self.samples.declaration, self.terms, cost, outputs)
        return Forecast(score, outputs, strain)

    def _strain(self, shortfalls: Array) -> Array:
        """What `strain.strain` is for a call."""
        limits = self.samples.declaration.limits
        for n, limit in enumerate(limits):
            if limit.sense == "equal":
                shortfalls[n] = np.abs(shortfalls[n])
        if not self.terms.relax:
            missed = np.maximum(shortfalls, 0, out=shortfalls).sum(axis=0)
            strict: Array = (missed + MISSED) * (missed > BLUR)
            return strict
        strain = np.zeros(shortfalls.shape[1:])
        for limit, short in zip(limits, shortfalls, strict=True):
            given_way = [0.0]
            if not isinstance(limit.bound, str):
                given_way += [abs(room(limit, step, limit.bound)) for step in limit.relax]
            strain += STEP * sum(short > step + BLUR for step in given_way[:-1])
            excess = short - given_way[-1]
            strain += (excess > BLUR) * (MISSED_RELAXED + EXCESS_RELAXED * excess)
        return strain

    def _given(self, codes: Array) -> Array:
        chosen = len(self.samples.axes)
        shared = self.samples.chosen_features(codes, range(self.free, chosen))
        return np.concatenate([shared, self.received.apply(codes[:, chosen:])], axis=1)

    def _own(self, codes: Array) -> Array:
        return self.samples.chosen_features(codes, range(self.free))

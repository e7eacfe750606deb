"""A part's estimate of its own model, from its calls. It only proposes: calls decide."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lteam.agents.desk import Desk
from lteam.agents.revision.axes import Array, Axis, axis
from lteam.agents.revision.regression import Regression
from lteam.agents.revision.strain import (
    EXCESS_RELAXED,
    FAILED,
    MISSED,
    MISSED_RELAXED,
    STEP,
    room,
    score_of,
)
from lteam.protocol.declarations import Call, Point
from lteam.protocol.revision import Terms

from lteam.agents.revision.knobs import K
# An estimate rests on the newest calls, the nearest, and the nearest of those that stand apart.
NEWEST, NEAREST, APART = 12, K('NEAR',20), K('APART',45)
ALIKE = K('ALIKE',0.15)
BLUR = 1e-3  # an estimate may miss a limit by this much, since many designs sit exactly on one


class Ledger:
    """A desk's calls as arrays. Inputs that never vary, the requirements, are left out."""

    def __init__(self, desk: Desk, chosen: Sequence[str], received: Sequence[str]) -> None:
        own = self.declaration = desk.declaration
        self.names = [*chosen, *received]
        self.places = [own.inputs.index(name) for name in self.names]
        self.axes: list[Axis] = [axis(own.domains[n], desk.catalogs.get(n)) for n in chosen]
        self.codes = np.empty((0, len(self.names)))
        self.features = self.chosen_features(self.codes, range(len(chosen)))
        self.apart = np.empty(0, bool)  # whether a call was unlike all before it
        # The cost, the outputs and the room under each limit; NaN for a call that failed.
        self.results = np.empty((0, 1 + len(own.outputs) + len(own.limits)))

    def update(self, desk: Desk) -> None:
        if calls := list(islice(desk.calls.values(), len(self.codes), None)):
            codes = self.encode([call.point for call in calls])
            features = self.chosen_features(codes, range(len(self.axes)))
            self.codes = np.vstack([self.codes, codes])
            self.features = np.vstack([self.features, features])
            self.results = np.vstack([self.results, [self._results(call) for call in calls]])
            received = self.codes[:, len(self.axes) :]
            apart = []
            for n in range(len(self.apart), len(self.codes)):
                change = (received[:n] - received[n]) / (abs(received[:n]) + abs(received[n]) + 1e-300)
                gaps = ((self.features[:n] - self.features[n]) ** 2).sum(axis=1) + 4 * (change**2).sum(axis=1)
                apart.append(not (gaps[np.append(self.apart, apart).astype(bool)] < ALIKE**2).any())
            self.apart = np.append(self.apart, apart)

    def encode(self, points: Sequence[Point]) -> Array:
        encoders = [a.encode for a in self.axes] + [float] * (len(self.names) - len(self.axes))
        columns = list(zip(encoders, self.places, strict=True))
        return np.array([[code(p[place]) for code, place in columns] for p in points], dtype=float)

    def decode(self, point: Point, codes: Sequence[float]) -> Point:
        """The point, with these codes for its first chosen inputs."""
        values = list(point)
        for code, along, place in zip(codes, self.axes, self.places, strict=False):
            values[place] = along.decode(code)
        return tuple(values)

    def chosen_features(self, codes: Array, columns: range) -> Array:
        blocks = [self.axes[column].features(codes[:, column]) for column in columns]
        return np.hstack([np.empty((len(codes), 0)), *blocks])

    def _results(self, call: Call) -> list[float]:
        if call.cost is None:
            return [np.nan] * self.results.shape[1]
        gauges = zip(self.declaration.limits, self.declaration.gauges(call), strict=True)
        return [call.cost, *call.outputs, *(room(limit, *gauge) for limit, gauge in gauges)]


class Scaling:
    """Logarithms for the columns that have never been negative, and plain ratios for the rest."""

    def __init__(self, seen: Array) -> None:
        least, typical = seen.min(axis=0), np.abs(seen).mean(axis=0)
        self.logged = (least >= 0) & (typical > 0)
        self.unit = np.where(typical > 0, typical, 1.0)
        self.shift = np.where(least > 1e-4 * typical, 0.0, 0.02)

    def apply(self, values: Array) -> Array:
        ratios = values / self.unit
        return np.where(self.logged, np.log(np.maximum(ratios + self.shift, 1e-5)), ratios)

    def undo(self, column: int, scaled: Array) -> Array:
        if self.logged[column]:
            scaled = np.exp(np.minimum(scaled, 20)) - float(self.shift[column])
        values: Array = scaled * float(self.unit[column])
        return values


class Outlook(NamedTuple):
    """What is expected of each option (the last index) at each point (the one before)."""

    score: Array
    outputs: list[Array]
    strain: Array

    def at(self, points: Sequence[int], options: Sequence[int]) -> list[list[float]]:
        """The score, strain and outputs of each pair."""
        arrays = (self.score, self.strain, *self.outputs)
        figures: list[list[float]] = np.array([a[points, options] for a in arrays]).T.tolist()
        return figures


class Estimate:
    """The model near one point, for options that set its first `free` chosen inputs."""

    def __init__(self, ledger: Ledger, centre: Point, free: int, terms: Terms) -> None:
        self.ledger, self.free, self.terms = ledger, free, terms
        own, chosen = ledger.declaration, len(ledger.axes)
        ok = ~np.isnan(ledger.results[:, 0])
        self.amounts = 1 + len(own.outputs)
        self.received = Scaling(ledger.codes[:, chosen:])
        self.produced = Scaling(ledger.results[ok, : self.amounts])
        codes = ledger.encode([centre])
        self.origin = self._given(codes), self._own(codes)
        split = self.origin[1].shape[1]
        received = self.received.apply(ledger.codes[:, chosen:])
        given = np.hstack([ledger.features[:, split:], received]) - self.origin[0]
        options = ledger.features[:, :split] - self.origin[1]
        order = ((given**2).sum(axis=1) + (options**2).sum(axis=1)).argsort(kind="stable")
        rows = _thinned(order[ok[order]], ledger.apart, given.shape[1] + split)
        results = ledger.results[rows]
        results[:, : self.amounts] = self.produced.apply(results[:, : self.amounts])
        # A model is often at its wildest far beyond its limits, where no design will end up.
        trust = 1 / (1 + (np.minimum(results[:, self.amounts :], 0).sum(axis=1) / K('TR',0.7)) ** 2)
        self.regression = Regression(given[rows], options[rows], results, trust, self.amounts)
        self.failures = None
        if not ok.all():
            rows = _thinned(order, ledger.apart, 0)
            self.failures = Regression(given[rows], options[rows], 1.0 * ~ok[rows, None], np.ones(len(rows)), 0)
        # How much room each step of relaxation adds to each limit.
        self.concessions = [_concessions(ledger, n, terms.relax) for n in range(len(own.limits))]

    def outlook(self, codes: Array, options: Array, hope: float = 0.0) -> Outlook:
        """With `hope`, options unlike any call get the benefit of the doubt."""
        own = self.ledger.declaration
        given, free = self._given(codes) - self.origin[0], self._own(options) - self.origin[1]
        hopes = np.full(self.ledger.results.shape[1], hope)
        hopes[: self.amounts] = 0
        results = self.regression.predict(given, free, hopes if hope else None)
        cost, *outputs = (self.produced.undo(n, results[n]) for n in range(self.amounts))
        score = score_of(own, self.terms, cost, outputs)
        strain = self._strain(results[self.amounts :])
        if self.failures:
            strain += FAILED * np.maximum(self.failures.predict(given, free)[0] - 0.4, 0)
        return Outlook(score, outputs, strain)

    def _strain(self, rooms: Array) -> Array:
        """`strain.strain`, for estimated rooms."""
        limits = self.ledger.declaration.limits
        short = -rooms
        for n, limit in enumerate(limits):
            if limit.sense == "equal":
                short[n] = np.abs(short[n])
        strain: Array
        if not self.terms.relax:
            strain = np.maximum(short, 0, out=short).sum(axis=0)
            strain = (strain + np.float32(MISSED)) * (strain > BLUR)
            return strain
        strain = np.zeros(rooms.shape[1:])
        for missing, (*steps, last) in zip(short, self.concessions, strict=True):
            strain += STEP * sum(missing > step + BLUR for step in steps)
            strain += (missing > last + BLUR) * (MISSED_RELAXED + EXCESS_RELAXED * (missing - last))
        return strain

    def _given(self, codes: Array) -> Array:
        chosen = len(self.ledger.axes)
        shared = self.ledger.chosen_features(codes, range(self.free, chosen))
        return np.hstack([shared, self.received.apply(codes[:, chosen:])])

    def _own(self, codes: Array) -> Array:
        return self.ledger.chosen_features(codes, range(self.free))


def _thinned(nearest_first: Array, apart: Array, features: int) -> Array:
    wanted = nearest_first >= len(apart) - NEWEST
    wanted[: max(NEAREST, 2 * features)] = True
    wanted[np.flatnonzero(apart[nearest_first] & ~wanted)[:APART]] = True
    return nearest_first[wanted]


def _concessions(ledger: Ledger, index: int, relax: bool) -> list[float]:
    limit = ledger.declaration.limits[index]
    if not relax or isinstance(limit.bound, str):
        return [0.0]
    return [0.0, *(abs(room(limit, step, limit.bound)) for step in limit.relax)]

"""The values that a part may give one parameter, and small steps between them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from random import Random

import numpy as np

from lteam.agents.desk import Catalog
from lteam.protocol.parameters import Domain, Value

MOST_FEATURES = 16  # of one parameter


def reach(rng: Random, most: float) -> int:
    """A whole number from 1 to `most`: mostly small, but of every order of size."""
    return int((most + 1) ** (rng.random() ** 2))


class Line:
    """Numbers between two ends."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def holds(self, value: Value) -> bool:
        return self.low <= float(value) <= self.high

    def features(self, value: Value) -> Sequence[float]:
        """Where a value lies, in units of about one e-fold."""
        if self.low > 0:
            return (math.log(float(value)),)
        return (2 * float(value) / (self.high - self.low or 1.0),)


class Span(Line):
    """A continuous range."""

    def sample(self, rng: Random) -> Value:
        if self.low > 0 and rng.random() < 0.5:  # a range may span several orders of size
            return self._clip(self.low * (self.high / self.low) ** rng.random())
        return self._clip(rng.uniform(self.low, self.high))

    def nudge(self, value: Value, rng: Random) -> Value:
        step = rng.gauss(0, 0.4 * 0.1 ** rng.random())
        if self.low > 0:
            return self._clip(float(value) * math.exp(step))
        return self._clip(float(value) + step * (self.high - self.low) / 2)

    def _clip(self, number: float) -> float:
        return float(min(max(number, self.low), self.high))


class Ladder(Line):
    """Numbers in order: a range in steps, which may be too long to list, or numeric choices."""

    def __init__(self, domain: Domain, low: float, high: float) -> None:
        self.at = sorted(domain.choices, key=float).__getitem__ if domain.choices else domain.at
        self.rungs = range(domain.size)
        self.rungs = self.rungs[self._index(low) : bisect_right(self.rungs, high, key=self._at)]
        self.rungs = self.rungs or range(domain.size)
        super().__init__(self._at(self.rungs[0]), self._at(self.rungs[-1]))
        self._indices: dict[Value, int] = {}

    def sample(self, rng: Random) -> Value:
        return self.at(rng.choice(self.rungs))

    def nudge(self, value: Value, rng: Random) -> Value:
        if value not in self._indices:
            self._indices[value] = self._index(float(value))
        index, step = self._indices[value], reach(rng, len(self.rungs) / 2)
        down = index == len(self.rungs) - 1 or (index > 0 and rng.random() < 0.5)
        index = max(index - step, 0) if down else min(index + step, len(self.rungs) - 1)
        return self.at(self.rungs[index])

    def _at(self, rung: int) -> float:
        return float(self.at(rung))

    def _index(self, number: float) -> int:
        return bisect_left(self.rungs, number, key=self._at)


class Shelf:
    """Choices in no order. Rows of a catalogue are near when their numeric columns are."""

    def __init__(self, choices: tuple[Value, ...], catalog: Catalog | None) -> None:
        self.choices = choices
        self.catalog = catalog

    def holds(self, value: Value) -> bool:
        return True

    def features(self, value: Value) -> Sequence[float]:
        if self.catalog:
            return _likeness(self.catalog).features[str(value)]
        return [0.5 * (value == choice) for choice in self.choices[:MOST_FEATURES]]

    def sample(self, rng: Random) -> Value:
        return rng.choice(self.choices)

    def nudge(self, value: Value, rng: Random) -> Value:
        if not self.catalog or len(self.choices) < 2:
            return self.sample(rng)
        return _likeness(self.catalog).neighbour(str(value), 1 + reach(rng, len(self.choices)), rng)


Axis = Span | Ladder | Shelf


def axis(domain: Domain, catalog: Catalog | None, low: float, high: float) -> Axis:
    """The domain between two bounds; all of it, if they would leave nothing."""
    if not domain.numeric:
        return Shelf(domain.choices, catalog)
    if not domain.continuous:
        return Ladder(domain, low, high)
    low, high = max(low, domain.low), min(high, domain.high)
    return Span(low, high) if low <= high else Span(domain.low, domain.high)


class _Likeness:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog  # held, so that its id stays its own
        self.names = list(catalog)
        self.index = {name: n for n, name in enumerate(self.names)}
        rows = list(catalog.values())
        columns = [[row.get(key) for row in rows] for key in rows[0]]
        numeric = [c for c in columns if all(isinstance(cell, int | float) for cell in c)]
        # With no numeric column, the file's order serves.
        table = np.array(numeric[:MOST_FEATURES] if numeric else [range(len(rows))], dtype=float)
        self.table = np.array([_scaled(column) for column in table]) / len(table) ** 0.25
        self.features: dict[str, list[float]] = dict(
            zip(self.names, self.table.T.tolist(), strict=True)
        )
        self.orders: dict[str, np.ndarray] = {}

    def neighbour(self, name: str, among: int, rng: Random) -> str:
        """One of the `among` rows that are most like this one."""
        if name not in self.orders:
            if len(self.orders) * len(self.names) > 1_000_000:
                self.orders.clear()
            own = self.index[name]
            distances = np.abs(self.table - self.table[:, [own]]).sum(axis=0)
            distances[own] = -1
            self.orders[name] = np.argsort(distances, kind="stable")[1:]
        order = self.orders[name]
        return self.names[int(order[rng.randrange(min(among, len(order)))])]


def _scaled(column: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = np.log(column) if column.min() > 0 else 2 * column / (np.ptp(column) or 1)
    return scaled


_known: dict[int, _Likeness] = {}


def _likeness(catalog: Catalog) -> _Likeness:
    if id(catalog) not in _known:
        _known[id(catalog)] = _Likeness(catalog)
    return _known[id(catalog)]

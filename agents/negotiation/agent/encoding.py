"""A model's inputs as numbers: what is near a value, and the features that estimates go by."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import median
from zlib import crc32

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lteam.agents.arrays import Array
from lteam.protocol.problem.parameters import Domain, Value

Catalog = Mapping[str, Mapping[str, Value]]  # its rows, by name
LABEL_FEATURES, MOST_FEATURES = 10, 40  # for one column of text, and for a whole catalogue


class Listed:
    """Choices or catalogue rows, coded by their index. Rows with similar columns are near."""

    def __init__(self, domain: Domain, catalog: Catalog | None) -> None:
        self.values = domain.choices
        self.size: float = len(self.values)
        self.index = {value: n for n, value in enumerate(self.values)}
        columns: list[Sequence[Value]] = [self.values]
        if catalog:
            rows = [catalog[str(name)] for name in self.values]
            names = dict.fromkeys(name for row in rows for name in row)
            columns = [[row.get(name, "") for row in rows] for name in names]
            # A column that only names its row says nothing of likeness.
            telling = [c for c in columns if _numeric(c) or len(set(c)) < len(c)]
            columns = [column for column in telling if len(set(column)) > 1] or [self.values]
        columns = sorted(columns, key=_numeric, reverse=True)[:MOST_FEATURES]
        table = np.hstack([_column_features(column) for column in columns])
        self.table = table[:, :MOST_FEATURES] / len(columns) ** 0.35
        # Likeness is judged in several ways, so that no one column hides a good row.
        self.emphases = np.random.default_rng(0).exponential(size=(6, self.table.shape[1]))
        self._nearest_first = lru_cache(256)(self._by_distance)

    def encode(self, value: Value) -> float:
        return self.index[value]

    def decode(self, code: float) -> Value:
        return self.values[int(code)]

    def codes(self) -> Sequence[float]:
        return range(len(self.values))

    def features(self, codes: Array) -> Array:
        return np.take(self.table, codes.astype(np.intp), axis=0)

    def near(self, codes: Array, reach: Array, rng: Generator) -> Array:
        """Another value for each: among the few nearest at a reach of 0, and any at all at 1."""
        ranks = np.minimum((1.5 * self.size**reach * rng.random(len(codes))) + 1, self.size - 1)
        emphasis = int(rng.integers(len(self.emphases)))
        moved = np.empty_like(codes)
        for code in set(codes.tolist()):
            here = codes == code
            moved[here] = self._nearest_first(int(code), emphasis)[ranks[here].astype(np.intp)]
        return moved

    def _by_distance(self, row: int, emphasis: int) -> NDArray[np.int32]:
        distances = (self.table - self.table[row]) ** 2 @ self.emphases[emphasis]
        distances[row] = -1
        order: NDArray[np.int32] = distances.argsort(kind="stable").astype(np.int32)
        return order


class Ranged:
    """A range, with or without steps, coded by its values. Positive ranges go by ratios."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.size = math.inf if domain.continuous else domain.size
        self.high = domain.ends[1]
        self._on_step = lru_cache(4096)(domain.nearest)
        width = (self.high - domain.low) or 1.0
        # Shifted well away from zero, a logarithm is nearly a straight line.
        self.shift = 0.0 if domain.low > 0 else width * (0.3 if domain.low else 0.05) - domain.low
        self.span = math.log((domain.low + width + self.shift) / (domain.low + self.shift))

    def encode(self, value: Value) -> float:
        return float(value)

    def decode(self, code: float) -> Value:
        return code if self.domain.continuous else self._on_step(code)

    def codes(self) -> Sequence[float]:
        return [self.domain.low + n * self.domain.step for n in range(self.domain.size)]

    def features(self, codes: Array) -> Array:
        logs: Array = np.log(codes + self.shift)
        return logs[:, None] / min(self.span, 1.0)

    def near(self, codes: Array, reach: Array, rng: Generator) -> Array:
        """Another value for each: a thousandth of the range away at a reach of 0, a third at 1."""
        low, step = self.domain.low, self.domain.step
        leap = self.span / 3 * 300 ** (reach - 1) * rng.standard_normal(len(codes))
        moved: Array = (codes + self.shift) * np.exp(leap) - self.shift
        if step:
            steps = np.maximum(np.rint(np.abs(moved - codes) / step), 1)
            moved = low + (np.rint((codes - low) / step) + np.copysign(steps, leap)) * step
        within: Array = np.minimum(np.maximum(moved, low), self.high)
        return within


Axis = Listed | Ranged


def axis(domain: Domain, catalog: Catalog | None) -> Axis:
    return Listed(domain, catalog) if domain.choices else Ranged(domain)


def _numeric(column: Sequence[Value]) -> bool:
    """Whether it holds numbers, but for a few cells such as blanks."""
    return sum(isinstance(cell, str) for cell in column) < len(column) / 4


def _column_features(column: Sequence[Value]) -> Array:
    if _numeric(column):
        usual = median([cell for cell in column if not isinstance(cell, str)])
        numbers = np.array([[usual if isinstance(cell, str) else cell] for cell in column], float)
        if numbers.min() > 0:
            logs: Array = np.log(numbers)
            return logs / (min(float(np.ptp(logs)), 1.0) or 1.0)
        spread: Array = 2 * (numbers - numbers.min()) / (float(np.ptp(numbers)) or 1.0)
        return spread
    labels = {label: n for n, label in enumerate(dict.fromkeys(column))}
    if len(labels) <= LABEL_FEATURES:
        table = np.eye(len(labels))
    else:  # the bits of a checksum set any two labels about equally far apart
        sums = np.array([crc32(str(label).encode()) for label in labels])
        table = (sums[:, None] >> np.arange(LABEL_FEATURES) & 1) * math.sqrt(4 / LABEL_FEATURES)
    return np.take(table, [labels[cell] for cell in column], axis=0)

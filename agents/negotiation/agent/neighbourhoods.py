"""The values near an input's present one, and their distances from it in logarithms."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from lteam.agents.arrays import Array
from lteam.agents.surrogates.tables.features import Listed, Ranged
from lteam.protocol.problem.parameters import Domain, Value

REACH = 0.3, 1.0  # each neighbour's is drawn evenly between these
FEW_ROWS = 1.5  # at a reach of 0 a row is among so many of the nearest. At 1 it may be any
SHORTEST, LONGEST = 1 / 900, 1 / 3  # a step's deviation at those reaches, as shares of the range


class Rows:
    """Choices or catalogue rows. Rows with similar columns are near."""

    def __init__(self, listed: Listed) -> None:
        self.listed = listed

    def offsets(self, values: Sequence[Value], centre: Value) -> Array:
        """A row of coordinates for each value."""
        index, places = self.listed.index, self.listed.places
        offsets: Array = places[[index[value] for value in values]] - places[index[centre]]
        return offsets

    def near(self, value: Value, count: int, rng: Generator) -> list[Value]:
        others = self.listed.nearest_first(self.listed.index[value])
        ranks = FEW_ROWS * (len(others) + 1) ** rng.uniform(*REACH, count) * rng.random(count)
        codes = others.take(ranks.astype(np.intp), mode="clip").tolist() if len(others) else []
        return [self.listed.values[code] for code in codes]


class Numbers:
    """A range, with or without steps."""

    def __init__(self, domain: Domain) -> None:
        self.domain, ends = domain, np.array(domain.ends)
        self.ranged = Ranged(ends, bounds=True)
        self.span = float(self.ranged.offsets(ends, ends[0])[1]) / self.ranged.unit

    def offsets(self, values: Sequence[Value], centre: Value) -> Array:
        logs = self.ranged.offsets(np.array(values, float), float(centre))
        return logs[:, None] / self.ranged.unit

    def near(self, value: Value, count: int, rng: Generator) -> list[Value]:
        centre, step = float(value), self.domain.step
        deviations = self.span * SHORTEST * (LONGEST / SHORTEST) ** rng.uniform(*REACH, count)
        moves = self.ranged.moved(centre, deviations * rng.standard_normal(count)) - centre
        moves = np.copysign(np.maximum(np.abs(moves), step), moves)
        return [self.domain.nearest(centre + move) for move in moves.tolist()]

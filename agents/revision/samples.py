"""A call history's calls as arrays, for estimates to rest on."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory
from lteam.agents.revision.strain import room
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.search.revision import Terms

# An estimate rests on the newest calls, the nearest, and the nearest of those that stand apart.
NEWEST, NEAREST, APART = 12, 20, 45
ALIKE = 0.15  # the distance, in features, within which a call adds little to an earlier one

Rows = NDArray[np.intp]


class Samples:
    """A point is coded as its private inputs, then the shared, then those that it receives.

    Requirements are left out, since they never vary within a problem.
    """

    def __init__(self, history: CallHistory, terms: Terms) -> None:
        own = self.declaration = history.declaration
        chosen = terms.private + terms.shared
        self.places = [own.inputs.index(name) for name in chosen + terms.received]
        self.axes = [history.axes[name] for name in chosen]
        self.codes = np.empty((0, len(self.places)))
        self.features = self.chosen_features(self.codes, range(len(chosen)))
        self.apart = np.empty(0, bool)  # whether a call was unlike all those before it
        # The cost, the outputs and the room under each limit; NaN for a call that failed.
        self.results = np.empty((0, 1 + len(own.outputs) + len(own.limits)))

    @property
    def ok(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.results).all(axis=1))

    def update(self, history: CallHistory) -> None:
        known = len(self.codes)
        if calls := list(islice(history.calls.values(), known, None)):
            codes = self.encode([call.point for call in calls])
            features = self.chosen_features(codes, range(len(self.axes)))
            self.codes = np.vstack([self.codes, codes])
            self.features = np.vstack([self.features, features])
            self.results = np.vstack([self.results, [self._results(call) for call in calls]])
            self.apart = np.append(self.apart, np.zeros(len(calls), bool))
            for row in range(known, len(self.codes)):
                self.apart[row] = self._stands_apart(row)

    def telling(self, nearest_first: Rows, features: int) -> Rows:
        """As few of the calls as keep an estimate quick, and yet sound both near and far."""
        wanted = nearest_first >= len(self.apart) - NEWEST
        wanted[: max(NEAREST, 2 * features)] = True
        wanted[np.flatnonzero(self.apart[nearest_first] & ~wanted)[:APART]] = True
        return nearest_first[wanted]

    def encode(self, points: Sequence[Point]) -> Array:
        rows = [[point[place] for place in self.places] for point in points]
        for column, along in enumerate(self.axes):
            for row in rows:
                row[column] = along.encode(row[column])
        return np.array(rows, dtype=float)

    def decode(self, point: Point, codes: Sequence[float]) -> Point:
        """The point, with these codes for its first chosen inputs."""
        values = list(point)
        for code, along, place in zip(codes, self.axes, self.places, strict=False):
            values[place] = along.decode(code)
        return tuple(values)

    def chosen_features(self, codes: Array, columns: range) -> Array:
        blocks = [self.axes[column].features(codes[:, column]) for column in columns]
        return np.concatenate([np.empty((len(codes), 0)), *blocks], axis=1)

    def _results(self, call: Call) -> list[float]:
        if call.cost is None:
            return [np.nan] * self.results.shape[1]
        gauges = zip(self.declaration.limits, self.declaration.gauges(call), strict=True)
        return [call.cost, *call.outputs, *(room(limit, *gauge) for limit, gauge in gauges)]

    def _stands_apart(self, row: int) -> bool:
        theirs, its = self.codes[self.apart, len(self.axes) :], self.codes[row, len(self.axes) :]
        ratios = 2 * (theirs - its) / (abs(theirs) + abs(its) + 1e-300)
        gaps = np.concatenate([self.features[self.apart] - self.features[row], ratios], axis=1)
        return not ((gaps**2).sum(axis=1) < ALIKE**2).any()

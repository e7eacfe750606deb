"""Choosing which points are worth a call, by a fit to the calls of this turn."""

from collections.abc import Iterator, Mapping
from itertools import chain
from random import Random

import numpy as np

from lteam.agents.negotiation.axes import Axis
from lteam.agents.negotiation.demands import WISHED, Demands
from lteam.protocol.declarations import Call, Point
from lteam.protocol.parameters import Value

VALUES = 32  # weighed in one go, over all parameters
COMBINATIONS = 500  # of those values
NEAR = 0.25  # calls further off than this, in e-folds, count for ever less in the fit
RIDGE = 0.05
# What an expected miss adds to the logarithm of the score: for each e-fold, and at once.
PENALTY, TOLL = 2.0, 0.03


class Screen:
    """Most engineering models are nearly linear in logarithms, and so is the fit."""

    def __init__(self, axes: Mapping[int, Axis], demands: Demands, rng: Random) -> None:
        self.axes, self.demands, self.rng = axes, demands, rng
        self.generator = np.random.default_rng(rng.getrandbits(64))
        self.places: dict[Point, int] = {}
        self.features: list[list[float]] = []
        self.results: list[list[float]] = []  # the score, then each clause's value and bound
        senses = [clause.limit.sense for clause in demands.clauses]
        self.signs = np.array([1.0 if sense == "max" else -1.0 for sense in senses])
        self.equal = np.array([sense == "equal" for sense in senses], dtype=bool)
        self.weights = np.array([0.3 if c.weight == WISHED else 1.0 for c in demands.clauses])

    def add(self, call: Call, score: float) -> None:
        self.places[call.point] = len(self.places)
        self.features.append([x for n, a in self.axes.items() for x in a.features(call.point[n])])
        self.results.append([score, *chain.from_iterable(self.demands.figures(call))])

    def promising(self, centre: Point) -> Iterator[Point]:
        """Points around one that was added, the likeliest to beat it first."""
        expected, slopes = self._fit(self.places[centre])
        options = [self._options(axis, centre[n]) for n, axis in self.axes.items()]
        # The present value, which comes first, is picked most often.
        shares = self.generator.random((len(options), COMBINATIONS)) ** 1.3
        picks = (shares * [[len(values)] for values in options]).astype(int)
        for axis, values, picked in zip(self.axes.values(), options, picks, strict=True):
            features = np.array([axis.features(value) for value in values])
            own, slopes = slopes[: features.shape[1]], slopes[features.shape[1] :]
            expected = expected + ((features - features[0]) @ own).take(picked, axis=0)
        excess = np.where(self.equal, np.abs(expected[:, 1:]), np.maximum(expected[:, 1:], 0))
        merits = expected[:, 0] + (PENALTY * excess + TOLL * (excess > 0)) @ self.weights
        # Points that the fit cannot tell apart count once, so that a plateau wastes few calls.
        for picked in picks.T[np.unique(merits, return_index=True)[1][:50]].tolist():
            point = list(centre)
            for n, values, pick in zip(self.axes, options, picked, strict=True):
                point[n] = values[pick]
            yield tuple(point)

    def _options(self, axis: Axis, value: Value) -> list[Value]:
        nudged = [axis.nudge(value, self.rng) for _ in range(max(VALUES // len(self.axes), 6))]
        return list(dict.fromkeys([value, *nudged]))

    def _fit(self, centre: int) -> tuple[np.ndarray, np.ndarray]:
        """The score and the excess over each clause at the centre, and their slopes there."""
        results = np.array(self.results)
        # Like a logarithm near the centre's figures, but defined through zero.
        sizes = np.abs(results[centre])
        sizes[1::2] = sizes[2::2] = np.maximum(sizes[1::2], sizes[2::2])
        logs = np.arcsinh(results / np.where(sizes > 0, 0.05 * sizes, 1.0))
        targets = np.column_stack([logs[:, 0], (logs[:, 1::2] - logs[:, 2::2]) * self.signs])
        offsets = np.array(self.features)
        offsets -= offsets[centre]
        weighted = offsets.T / (NEAR**2 + (offsets**2).sum(axis=1)) ** 2
        normal = weighted @ offsets + RIDGE * np.eye(len(weighted))
        return targets[centre], np.linalg.solve(normal, weighted @ (targets - targets[centre]))

"""Choosing which points are worth a call, by a fit to the calls of this turn."""

from collections.abc import Iterator, Mapping
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from lteam.agents.call_history import CallHistory
from lteam.agents.negotiation.agent import encoding
from lteam.agents.negotiation.agent.bounded_domain import Freedom
from lteam.agents.negotiation.agent.subproblem import WISHED, Demands
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Value

VALUES = 32  # weighed in one go, over all parameters
REACH = 0.3, 1.0  # of the steps to those values
COMBINATIONS = 500  # of those values
NEAR = 0.25  # calls further off than this, in e-folds, count for ever less in the fit
RIDGE = 0.05
# What an expected miss adds to the logarithm of the score: for each e-fold, and at once.
PENALTY, TOLL = 2.0, 0.03

_AXES: WeakKeyDictionary[CallHistory, dict[str, encoding.Axis]] = (
    WeakKeyDictionary()
)  # only a cache


def _axis(history: CallHistory, name: str) -> encoding.Axis:
    known = _AXES.setdefault(history, {})
    if name not in known:
        known[name] = encoding.axis(history.declaration.domains[name], history.catalogs.get(name))
    return known[name]


class Screen:
    """Most engineering models are nearly linear in logarithms, and so is the fit."""

    def __init__(self, history: CallHistory, free: Mapping[int, Freedom], demands: Demands) -> None:
        """`free` holds the inputs that may vary, by their place in a point."""
        self.free, self.demands = free, demands
        self.axes = {n: _axis(history, history.declaration.inputs[n]) for n in free}
        self.rng = np.random.default_rng(history.rng.getrandbits(64))
        self.places: dict[Point, int] = {}
        self.codes: list[list[float]] = []
        self.results: list[list[float]] = []  # the score, then each clause's value and bound
        senses = [clause.limit.sense for clause in demands.clauses]
        self.signs = np.array([1.0 if sense == "max" else -1.0 for sense in senses])
        self.equal = np.array([sense == "equal" for sense in senses], dtype=bool)
        self.weights = np.array([0.3 if c.weight == WISHED else 1.0 for c in demands.clauses])

    def add(self, call: Call, score: float) -> None:
        self.places[call.point] = len(self.places)
        self.codes.append([axis.encode(call.point[n]) for n, axis in self.axes.items()])
        self.results.append([score, *chain.from_iterable(self.demands.figures(call))])

    def promising(self, centre: Point) -> Iterator[Point]:
        """Points around one that was added, the likeliest to beat it first."""
        expected, slopes = self._fit(self.places[centre])
        options = [self._options(n, centre[n]) for n in self.axes]
        # The present value, which comes first, is picked most often.
        shares = self.rng.random((len(options), COMBINATIONS)) ** 1.3
        picks = (shares * [[len(values)] for values in options]).astype(int)
        for axis, values, picked in zip(self.axes.values(), options, picks, strict=True):
            features = axis.features(np.array([axis.encode(value) for value in values], float))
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

    def _options(self, n: int, value: Value) -> list[Value]:
        axis, count = self.axes[n], max(VALUES // len(self.axes), 6)
        codes = np.full(count, axis.encode(value), float)
        near = map(
            axis.decode, axis.near(codes, self.rng.uniform(*REACH, count), self.rng).tolist()
        )
        return list(dict.fromkeys([value, *filter(self.free[n].holds, near)]))

    def _fit(self, centre: int) -> tuple[np.ndarray, np.ndarray]:
        """The score and the excess over each clause at the centre, and their slopes there."""
        results = np.array(self.results)
        # Like a logarithm near the centre's figures, but defined through zero.
        sizes = np.abs(results[centre])
        sizes[1::2] = sizes[2::2] = np.maximum(sizes[1::2], sizes[2::2])
        logs = np.arcsinh(results / np.where(sizes > 0, 0.05 * sizes, 1.0))
        targets = np.column_stack([logs[:, 0], (logs[:, 1::2] - logs[:, 2::2]) * self.signs])
        columns = zip(self.axes.values(), np.array(self.codes, float).T, strict=True)
        offsets = np.hstack([axis.features(codes) for axis, codes in columns])
        offsets -= offsets[centre]
        weighted = offsets.T / (NEAR**2 + (offsets**2).sum(axis=1)) ** 2
        normal = weighted @ offsets + RIDGE * np.eye(len(weighted))
        return targets[centre], np.linalg.solve(normal, weighted @ (targets - targets[centre]))

"""Choosing which points are worth a call, by a fit to the calls of this turn."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory
from lteam.agents.negotiation.agent.bounded_domain import BoundedDomain
from lteam.agents.negotiation.agent.neighbourhoods import Numbers, Rows
from lteam.agents.negotiation.agent.subproblem import PREFERRED, Subproblem
from lteam.agents.roles.caches import listed
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Value

VALUES, LEAST_VALUES = 32, 6  # weighed in one go: over all parameters, and of each
COMBINATIONS, SHORTLIST = 500, 50  # of those values: predicted, and then proposed
STAYING = 1.3  # above 1, so that a combination most often keeps a parameter's present value
NEAR = 0.25  # calls further off than this, in e-folds, count for ever less in the fit
RIDGE = 0.05
LINEAR_BELOW = 0.05  # of a result's size at the centre, so that its logarithm passes through zero
# What an expected miss adds to the logarithm of the score: for each e-fold, and at once.
PENALTY, STEP_PENALTY = 2.0, 0.03
PREFERRED_WEIGHT = 0.3  # of a miss that is no conflict


class Screen:
    """Most engineering models are nearly linear in logarithms, and so is the fit."""

    def __init__(
        self, history: CallHistory, free: Mapping[int, BoundedDomain], subproblem: Subproblem
    ) -> None:
        """`free` holds the inputs that may vary, by their place in a point."""
        self.free, self.subproblem = free, subproblem
        names, rows = history.declaration.inputs, listed(history)
        self.axes: dict[int, Rows | Numbers] = {
            n: Rows(rows[names[n]]) if one.domain.choices else Numbers(one.domain)
            for n, one in free.items()
        }
        self.rng = np.random.default_rng(history.rng.getrandbits(64))
        self.results: dict[Point, list[float]] = {}  # the score, then each value and its bound
        constraints = subproblem.constraints
        self.signs = np.array([1.0 if c.limit.sense == "max" else -1.0 for c in constraints])
        self.equal = np.array([c.limit.sense == "equal" for c in constraints], dtype=bool)
        self.weights = np.array(
            [PREFERRED_WEIGHT if c.kind == PREFERRED else 1 for c in constraints]
        )

    def add(self, call: Call, score: float) -> None:
        self.results[call.point] = [score, *chain.from_iterable(self.subproblem.figures(call))]

    def promising(self, centre: Point) -> Iterator[Point]:
        """Points around one that was added, the likeliest to beat it first."""
        expected, slopes = self._fit(centre)
        options = [self._options(n, centre[n]) for n in self.axes]
        shares = self.rng.random((len(options), COMBINATIONS)) ** STAYING
        picks = (shares * [[len(values)] for values in options]).astype(int)
        for axis, values, picked in zip(self.axes.values(), options, picks, strict=True):
            offsets = axis.offsets(values, values[0])
            own, slopes = slopes[: offsets.shape[1]], slopes[offsets.shape[1] :]
            expected = expected + (offsets @ own).take(picked, axis=0)
        excess = np.where(self.equal, np.abs(expected[:, 1:]), np.maximum(expected[:, 1:], 0))
        merits = expected[:, 0] + (PENALTY * excess + STEP_PENALTY * (excess > 0)) @ self.weights
        # Points that the fit cannot tell apart count once, so that a plateau wastes few calls.
        for picked in picks.T[np.unique(merits, return_index=True)[1][:SHORTLIST]].tolist():
            point = list(centre)
            for n, values, pick in zip(self.axes, options, picked, strict=True):
                point[n] = values[pick]
            yield tuple(point)

    def _options(self, n: int, value: Value) -> list[Value]:
        """The present value, and then some near it."""
        near = self.axes[n].near(value, max(VALUES // len(self.axes), LEAST_VALUES), self.rng)
        return list(dict.fromkeys([value, *filter(self.free[n].holds, near)]))

    def _fit(self, centre: Point) -> tuple[Array, Array]:
        """The score and the excess over each constraint at the centre, and their slopes there."""
        results, at = np.array(list(self.results.values())), list(self.results).index(centre)
        sizes = np.abs(results[at])
        sizes[1::2] = sizes[2::2] = np.maximum(sizes[1::2], sizes[2::2])
        logs = np.arcsinh(results / np.where(sizes > 0, LINEAR_BELOW * sizes, 1.0))
        targets = np.column_stack([logs[:, 0], (logs[:, 1::2] - logs[:, 2::2]) * self.signs])
        columns = list(zip(*self.results, strict=True))
        offsets = np.hstack([axis.offsets(columns[n], centre[n]) for n, axis in self.axes.items()])
        weighted = offsets.T / (NEAR**2 + (offsets**2).sum(axis=1)) ** 2
        normal = weighted @ offsets + RIDGE * np.eye(len(weighted))
        return targets[at], np.linalg.solve(normal, weighted @ (targets - targets[at]))

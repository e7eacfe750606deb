"""What a surrogate predicts of a part's calls."""

from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.search.quadratic import Scoring


class Responses:
    """A part's responses are, in order: its score, the outputs that others read, each limit's
    margin, and last one for the call's success.

    They follow from a call's *raw* numbers: the score, those outputs, and then each limit's value
    and bound. A soft limit's bound has given way by its number of `steps`.
    """

    def __init__(self, own: Declaration, scoring: Scoring, steps: Sequence[int] = ()) -> None:
        self.first_limit = 1 + len(scoring.outputs)
        self.width = self.first_limit + len(own.limits) + 1
        self.signs = np.array([-1.0 if limit.sense == "max" else 1.0 for limit in own.limits])
        self.scales = np.array([limit.scale for limit in own.limits])
        self._sign = scoring.sign
        # Places among a call's cost, outputs and readings, and then the bounds that are numbers.
        outputs = {name: n for n, name in enumerate(own.outputs, 1)}
        readings = {name: n for n, name in enumerate(own.readings, 1 + len(own.outputs))}
        self._count, self._bounds = 1 + len(own.outputs) + len(readings), list[float]()
        places = [outputs.get(scoring.objective, 0), *(outputs[name] for name in scoring.outputs)]
        for limit, step in zip(own.limits, steps or [0] * len(own.limits), strict=True):
            bound = limit.relax[step - 1] if step else limit.bound
            if isinstance(bound, str):
                places += readings[limit.of], readings[bound]
            else:
                places += readings[limit.of], self._count + len(self._bounds)
                self._bounds.append(bound)
        self._places = np.array(places)

    def raw(self, calls: Sequence[Call]) -> Array:
        """(successful calls, raw numbers)."""
        numbers = np.empty((len(calls), self._count + len(self._bounds)))
        numbers[:, : self._count] = [(it.cost, *it.outputs, *it.readings) for it in calls]
        numbers[:, self._count :] = self._bounds
        raw: Array = numbers.take(self._places, axis=1)
        raw[:, 0] *= self._sign
        return raw.clip(-settings.LARGEST, settings.LARGEST)

    def bounds(self, raw: Array) -> Array:
        return raw[..., self.first_limit + 1 :: 2]

    def from_raw(self, raw: Array, units: Array, success: float) -> Array:
        """The responses, with margins in these `units`."""
        found = np.full((*raw.shape[:-1], self.width), success)
        found[..., : self.first_limit] = raw[..., : self.first_limit]
        excess = raw[..., self.first_limit :: 2] - self.bounds(raw)
        with np.errstate(over="ignore"):
            found[..., self.first_limit : -1] = self.signs * excess / units
        return found

    def of(self, calls: Sequence[Call]) -> Array:
        """(calls, responses), with each margin relative to its bound.

        The last response is 0 for a success. It is -1 for a failure, whose others are NaN.
        """
        found = np.full((len(calls), self.width), np.nan)
        found[:, -1] = -1
        if good := [n for n, call in enumerate(calls) if call.cost is not None]:
            raw = self.raw([calls[n] for n in good])
            bounds = np.abs(self.bounds(raw))
            found[good] = self.from_raw(raw, np.where(bounds, bounds, self.scales), 0.0)
        return found.clip(-settings.LARGEST, settings.LARGEST)

"""One part's calls as tables of numbers, and which results each of its inputs moves."""

from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np

from lteam.agents.quotes.axes import Array
from lteam.agents.search import Search
from lteam.protocol.declarations import Call, Point
from lteam.protocol.parameters import Value


class Ledger:
    """A part's responses are its score, the outputs that others read, its limits' margins,
    and a 1 for the call's success.
    """

    def __init__(
        self, search: Search, part: str, varied: Collection[str], held: Mapping[str, Value]
    ) -> None:
        self.part = part
        self.own = search.wiring.parts[part]
        self.names = [name for name in self.own.inputs if name in varied]
        self.outputs = [name for name in self.own.outputs if name in search.wiring.readers]
        self._wiring = search.wiring
        self._calls = search.calls[part]
        self._read = 0
        self._columns = [self.own.inputs.index(name) for name in self.names]
        self._held = [(n, held[name]) for n, name in enumerate(self.own.inputs) if name not in varied]
        self._results = [self.own.outputs.index(name) for name in self.outputs]
        limits = self.own.limits
        self._signs = np.array([-1.0 if limit.sense == "max" else 1.0 for limit in limits])
        self._scales = np.array([limit.scale for limit in limits])
        self._relative = np.ones(len(limits), dtype=bool)
        self.first_limit = 1 + len(self.outputs)
        width = self.first_limit + len(limits) + 1
        self.inputs: Array = np.empty((0, len(self.names)))
        self.failed: Array = np.empty((0, len(self.names)))
        self._raw: Array = np.empty((0, self.first_limit + 2 * len(limits)))
        self.responses: Array = np.empty((0, width))
        self.probed = np.zeros(len(self.names), dtype=bool)
        self._moves = np.zeros((width, len(self.names)), dtype=bool)

    def update(self) -> None:
        """Take in the calls that were made since the last update."""
        fresh = [
            call
            for call in islice(self._calls.values(), self._read, None)
            if all(call.point[column] == value for column, value in self._held)
        ]
        self._read = len(self._calls)
        if failed := [self.place(call.point) for call in fresh if not call.ok]:
            self.failed = np.vstack([self.failed, failed])
        if good := [call for call in fresh if call.ok]:
            self.inputs = np.vstack([self.inputs, [self.place(call.point) for call in good]])
            self._raw = np.vstack([self._raw, [self._row(call) for call in good]])
            # A margin relative to a bound that changes sign would jump where the bound is zero.
            bounds = self._raw[:, self.first_limit + 1 :: 2]
            self._relative = (bounds > 0).all(axis=0) | (bounds < 0).all(axis=0)
            self.responses = self._responses(self._raw)

    def place(self, point: Point) -> Array:
        return np.array([point[column] for column in self._columns], dtype=float)

    def respond(self, call: Call) -> Array:
        return self._responses(self._row(call))

    def margin_at(self, call: Call, limit: int, value: float) -> float:
        """The response of a limit if the call had given it this value."""
        row = self._row(call)
        row[self.first_limit + 2 * limit] = value
        return float(self._responses(row)[self.first_limit + limit])

    def compare(self, centre: Call, probe: Call) -> None:
        """Learn from a probe of one input which responses do not depend on it."""
        column = int(np.argmax(self.place(centre.point) != self.place(probe.point)))
        self.probed[column] = True
        self._moves[:, column] |= self.respond(centre) != self.respond(probe)

    def dependence(self) -> Array:
        """1 for each response and input, unless every probe of the input left it unchanged."""
        moves = self._moves | ~self.probed
        # A response that no probe moved, and that varies all the same, was probed on a plateau.
        moves[~moves.any(axis=1) & (np.ptp(self.responses, axis=0) > 0)] = True
        return moves.astype(float)

    def _row(self, call: Call) -> Array:
        outputs = [call.outputs[column] for column in self._results]
        gauges = [number for gauge in self.own.gauges(call) for number in gauge]
        return np.array([self._wiring.score(self.part, call), *outputs, *gauges], dtype=float)

    def _responses(self, raw: Array) -> Array:
        values, bounds = raw[..., self.first_limit :: 2], raw[..., self.first_limit + 1 :: 2]
        sizes = np.where(self._relative, np.abs(bounds), self._scales)
        margins = self._signs * (values - bounds) / sizes
        succeeded = np.ones((*raw.shape[:-1], 1))
        return np.concatenate([raw[..., : self.first_limit], margins, succeeded], axis=-1)

"""One part's calls as tables of numbers, and the quote that follows from them."""

from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.mediator.search import Search
from lteam.agents.quotes.coordinates import compress
from lteam.agents.quotes.fence import fence
from lteam.agents.quotes.quote import Quote, fit
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Value

WILD = 1e8  # a response this many times the usual is a model's way of refusing, as with 1e30


class Quoter:
    """A part's responses are, in order: its score, the outputs that others read, its limits'
    margins, and a 1 for the call's success. Only calls at the `held` values are entered.
    """

    def __init__(
        self, search: Search, part: str, varied: Collection[str], held: Mapping[str, Value]
    ) -> None:
        self.part = part
        self.own = own = search.wiring.parts[part]
        self.names = [name for name in own.inputs if name in varied]
        self.outputs = [name for name in own.outputs if name in search.wiring.readers]
        self.first_limit = 1 + len(self.outputs)
        self.width = self.first_limit + len(own.limits) + 1
        self.inputs: Array = np.empty((0, len(self.names)))
        self.failed: Array = np.empty((0, len(self.names)))
        self.responses: Array = np.empty((0, self.width))
        self.probed = np.zeros(len(self.names), dtype=bool)
        self._moves = np.zeros((self.width, len(self.names)), dtype=bool)
        self._wiring, self._calls, self._read = search.wiring, search.calls[part], 0
        self._columns = [own.inputs.index(name) for name in self.names]
        self._held = [(n, held[name]) for n, name in enumerate(own.inputs) if name not in varied]
        self._results = [own.outputs.index(name) for name in self.outputs]
        self._raw: Array = np.empty((0, self.first_limit + 2 * len(own.limits)))
        self._signs = np.array([-1.0 if limit.sense == "max" else 1.0 for limit in own.limits])
        self._scales = np.array([limit.scale for limit in own.limits])
        self._relative: Array = np.zeros(len(own.limits), dtype=bool)

    def update(self) -> None:
        """Take in the calls that were made since the last update."""
        fresh = [
            call
            for call in islice(self._calls.values(), self._read, None)
            if all(call.point[column] == value for column, value in self._held)
        ]
        self._read = len(self._calls)
        if failed := [self._place(call.point) for call in fresh if not call.ok]:
            self.failed = np.vstack([self.failed, failed])
        if good := [call for call in fresh if call.ok]:
            self.inputs = np.vstack([self.inputs, [self._place(call.point) for call in good]])
            self._raw = np.vstack([self._raw, [self._row(call) for call in good]])
            # A margin relative to a bound that changes sign would jump where the bound is zero.
            bounds = self._raw[:, self.first_limit + 1 :: 2]
            self._relative = np.abs(np.sign(bounds).sum(axis=0)) == len(bounds)
            self.responses = self._responses(self._raw)

    def respond(self, call: Call) -> Array:
        return self._responses(self._row(call))

    def margin_at(self, call: Call, limit: int, value: float) -> float:
        """The response of a limit if the call had given it this value."""
        row = self._row(call)
        row[self.first_limit + 2 * limit] = value
        return float(self._responses(row)[self.first_limit + limit])

    def compare(self, centre: Call, probe: Call) -> None:
        """Learn from a probe of one input which responses do not depend on it."""
        column = int(np.argmax(self._place(centre.point) != self._place(probe.point)))
        self.probed[column] = True
        self._moves[:, column] |= self.respond(centre) != self.respond(probe)

    def quote(self, centre: Call, goals: Array, rates: Array, bends: Array) -> tuple[Array, Quote]:
        """The responses at a call, and how they vary along axes with these rates and bends."""
        base, place = self.respond(centre), self._place(centre.point)
        offsets, changes = compress((self.inputs - place) / rates, bends), self.responses - base
        usual = np.abs(base) + np.median(np.abs(changes), axis=0)
        wild = ((np.abs(changes) > WILD * usual) & (usual > 0)).any(axis=1)
        failed = np.vstack([compress((self.failed - place) / rates, bends), offsets[wild]])
        tame = ~wild & (np.abs(offsets) < WILD).all(axis=1)
        offsets, changes = offsets[tame], changes[tame]

        quote, poles = Quote.flat(self.width, len(self.names)), self._poles(base)
        for rows, columns in self._groups():
            distances = (offsets[:, columns] ** 2).sum(axis=1)
            # Calls that differ only in other inputs say nothing new.
            _, near = np.unique(offsets[:, columns] @ np.sqrt(columns + np.pi), return_index=True)
            near = near[distances[near] > 0]
            near = near[np.argsort(distances[near], kind="stable")[: 5 * len(columns) + 9]]
            if len(near):
                seen = offsets[near][:, columns], bends[columns], changes[near][:, rows]
                quote.enter(rows, columns, fit(*seen, (goals - base)[rows], poles[rows]))
        if len(failed) and self.names:
            base[-1], quote.slope[-1] = fence(offsets, failed)
        return base, quote

    def _groups(self) -> list[tuple[Array, Array]]:
        """Responses, grouped by the inputs that no probe has shown to leave them unchanged."""
        moves, varies = self._moves | ~self.probed, np.ptp(self.responses, axis=0) > 0
        # A response that no probe moved, and that varies all the same, was probed on a plateau.
        moves[~moves.any(axis=1)] = True
        groups: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(varies).tolist():
            groups.setdefault(moves[row].tobytes(), []).append(row)
        return [(np.array(rows), np.flatnonzero(moves[rows[0]])) for rows in groups.values()]

    def _poles(self, base: Array) -> Array:
        """Where each response's quantity may be zero, from `base`. Infinity is a plain scale."""
        poles = np.tile([0.0, np.inf, np.inf], (self.width, 1))
        for row, limit in enumerate(self.own.limits, self.first_limit):
            # A bare margin is most often `1 - load / capacity` or `capacity / load - 1`.
            guess = np.sign(base[row] * (1 - abs(base[row]))) or 1.0
            side = -self._signs[row - self.first_limit] if limit.bound else guess
            poles[row] = side, np.inf, -side
        poles -= base[:, None]
        return poles

    def _place(self, point: Point) -> Array:
        return np.array([point[column] for column in self._columns], dtype=float)

    def _row(self, call: Call) -> Array:
        outputs = [call.outputs[column] for column in self._results]
        gauges = [number for gauge in self.own.gauges(call) for number in gauge]
        row = np.array([self._wiring.score(self.part, call), *outputs, *gauges], dtype=float)
        return row.clip(-1e100, 1e100)

    def _responses(self, raw: Array) -> Array:
        values, bounds = raw[..., self.first_limit :: 2], raw[..., self.first_limit + 1 :: 2]
        sizes = np.where(self._relative, np.abs(bounds), self._scales)
        margins = self._signs * (values - bounds) / sizes
        succeeded = np.ones((*raw.shape[:-1], 1))
        return np.concatenate([raw[..., : self.first_limit], margins, succeeded], axis=-1)

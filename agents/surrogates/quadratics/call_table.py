"""One part's calls as arrays, and which of its results depend on which inputs."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.quadratics.digits import Digits
from lteam.agents.surrogates.responses import Responses
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.search.quadratic import Scoring

_TEXT = -1e200  # its multiples stand for values that are not numbers, which are only compared


class CallTable:
    """It follows `calls` as they grow, and holds the same however often it was updated on the way.

    Its responses are those of `Responses`, with a 1 for the success.
    """

    def __init__(
        self,
        own: Declaration,
        scoring: Scoring,
        calls: Mapping[Point, Call],
        earlier: Sequence[Call] = (),
    ) -> None:
        self.own, self.scoring, self.outputs = own, scoring, scoring.outputs
        self._reader = reader = Responses(own, scoring)
        self.first_limit, self.width, self.signs = reader.first_limit, reader.width, reader.signs
        size = len(own.inputs)
        self.inputs: Array = np.empty((0, size))  # (successful calls, inputs)
        self.failed: Array = np.empty((0, size))  # (failed calls, inputs)
        self.responses: Array = np.empty((0, self.width))  # (successful calls, responses)
        # (successful calls, inputs): whether an earlier call differs from it in that input alone.
        self.probed: Array = np.empty((0, size), dtype=bool)
        # (responses, inputs): whether any such pair of calls differs in that response.
        self.moves = np.zeros((self.width, size), dtype=bool)
        # (inputs,): whether calls have had it at zero, and all of them failed.
        self.singular: Array = np.zeros(size, dtype=bool)
        self._calls, self._read = calls, 0
        self._earlier, self._unread = {call.point for call in earlier}, list(reversed(earlier))
        self._codes: dict[object, float] = {}
        self._raw: Array = np.empty((0, self.first_limit + 2 * len(own.limits)))
        self._input_digits, self._digits = Digits(size), Digits(self._raw.shape[1])
        self._rounded: Array = np.zeros(self._raw.shape[1], dtype=bool)
        self._relative: Array = np.zeros(len(own.limits), dtype=bool)

    def update(self) -> None:
        """Take in the calls that were made since the last update."""
        if self._read == len(self._calls) and not self._unread:
            return
        made = islice(self._calls.values(), self._read, None)
        fresh = self._unread + [call for call in made if call.point not in self._earlier]
        self._read, self._unread = len(self._calls), []
        if failed := [self.place(call.point) for call in fresh if not call.ok]:
            self.failed = np.vstack([self.failed, failed])
        if good := [call for call in fresh if call.ok]:
            known = len(self.inputs)
            self.inputs = np.vstack([self.inputs, [self.place(call.point) for call in good]])
            self._raw = np.vstack([self._raw, self._reader.raw(good)])
            # A margin relative to a bound that changes sign would jump where the bound is zero.
            bounds = self._reader.bounds(self._raw)
            self._relative = np.abs(np.sign(bounds).sum(axis=0)) == len(bounds)
            self.responses = self._responses(self._raw)
            probed = [self._compare(row) for row in range(known, len(self.inputs))]
            self.probed = np.vstack([self.probed, probed])
            self._count_digits(known)
        self.singular = (self.failed == 0).any(axis=0) & (self.inputs != 0).all(axis=0)

    def place(self, point: Point) -> Array:
        if (numbers := np.array(point)).dtype.kind in "fib":
            return numbers.astype(float)
        codes = self._codes
        return np.array(
            [
                it
                if isinstance(it, int | float)
                else codes.setdefault(it, _TEXT * (len(codes) + 1))
                for it in point
            ],
            dtype=float,
        )

    def sharing(self, point: Point, varied: Sequence[int]) -> tuple[Array, Array]:
        """Which successful calls, and which failed ones, match a point in all other inputs."""
        held, place = np.ones(len(point), dtype=bool), self.place(point)
        held[list(varied)] = False
        good, failed = (rows[:, held] == place[held] for rows in (self.inputs, self.failed))
        return good.all(axis=1), failed.all(axis=1)

    def respond(self, call: Call) -> Array:
        return self._responses(self._reader.raw([call])[0])

    def noise(self, call: Call) -> Array:
        """The standard deviation of each response's rounding error in a call."""
        if not self._rounded.any():
            return np.zeros(self.width)
        [row] = self._reader.raw([call])
        quanta = self._by_response(self._digits.quanta(row) * self._rounded)
        quanta[self.first_limit : -1] /= self._sizes(row)
        return quanta / math.sqrt(12)

    def coarse(self) -> Array:
        """Which responses have so few digits that a probe may leave them unchanged."""
        return self._by_response(self._rounded & (self._digits.most <= settings.COARSE_DIGITS)) > 0

    def margin_at(self, call: Call, limit: int, value: float) -> float:
        """The response of a limit if the call had given it this value."""
        [row] = self._reader.raw([call])
        row[self.first_limit + 2 * limit] = value
        return float(self._responses(row)[self.first_limit + limit])

    def _compare(self, row: int) -> Array:
        """Learn from the earlier calls that differ from this one in one input; say in which."""
        differs, first = self.inputs[:row] != self.inputs[row], self.first_limit
        pairs = np.flatnonzero(differs.sum(axis=1) == 1)
        raw = self._raw[pairs] != self._raw[row]
        changed = np.hstack([raw[:, :first], raw[:, first::2] | raw[:, first + 1 :: 2]])
        probed: Array = differs[pairs].any(axis=0)
        self.moves[:-1, probed] |= changed.T @ differs[np.ix_(pairs, probed)]
        return probed

    def _count_digits(self, first: int) -> None:
        """A result is rounded if it varies and is always short, though its inputs are not."""
        for inputs, raw in zip(self.inputs[first:], self._raw[first:], strict=True):
            self._input_digits.add(inputs)
            self._digits.add(raw)
        moves = self.moves[:-1] | ~self.moves[:-1].any(axis=1, keepdims=True)
        long: Array = np.any(moves & self._input_digits.full, axis=1)
        long = np.r_[long[: self.first_limit], long[self.first_limit :].repeat(2)]
        self._rounded = long & ~self._digits.full & (np.ptp(self._raw, axis=0) > 0)

    def _by_response(self, raw: Array) -> Array:
        """Add up each limit's entries for its value and its bound."""
        first = self.first_limit
        summed: Array = np.r_[raw[:first], raw[first::2] + raw[first + 1 :: 2], 0.0]
        return summed

    def _sizes(self, raw: Array) -> Array:
        """What each margin is relative to."""
        return np.where(self._relative, np.abs(self._reader.bounds(raw)), self._reader.scales)

    def _responses(self, raw: Array) -> Array:
        return self._reader.from_raw(raw, self._sizes(raw), 1.0)

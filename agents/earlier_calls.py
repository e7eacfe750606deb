"""A model's calls from outside the problem in hand, read in the terms of today's declaration."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice

from lteam.agents import settings
from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Values

Results = tuple[float, tuple[float, ...], tuple[float, ...], int]  # cost, outputs, readings, rows


def decisive_inputs(spec: AgentSpec) -> tuple[str, ...]:
    """Those by which a call is known: all but the requirements that only a limit names."""
    own = spec.declaration
    return tuple(name for name in own.inputs if name not in spec.unread or name in own.domains)


class EarlierCalls:
    """The first of the `batches` to have a point speaks for it."""

    def __init__(
        self, spec: AgentSpec, batches: Sequence[CallBatch], rows: Callable[[Point], int]
    ) -> None:
        """`rows` gives the digest of the catalogue rows that a point names today."""
        self._spec, self._batches, self._rows = spec, batches, rows
        self._own = own = spec.declaration
        self._recast: Callable[[Call], Call] = lambda call: call
        self._unread = set(own.inputs) - set(decisive_inputs(spec))
        self._read = [n for n, name in enumerate(own.inputs) if name not in self._unread]
        # The readings that echo an unread input: their places among the readings and the inputs.
        self._echoes = [
            (n, own.inputs.index(name))
            for n, name in enumerate(own.readings)
            if name in self._unread
        ]

    def __len__(self) -> int:
        return len(self._results)

    def recast(self, recast: Callable[[Call], Call]) -> "EarlierCalls":
        """The same calls, in the terms of a variant of the problem."""
        view = copy(self)
        view._recast = recast
        return view

    def get(self, point: Point) -> Call | None:
        """The successful call at this point, if there was one."""
        results = self._results.get(self._key(point))
        return self._call(point, results) if results else None

    def failed(self, point: Point) -> bool:
        return self._results.get(self._key(point), ()) is None

    def like(self, given: Values) -> list[Call]:
        """The successful calls, the most telling first. Of the given inputs, only numbers that the
        model reads may differ.
        """
        labels: Values = {
            name: value for name, value in given.items() if isinstance(value, str | bool)
        }
        numbers = [n for n, name in enumerate(self._own.inputs) if name in given.keys() - labels]
        calls = self._matching(given, labels)
        usable = (it for it in calls if not any(isinstance(it.point[n], str) for n in numbers))
        return list(islice(usable, settings.MOST_SAMPLES))

    def under(self, given: Values) -> list[Call]:
        """Those of them in which none differs."""
        return list(islice(self._matching(given, given), settings.MOST_RECALLED))

    def share_alike(self, given: Values) -> float:
        """The share of the calls that were made for these very requirements, read or not."""
        alike = total = 0
        for batch, calls in self._unpacked:
            places = [(n, given[name]) for n, name in enumerate(batch.inputs) if name in given]
            alike += sum(all(call.point[n] == value for n, value in places) for call in calls)
            total += len(calls)
        return alike / max(total, 1)

    @cached_property
    def _unpacked(self) -> list[tuple[CallBatch, list[Call]]]:
        names = {self._own.inputs[n] for n in self._read}
        return [(batch, batch.calls()) for batch in self._batches if names <= set(batch.inputs)]

    def _matching(self, given: Values, required: Values) -> Iterator[Call]:
        values = [given.get(name, 0.0) for name in self._own.inputs]
        names = [self._own.inputs[place] for place in self._read]
        wanted = [(n, required[name]) for n, name in enumerate(names) if name in required]
        for key, results in self._results.items():
            if results and all(key[n] == value for n, value in wanted):
                for place, value in zip(self._read, key, strict=True):
                    values[place] = value
                if call := self._call(tuple(values), results):
                    yield call

    def _key(self, point: Point) -> Point:
        return tuple([point[n] for n in self._read]) if self._unread else point

    def _call(self, point: Point, results: Results) -> Call | None:
        cost, outputs, readings, rows = results
        if rows and rows != self._rows(point):
            return None
        if self._echoes:
            echoed = list(readings)
            for n, place in self._echoes:
                echoed[n] = self._in_model_units(self._own.inputs[place], float(point[place]))
            readings = tuple(echoed)
        return self._recast(Call(point, cost, outputs, readings, rows=rows, reused=True))

    @cached_property
    def _results(self) -> dict[Point, Results | None]:
        """None where the model failed."""
        own, found = self._own, dict[Point, Results | None]()
        names = [own.inputs[n] for n in self._read]
        for batch, calls in self._unpacked:
            places = [batch.inputs.index(name) for name in names]
            alike = (batch.outputs, batch.readings) == (own.outputs, own.readings)
            for call in reversed(calls):
                key = tuple([call.point[n] for n in places])
                if call.cost is None:
                    found.setdefault(key, None)
                elif not found.get(key):
                    numbers = (call.outputs, call.readings) if alike else self._renamed(batch, call)
                    if numbers:
                        found[key] = call.cost, *numbers, call.rows
        return found

    def _renamed(
        self, batch: CallBatch, call: Call
    ) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
        """Today's outputs and readings, if the call gave them all."""
        own, to_team = self._own, self._spec.to_team
        outputs = dict(zip(batch.outputs, call.outputs, strict=True))
        readings = dict.fromkeys(self._unread, 0.0) | {"cost": call.cost or 0.0}
        for name, value in zip(batch.inputs, call.point, strict=True):
            if name in own.readings and not isinstance(value, str):
                readings[name] = self._in_model_units(name, float(value))
        for name, number in outputs.items():
            factor, offset = to_team.get(name, (1, 0))
            readings[name] = (number - offset) / factor
        readings |= dict(call.others) | dict(zip(batch.readings, call.readings, strict=True))
        try:
            for name in set(own.outputs) - outputs.keys():
                factor, offset = to_team.get(name, (1, 0))
                outputs[name] = readings[name] * factor + offset
            return tuple(map(outputs.__getitem__, own.outputs)), tuple(
                map(readings.__getitem__, own.readings)
            )
        except KeyError:
            return None

    def _in_model_units(self, name: str, value: float) -> float:
        factor, offset = self._spec.to_model.get(name, (1, 0))
        return value * factor + offset

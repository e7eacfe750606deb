"""A model's calls from outside the problem in hand, read in the terms of today's declaration."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Point

Results = tuple[float, tuple[float, ...], tuple[float, ...], int]  # cost, outputs, readings, rows


class EarlierCalls:
    """They are known by the inputs that the model reads. One that only a limit names may differ.

    The first of the `batches` to have a point speaks for it.
    """

    def __init__(
        self, spec: AgentSpec, batches: Sequence[CallBatch], rows: Callable[[Point], int]
    ) -> None:
        """`rows` gives the digest of the catalogue rows that a point names today."""
        self._spec, self._batches, self._rows = spec, batches, rows
        self._own = own = spec.declaration
        self._read = [n for n, name in enumerate(own.inputs) if name not in spec.unread]
        # The readings that echo an unread input: their places among the readings and the inputs.
        self._echoes = [
            (n, own.inputs.index(name))
            for n, name in enumerate(own.readings)
            if name in spec.unread and name not in own.outputs
        ]

    def __bool__(self) -> bool:
        return bool(self._batches)

    def get(self, point: Point) -> Call | None:
        """The successful call at this point, if there was one."""
        results = self._results.get(self._key(point))
        return self._call(point, results) if results else None

    def failed(self, point: Point) -> bool:
        return self._results.get(self._key(point), ()) is None

    def like(self, point: Point) -> Iterator[Call]:
        """The successful calls, the most telling first, with this point's unread inputs."""
        values = list(point)
        for key, results in self._results.items():
            if results:
                for place, value in zip(self._read, key, strict=True):
                    values[place] = value
                if call := self._call(tuple(values), results):
                    yield call

    def _key(self, point: Point) -> Point:
        return tuple([point[n] for n in self._read]) if self._spec.unread else point

    def _call(self, point: Point, results: Results) -> Call | None:
        cost, outputs, readings, rows = results
        if rows and rows != self._rows(point):
            return None
        if self._echoes:
            echoed = list(readings)
            for n, place in self._echoes:
                echoed[n] = self._in_model_units(self._own.inputs[place], float(point[place]))
            readings = tuple(echoed)
        return Call(point, cost, outputs, readings, rows=rows, reused=True)

    @cached_property
    def _results(self) -> dict[Point, Results | None]:
        """None where the model failed."""
        own, found = self._own, dict[Point, Results | None]()
        names = [own.inputs[n] for n in self._read]
        for batch in (one for one in self._batches if set(names) <= set(one.inputs)):
            places = [batch.inputs.index(name) for name in names]
            alike = (batch.outputs, batch.readings) == (own.outputs, own.readings)
            for call in reversed(batch.calls()):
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
        readings = dict.fromkeys(self._spec.unread, 0.0) | {"cost": call.cost or 0.0}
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

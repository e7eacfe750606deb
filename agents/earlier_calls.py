"""A model's calls from outside the problem in hand, read in the terms of today's declaration."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from lteam.agents import settings
from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Values

Picker = Callable[[Sequence[Any]], tuple[Any, ...]]


def decisive_inputs(spec: AgentSpec) -> tuple[str, ...]:
    """Those by which a call is known: all but the requirements that only a limit names."""
    own = spec.declaration
    return tuple(name for name in own.inputs if name not in spec.unread or name in own.domains)


class EarlierCalls:
    """The first of the `batches` to have a point speaks for it.

    A call's *key* holds the values of its decisive inputs. Each problem reads thousands of calls
    before its first step, so the work for each is kept to picking items from tuples.
    """

    def __init__(
        self, spec: AgentSpec, batches: Sequence[CallBatch], rows: Callable[[Point], int]
    ) -> None:
        """`rows` gives the digest of the catalogue rows that a point names today."""
        self._spec, self._batches, self._rows = spec, batches, rows
        self._own = own = spec.declaration
        self._recast: Callable[[Call], Call] = lambda call: call
        self._decisive = decisive_inputs(spec)
        decisive = set(self._decisive)
        self._unread = tuple(name for name in own.inputs if name not in decisive)
        self._key = _picker(own.inputs, self._decisive)
        self._unread_values = _picker(own.inputs, self._unread)
        self._row_names = _picker(own.inputs, [it for it in own.inputs if it in spec.catalogs])
        self._digests: dict[Point, int] = {}  # by the names of the rows
        # Each takes a call's own values, followed by today's values of the unread inputs.
        self._point = _picker(self._decisive + self._unread, own.inputs)
        self._readings = _picker(own.readings + self._unread, own.readings)

    def __len__(self) -> int:
        return len(self._calls)

    def recast(self, recast: Callable[[Call], Call]) -> "EarlierCalls":
        """The same calls, in the terms of a variant of the problem."""
        view = copy(self)
        view._recast = recast
        return view

    def get(self, point: Point) -> Call | None:
        """The successful call at this point, if there was one."""
        call = self._calls.get(self._key(point))
        if call is None or not call.ok:
            return None
        return self._today(call, point, self._echoes(self._unread_values(point)))

    def failed(self, point: Point) -> bool:
        call = self._calls.get(self._key(point))
        return call is not None and not call.ok

    def like(self, given: Values) -> list[Call]:
        """The successful calls, the most telling first. Of the given inputs, only numbers that the
        model reads may differ.
        """
        labels = [name for name, value in given.items() if isinstance(value, str | bool)]
        numbers = _picker(self._own.inputs, [name for name in given if name not in labels])
        calls = self._matching(given, labels)
        # A requirement may have been text then, or may be either.
        usable = (call for call in calls if str not in map(type, numbers(call.point)))
        return list(islice(usable, settings.MOST_SAMPLES))

    def under(self, given: Values) -> list[Call]:
        """Those of them in which none differs."""
        return list(islice(self._matching(given, list(given)), settings.MOST_RECALLED))

    def share_alike(self, given: Values) -> float:
        """The share of the calls that were made for these very requirements, read or not."""
        alike = total = 0
        for batch, calls in self._unpacked:
            names = [name for name in batch.inputs if name in given]
            pick, wanted = _picker(batch.inputs, names), tuple(given[name] for name in names)
            alike += [pick(call.point) for call in calls].count(wanted)
            total += len(calls)
        return alike / max(total, 1)

    def _matching(self, given: Values, required: Sequence[str]) -> Iterator[Call]:
        names = [name for name in self._decisive if name in required]
        pick, wanted = _picker(self._decisive, names), tuple(given[name] for name in names)
        unread = tuple(given.get(name, 0.0) for name in self._unread)
        echoes = self._echoes(unread)
        for key, old in self._calls.items():
            matches = old.cost is not None and pick(key) == wanted
            if matches and (call := self._today(old, self._point(key + unread), echoes)):
                yield call

    def _today(self, call: Call, point: Point, echoes: tuple[float, ...]) -> Call | None:
        """The call as it would be made now; None if its catalogue rows have been edited."""
        if call.rows:
            if (names := self._row_names(point)) not in self._digests:
                self._digests[names] = self._rows(point)
            if call.rows != self._digests[names]:
                return None
        readings = self._readings(call.readings + echoes) if echoes else call.readings
        return self._recast(
            Call(point, call.cost, call.outputs, readings, rows=call.rows, reused=True)
        )

    def _echoes(self, unread: Point) -> tuple[float, ...]:
        """The unread inputs, as the readings of the limits that name them."""
        return tuple(
            self._in_model_units(name, float(value)) if name in self._own.readings else 0.0
            for name, value in zip(self._unread, unread, strict=True)
        )

    @cached_property
    def _unpacked(self) -> list[tuple[CallBatch, list[Call]]]:
        names = set(self._decisive)
        return [(batch, batch.calls()) for batch in self._batches if names <= set(batch.inputs)]

    @cached_property
    def _calls(self) -> dict[Point, Call]:
        """By key, with today's outputs and readings. A success counts before any failure."""
        own, found = self._own, dict[Point, Call]()
        for batch, calls in self._unpacked:
            key_of = _picker(batch.inputs, self._decisive)
            if (batch.outputs, batch.readings) != (own.outputs, own.readings):
                calls = [*filter(None, (self._renamed(batch, call) for call in calls))]
            for call in reversed(calls):
                key = key_of(call.point)
                if found.setdefault(key, call).cost is None:
                    found[key] = call
        return found

    def _renamed(self, batch: CallBatch, call: Call) -> Call | None:
        """With today's outputs and readings, if the call gave them all."""
        if not call.ok:
            return call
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
        for name in (set(own.outputs) - outputs.keys()) & readings.keys():
            factor, offset = to_team.get(name, (1, 0))
            outputs[name] = readings[name] * factor + offset
        if not (outputs.keys() >= set(own.outputs) and readings.keys() >= set(own.readings)):
            return None
        return replace(
            call,
            outputs=tuple(outputs[name] for name in own.outputs),
            readings=tuple(readings[name] for name in own.readings),
        )

    def _in_model_units(self, name: str, value: float) -> float:
        factor, offset = self._spec.to_model.get(name, (1, 0))
        return value * factor + offset


def _picker(names: Sequence[str], wanted: Sequence[str]) -> Picker:
    """From values in the order of `names`, the tuple of the `wanted` ones. Of two equal names, the
    last counts.
    """
    index = {name: n for n, name in enumerate(names)}
    places = [index[name] for name in wanted]
    if len(places) > 1:
        return itemgetter(*places)
    # With one place, `itemgetter` would give the bare item.
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))

"""Checks on the calls that agents report, before they are logged and kept for later problems."""

import math
from collections.abc import Iterable, Iterator

from lteam.protocol.problem.declarations import TRIES, Call, Declaration
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.wire.messages import MAX_AGENTS

Kinds = frozenset[type]  # of the values that an input may have
_TEXT, _NUMBER = frozenset({str}), frozenset({bool, int, float})


class CallCheck:
    """Whether calls have the shape and the kinds of value that a part has declared."""

    def __init__(self, own: Declaration, wiring: Wiring) -> None:
        self._own = own
        self._kinds = list(_kinds_of_inputs(own, wiring))

    def passes(self, calls: Iterable[Call]) -> bool:
        return all(map(self._passes, calls))

    def _passes(self, call: Call) -> bool:
        own = self._own
        results = len(call.outputs), len(call.readings)
        return (
            len(call.point) == len(own.inputs)
            and all(map(_is_of, call.point, self._kinds))
            and (not call.ok or results == (len(own.outputs), len(own.readings)))
            and 0 <= call.failures <= MAX_AGENTS  # each of a part's agents may have tried it
            and 0 <= (call.runs or 0) <= TRIES * own.runs
            and not call.lengths
            and failed_unless_finite(call) is call
        )


def failed_unless_finite(call: Call) -> Call:
    """A bare agent may not have seen to this itself."""
    others = (number for _, number in call.others)
    for number in (call.cost or 0.0, *call.outputs, *call.readings, call.seconds, *others):
        if not math.isfinite(number):
            return Call(call.point, failures=1, error=f"a result is {number}")
    return call


def _kinds_of_inputs(own: Declaration, wiring: Wiring) -> Iterator[Kinds]:
    team_spec = wiring.team_spec
    for name in own.inputs:
        domain = team_spec.requirements.get(name) or own.domains.get(name)
        domain = domain or wiring.domains.get(name)
        if name in team_spec.case_values:
            yield _kinds_of([team_spec.case_values[name]])
        else:
            yield _kinds_of(domain.choices) if domain and domain.choices else _NUMBER


def _kinds_of(values: Iterable[Value]) -> Kinds:
    return frozenset().union(*{_TEXT if isinstance(one, str) else _NUMBER for one in values})


def _is_of(value: Value, kinds: Kinds) -> bool:
    return type(value) in kinds and (type(value) is not float or math.isfinite(value))

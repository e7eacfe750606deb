"""What a part can tell the others of a conflict: bounds on shared parameters."""

import math
from collections.abc import Iterator
from typing import Literal

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.negotiation.agent.subproblem import EXTERNAL, Subproblem
from lteam.protocol.log.notes import Bound
from lteam.protocol.problem.declarations import Call
from lteam.protocol.problem.limits import EQUALITY, ROUNDING, Limit
from lteam.protocol.problem.parameters import Domain, Value, Values

PROBE = 0.05  # of a value's size
FURTHEST = 15  # probes
LEAST_SPREAD = 1e-3  # of a reading, relative to its size, from which its units can be told
UNLISTED = Domain(-math.inf, math.inf)  # for an output that is never assumed
SIDES = {"at_least": (1,), "at_most": (-1,), "equal": (1, -1)}  # on which a reader may be helped


def explain(
    history: CallHistory, subproblem: Subproblem, given: Values, miss: Call
) -> Work[tuple[Bound, ...]]:
    """The bounds that would have avoided a conflict, given the call that came nearest."""
    part, shared = history.declaration.part, subproblem.turn.shared
    if subproblem.grade(miss).internal:
        inferred = yield from _from_probes(history, subproblem, given, miss)
    else:  # It could not produce what was assumed, so it says what it can produce.
        inferred = [
            Bound(part, limit.of, "min" if value > bound else "max", value)
            for limit, value, bound in subproblem.missed(miss, EXTERNAL)
            if limit.of in given
        ]
    declared = [
        bound
        for limit in history.declaration.limits
        if limit.of in shared
        for bound in _from_limit(history, limit, subproblem.turn.steps.get(limit.name, 0))
    ]
    covered = {
        (bound.parameter, bound.sense) for bound in declared if _breaks(history, miss, bound)
    }
    return (*declared, *(b for b in inferred if (b.parameter, b.sense) not in covered))


def _from_probes(
    history: CallHistory, subproblem: Subproblem, given: Values, miss: Call
) -> Work[list[Bound]]:
    """Step each shared input, and extrapolate to where the limits would be met."""
    own = history.declaration
    domains = {name: own.domains.get(name, UNLISTED) for name in subproblem.turn.shared}
    probes = [
        (n, moved)
        for n, name in enumerate(own.inputs)
        if name in given and name in domains
        for side in SIDES[domains[name].supply]
        if (moved := _beside(domains[name], float(miss.point[n]), side)) is not None
    ]
    calls = yield from history.call([(*miss.point[:n], v, *miss.point[n + 1 :]) for n, v in probes])
    before = subproblem.grade(miss).internal
    found = []
    for (n, moved), call in zip(probes, calls, strict=True):
        step, after = float(moved) - float(miss.point[n]), subproblem.grade(call).internal
        # A parameter that would have to move further than this is not what is in the way.
        if after < before and before / (before - after) <= FURTHEST:
            value = float(miss.point[n]) + step * before / (before - after)
            found.append(Bound(own.part, own.inputs[n], "min" if step > 0 else "max", value))
    return found


def _beside(domain: Domain, value: float, side: int) -> Value | None:
    """A value of the domain a little above or below this one."""
    if domain.choices:
        near = domain.around(value, 1)[::side]
        return next((choice for choice in near if (float(choice) - value) * side > 0), None)
    step = max(PROBE * (abs(value) or min(domain.high - domain.low, 1.0)), domain.step)
    moved = domain.nearest(value + side * step)
    return moved if (float(moved) - value) * side > 0 else None


def _from_limit(history: CallHistory, limit: Limit, steps: int) -> Iterator[Bound]:
    """A limit on a shared parameter, in the team's units. While it may give way, it steers."""
    if isinstance(limit.bound, str) or (line := _conversion(history, limit.of)) is None:
        return
    slope, offset = line
    stated = (limit.bound, *limit.relax)[steps]
    # Some leeway keeps the conversion's own rounding from pruning a value right on the limit.
    allowed = (EQUALITY if limit.sense == "equal" else ROUNDING) / 2 * (abs(stated) or limit.scale)
    sides: list[tuple[Literal["min", "max"], float]] = [("min", -allowed), ("max", allowed)]
    for sense, rounding in sides:
        if limit.sense in (sense, "equal"):
            value = slope * (stated + rounding) + offset
            firm = steps == len(limit.relax)
            yield Bound(history.declaration.part, limit.of, sense, value, declared=firm)


def _conversion(history: CallHistory, name: str) -> tuple[float, float] | None:
    """The slope and offset that take a reading to the team's units, as the calls show them."""
    reading = history.declaration.readings.index(name)
    pairs = [
        (c.readings[reading], _value(history, c, name)) for c in history.calls.values() if c.ok
    ]
    (low, least), (high, most) = min(pairs), max(pairs)
    if low < high and all(read == value for read, value in pairs):
        return 1.0, 0.0
    # A result may bear an input's name and be something else, so the line must fit a third point.
    if len(set(pairs)) < 3 or high - low <= LEAST_SPREAD * abs(high) or most <= least:
        return None
    slope = (most - least) / (high - low)
    offset = least - slope * low
    misfit = max(abs(slope * read + offset - value) for read, value in pairs)
    return (slope, offset) if misfit <= ROUNDING * (most - least) else None


def _value(history: CallHistory, call: Call, name: str) -> float:
    own = history.declaration
    return float((call.point + call.outputs)[(own.inputs + own.outputs).index(name)])


def _breaks(history: CallHistory, call: Call, bound: Bound) -> bool:
    return not bound.allows(_value(history, call, bound.parameter))

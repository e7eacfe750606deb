"""Whole designs, and the one rule by which they are accepted."""

import math
from collections.abc import Iterator, Mapping

from msgspec import Struct

from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.wiring import Wiring


class Check(Struct, frozen=True):
    """One limit as it stands in one design."""

    part: str
    limit: Limit
    value: float
    bound: float  # the one in force: relaxed if `steps` is above 0
    steps: int = 0
    size: float = 1.0  # of a small quantity, against a bound of zero

    @property
    def margin(self) -> float:
        return self.limit.margin(self.value, self.bound)

    @property
    def met(self) -> bool:
        return self.limit.met(self.value, self.bound, self.size)


class Design(Struct, frozen=True):
    """Values for the whole team, with every part's verdict on exactly those values."""

    values: Values  # requirements, choices, and outputs as their readers got them
    calls: dict[str, Call]
    score: float  # the objective, to be minimized
    steps: int  # how many steps its soft limits must give way by
    violation: float  # 0 if acceptable; else it grows with each limit missed
    sizes: dict[str, float] = {}  # by `part.limit`, of the quantities too small to pass as zero

    @property
    def acceptable(self) -> bool:
        return self.violation == 0

    @property
    def cost(self) -> float:
        return math.fsum(call.cost or 0.0 for call in self.calls.values())

    @property
    def rank(self) -> tuple[float, int, float]:
        """Lower is better: fewer relaxed steps beat a lower cost."""
        return self.violation, self.steps, self.score


def checks(
    wiring: Wiring,
    values: Mapping[str, Value],
    calls: Mapping[str, Call],
    relax: bool,
    sizes: Mapping[str, float] | None = None,
) -> Iterator[Check]:
    """Every limit of every part, given way no further than needed, and every feedback loop."""
    for part in wiring.parts:
        for limit, value, bound in _gauges(wiring, part, values, calls[part]):
            size = sizes.get(f"{part}.{limit.name}", 1.0) if sizes else 1.0
            bounds = (bound, *limit.relax) if relax else (bound,)
            met = (n for n, step in enumerate(bounds) if limit.met(value, step, size))
            steps = next(met, len(bounds) - 1)
            yield Check(part, limit, value, bounds[steps], steps, size)


def small_sizes(
    wiring: Wiring,
    values: Mapping[str, Value],
    calls: Mapping[str, Call],
    history: Mapping[str, Mapping[Point, Call]],
) -> dict[str, float]:
    """`Design.sizes`, from each part's calls so far. A design keeps them, so its verdict stays."""
    sizes = {}
    for part in wiring.parts:
        for n, (limit, value, bound) in enumerate(_gauges(wiring, part, values, calls[part])):
            good = (call for call in history[part].values() if call.ok)
            others = (_gauges(wiring, part, values, call)[n][1] for call in good)
            if (size := limit.size_among(value, bound, others)) < 1:
                sizes[f"{part}.{limit.name}"] = size
    return sizes


def _gauges(
    wiring: Wiring, part: str, values: Mapping[str, Value], call: Call
) -> list[tuple[Limit, float, float]]:
    """A part's limits and loops, each with its value and its unrelaxed bound."""
    own = wiring.parts[part]
    gauges = [(limit, *gauge) for limit, gauge in zip(own.limits, own.gauges(call), strict=True)]
    for name, produced in zip(own.outputs, call.outputs, strict=True):
        if name in wiring.feedback:
            gauges.append((wiring.loop(name), produced, float(values[name])))
    return gauges


def judge(
    wiring: Wiring,
    values: Mapping[str, Value],
    calls: dict[str, Call],
    relax: bool,
    sizes: Mapping[str, float] | None = None,
) -> Design:
    """Judge values by the successful calls that were made on them."""
    for part, own in wiring.parts.items():
        passed_on = zip(own.outputs, calls[part].outputs, strict=True)
        if calls[part].point != own.point(values) or any(
            values[name] != produced for name, produced in passed_on if name not in wiring.feedback
        ):
            raise ValueError(f"the call of {part!r} was not made on the design's values")
    found = list(checks(wiring, values, calls, relax, sizes))
    return Design(
        values=dict(values),
        calls=calls,
        score=math.fsum(wiring.score(part, call) for part, call in calls.items()),
        steps=sum(check.steps for check in found),
        violation=math.fsum(math.asinh(-check.margin) for check in found if not check.met),
        sizes=dict(sizes or {}),
    )

"""How the limits stand in a result: which bind, which gave way, and which are in conflict."""

from collections.abc import Iterator
from typing import Literal

from lteam.deploy.api.results import Result
from lteam.deploy.reports.wording import (
    listing,
    number,
    percent,
    quantity,
    units_of,
)
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.parameters import Values

# With catalogues and steps a design seldom sits exactly on a limit, so this near counts as on it.
BINDING = 0.02
_SENSES = {"min": ">=", "max": "<=", "equal": "="}
Standing = Literal["missed", "relaxed", "binds", "free"]


def remark(result: Result) -> str:
    """What to know of a result, for a listing."""
    cut_short = f"unfinished ({result.stopped})" if result.unfinished else ""
    return "; ".join(filter(None, [cut_short, _main_finding(result)]))


def _main_finding(result: Result) -> str:
    if result.solved:
        return f"{', '.join(result.relaxed)} relaxed" if result.relaxed else ""
    missed = [check for check in tightest_first(result) if not check.met]
    if not missed:
        return result.reason
    others = f", and {len(missed) - 1} more" if missed[1:] else ""
    return f"{_name(missed[0])} missed by {_shortfall(missed[0])}{others}"


def findings(result: Result) -> Iterator[str]:
    """What holds the design where it is, or keeps it from being accepted."""
    checks = tightest_first(result)
    if not result.solved:
        for check in (check for check in checks if not check.met):
            value, bound = _gauge(result, check)
            gap = quantity(abs(check.value - check.bound), _unit(result, check))
            share = f" ({_shortfall(check)})" if check.bound else ""
            eased = ", even when relaxed" if check.steps else ""
            yield (
                f"In conflict: {_name(check)} is {value} and must be {bound}{eased}: "
                f"missed by {gap}{share}."
            )
        return
    for check in (check for check in checks if check.steps):
        before = quantity(_unrelaxed(result, check), _unit(result, check))
        value, bound = _gauge(result, check)
        yield f"Relaxed: {_name(check)}, from {before} to {bound}. It is {value}."
    if binding := [check for check in checks if standing(check) == "binds"]:
        yield f"Limits that bind: {', '.join(map(_name, binding))}."
    elif free := [check for check in checks if standing(check) == "free"]:
        yield f"The tightest limit, {_name(free[0])}, has {percent(free[0].margin)} to spare."
    if ends := _at_range_ends(result):
        yield f"At an end of its range: {listing(ends, units_of(result.team))}."


def tightest_first(result: Result) -> list[Check]:
    return sorted(result.checks, key=lambda check: (check.met, not check.steps, check.margin))


def standing(check: Check) -> Standing:
    if not check.met:
        return "missed"
    return "relaxed" if check.steps else "binds" if check.margin <= BINDING else "free"


def limit_row(result: Result, check: Check) -> tuple[str, ...]:
    spare = percent(round(check.margin, 4)) if check.margin > 0 else "0%"
    margin = {
        "missed": f"missed by {_shortfall(check)}",
        "relaxed": f"relaxed from {number(_unrelaxed(result, check))}" if check.steps else "",
        "binds": f"{spare}, binds",
        "free": spare,
    }[standing(check)]
    return check.part, check.limit.name, *_gauge(result, check), margin


def _at_range_ends(result: Result) -> Values:
    """A wider range may hold a better design."""
    domains = {name: result.wiring.domains[name] for name in result.design}
    return {
        name: result.design[name]
        for name, domain in domains.items()
        if not domain.choices
        and domain.low < domain.high
        and result.design[name] in (domain.low, domain.nearest(domain.high))
    }


def _name(check: Check) -> str:
    return f"{check.part}.{check.limit.name}"


def _shortfall(check: Check) -> str:
    return percent(-check.margin) if check.bound else number(abs(check.value))


def _gauge(result: Result, check: Check) -> tuple[str, str]:
    unit = _unit(result, check)
    bound = f"{_SENSES[check.limit.sense]} {quantity(check.bound, unit)}"
    return quantity(check.value, unit), bound


def _unit(result: Result, check: Check) -> str:
    """Limits are in their agent's units, which the log shows only where they are the team's."""
    assert result.ending.design is not None
    values, units = result.ending.design.values, result.wiring.parts[check.part].units
    for name, reading in ((check.limit.of, check.value), (check.limit.bound, check.bound)):
        if isinstance(name, str) and name in units and reading and values.get(name) == reading:
            return units[name]
    return ""


def _unrelaxed(result: Result, check: Check) -> float:
    assert result.ending.design is not None
    own = result.wiring.parts[check.part]
    return own.gauges(result.ending.design.calls[check.part])[own.limits.index(check.limit)][1]

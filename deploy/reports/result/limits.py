"""The limits of a result in words: which bind, which gave way, and which are in conflict."""

from collections.abc import Iterator

from lteam.deploy.api.limit_groups import LimitGroup, Standing
from lteam.deploy.api.results import Result
from lteam.deploy.reports.text.formatting import first_of, number, percent, quantity, units_of
from lteam.protocol.problem.binding import is_loop
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Values

_SENSES = {"min": ">=", "max": "<=", "equal": "="}
_MOST_NAMED = 8


def remark(result: Result) -> str:
    """What to know of a result, for a listing."""
    cut_short = f"unfinished ({result.stopped})" if result.unfinished else ""
    return "; ".join(filter(None, [cut_short, main_finding(result)]))


def main_finding(result: Result) -> str:
    groups = result.limit_groups if result.relaxed or not result.solved else []
    if result.solved:
        relaxed = [_name(group.worst) for group in groups if group.worst.steps]
        return f"{', '.join(relaxed)} relaxed" if relaxed else ""
    missed = [group.worst for group in groups if not group.worst.met]
    if not missed:
        return result.reason
    others = f", and {len(missed) - 1} more" if missed[1:] else ""
    return f"{_name(missed[0])} missed by {_shortfall(missed[0])}{others}"


def findings(result: Result) -> Iterator[str]:
    """What holds the design where it is, or keeps it from being accepted."""
    if result.ending.design is None:  # as in a goal team
        return
    groups = result.limit_groups
    if not result.solved:
        for group in (group for group in groups if not group.worst.met):
            check = group.worst
            value, bound = _gauge(result, check)
            gap = quantity(abs(check.value - check.bound), unit_of(result, check))
            share = f" ({_shortfall(check)})" if check.bound else ""
            yield (
                f"In conflict: {_worst_of(group)} is {value} and must be "
                f"{bound}: missed by {gap}{share}{' even then' * bool(check.steps)}."
            )
        return
    for group in (group for group in groups if group.standing == "missed"):  # to find its price
        value, bound = _gauge(result, group.worst)
        yield f"Eased: {_worst_of(group)} is {value}, where the team file asks for {bound}."
    for group in (group for group in groups if group.standing == "relaxed"):
        before = quantity(_unrelaxed(result, group.worst), unit_of(result, group.worst))
        value, bound = _gauge(result, group.worst)
        yield f"Relaxed: {_worst_of(group)}, from {before} to {bound}. It is {value}."
    if binding := [_worst_of(group) for group in groups if group.standing == "binds"]:
        yield f"Limits that bind: {', '.join(binding)}."
    elif free := [group.worst for group in groups if group.standing == "free"]:
        yield f"The tightest limit, {_name(free[0])}, has {percent(free[0].margin)} to spare."
    if cases := [f"{group.cases[0]} for {group.key}" for group in groups if group.governed]:
        yield f"Governing cases: {', '.join(cases)}."
    if ends := _at_range_ends(result):
        units = units_of(result.team)
        named_ends = [f"{name} = {quantity(v, units.get(name, ''))}" for name, v in ends.items()]
        yield first_of(named_ends, _MOST_NAMED, "At an end of its range: {}.")


def among_others(group: LimitGroup) -> str:
    """How many of its elements and cases stand as the worst does."""
    if len(group.checks) == 1 or is_loop(group.worst):
        return ""
    alike = group.standings.count(group.standing) - 1
    telling = alike and group.standing not in ("free", "passes")
    return f" (the worst of {len(group.checks):,}{f', {alike:,} more alike' * bool(telling)})"


def limit_row(result: Result, group: LimitGroup) -> tuple[str, ...]:
    check = group.worst
    margin = _margin(result, check, group.standing)
    return check.part, check.limit.name + among_others(group), *_gauge(result, check), margin


def _margin(result: Result, check: Check, standing: Standing) -> str:
    if standing == "missed":
        return f"missed by {_shortfall(check)}"
    if standing == "relaxed":
        return f"relaxed from {quantity(_unrelaxed(result, check), unit_of(result, check))}"
    spare = percent(round(check.margin, 4)) if check.margin > 0 else "0%"
    return {"binds": f"{spare}, binds", "free": spare}.get(standing, standing)


def _gauge(result: Result, check: Check) -> tuple[str, str]:
    """The value and the bound. A soft limit that is missed also gives its bound as written."""
    unit = unit_of(result, check)
    bound = quantity(check.bound, unit)
    if check.steps and not check.met:
        bound = f"{quantity(_unrelaxed(result, check), unit)}, or {bound} if relaxed"
    return quantity(check.value, unit), f"{_SENSES[check.limit.sense]} {bound}"


def unit_of(result: Result, check: Check) -> str:
    """The agent's own. Where none is declared, the team's serves if the numbers are the same."""
    assert result.ending.design is not None
    values, own = result.ending.design.values, result.wiring.parts[check.part]
    if not is_loop(check) and (unit := own.limit_units.get(stem(check.limit.name))):
        return unit
    for name, reading in ((check.limit.of, check.value), (check.limit.bound, check.bound)):
        if isinstance(name, str) and name in own.units and reading and values.get(name) == reading:
            return own.units[name]
    return ""


def _unrelaxed(result: Result, check: Check) -> float:
    assert result.ending.design is not None
    bound, own = check.limit.bound, result.wiring.parts[check.part]
    if not isinstance(bound, str):
        return bound
    return result.ending.design.calls[check.part].readings[own.readings.index(bound)]


def _at_range_ends(result: Result) -> Values:
    """A wider range may hold a better design."""
    assert result.ending.design is not None
    options, values = result.options, result.ending.design.values
    free = [name for name in result.wiring.chosen if not (options.evaluate or name in options.fix)]
    domains = {name: result.wiring.domains[name] for name in free}
    return {
        name: values[name]
        for name, domain in domains.items()
        if not domain.choices
        and domain.low < domain.high
        and values[name] in (domain.low, domain.nearest(domain.high))
    }


def _worst_of(group: LimitGroup) -> str:
    return _name(group.worst) + among_others(group)


def _name(check: Check) -> str:
    return f"{check.part}.{check.limit.name}"


def _shortfall(check: Check) -> str:
    return percent(-check.margin) if check.bound else number(abs(check.value))

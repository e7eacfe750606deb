"""How the limits stand in a result: which bind, which gave way, and which are in conflict."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from lteam.deploy.api.results import Result
from lteam.deploy.reports.wording import (
    number,
    percent,
    quantity,
    units_of,
)
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.names import split
from lteam.protocol.problem.parameters import Values

# With catalogues and steps a design seldom sits exactly on a limit, so this near counts as on it.
BINDING = 0.02
_SENSES = {"min": ">=", "max": "<=", "equal": "="}
Standing = Literal["missed", "relaxed", "binds", "free"]
_MOST_NAMED = 8
_LOOP = " (feedback)"


class Group(NamedTuple):
    """A limit as the team file has it, over all its elements and cases."""

    name: str
    checks: list[Check]  # the tightest first
    case: str  # that governs it

    @property
    def worst(self) -> Check:
        return self.checks[0]

    @property
    def others(self) -> str:
        """How many stand as the worst does."""
        alike = sum(standing(check) == standing(self.worst) for check in self.checks)
        if len(self.checks) == 1 or self.name.endswith(_LOOP):
            return ""
        more = f", {alike - 1:,} more alike" * (alike > 1 and standing(self.worst) != "free")
        return f" (the worst of {len(self.checks):,}{more})"


def remark(result: Result) -> str:
    """What to know of a result, for a listing."""
    cut_short = f"unfinished ({result.stopped})" if result.unfinished else ""
    return "; ".join(filter(None, [cut_short, _main_finding(result)]))


def _main_finding(result: Result) -> str:
    groups = tightest_first(result) if result.relaxed or not result.solved else []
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
    groups = tightest_first(result)
    if not result.solved:
        for group in (group for group in groups if not group.worst.met):
            check = group.worst
            value, bound = _gauge(result, check)
            gap = quantity(abs(check.value - check.bound), _unit(result, check))
            share = f" ({_shortfall(check)})" if check.bound else ""
            eased = ", even when relaxed" if check.steps else ""
            yield (
                f"In conflict: {_name(check)}{group.others} is {value} and must be "
                f"{bound}{eased}: missed by {gap}{share}."
            )
        return
    for group in (group for group in groups if group.worst.steps):
        before = quantity(_unrelaxed(result, group.worst), _unit(result, group.worst))
        value, bound = _gauge(result, group.worst)
        named = _name(group.worst) + group.others
        yield f"Relaxed: {named}, from {before} to {bound}. It is {value}."
    if binding := [group for group in groups if standing(group.worst) == "binds"]:
        yield f"Limits that bind: {', '.join(_name(it.worst) + it.others for it in binding)}."
    elif free := [group.worst for group in groups if standing(group.worst) == "free"]:
        yield f"The tightest limit, {_name(free[0])}, has {percent(free[0].margin)} to spare."
    if cases := governing(result):
        yield f"Governing cases: {', '.join(f'{case} for {name}' for name, case in cases.items())}."
    if ends := _at_range_ends(result):
        more = f" and {len(ends) - _MOST_NAMED:,} more" * (len(ends) > _MOST_NAMED)
        units = units_of(result.team)
        named = ", ".join(
            f"{n} = {quantity(v, units.get(n, ''))}" for n, v in [*ends.items()][:_MOST_NAMED]
        )
        yield f"At an end of its range: {named}{more}."


def tightest_first(result: Result) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for check in sorted(result.checks, key=lambda it: (it.met, not it.steps, it.margin)):
        plain = check.limit.name.removesuffix(_LOOP)
        name, case, _ = split(plain, result.wiring.team_spec.cases)
        name += check.limit.name[len(plain) :]
        groups.setdefault((check.part, name), Group(name, [], case)).checks.append(check)
    return list(groups.values())


def governing(result: Result) -> dict[str, str]:
    """For each limit that holds in cases, the one that leaves it the least to spare."""
    groups = (it for it in tightest_first(result) if it.case and not it.name.endswith(_LOOP))
    return {f"{group.worst.part}.{group.name}": group.case for group in groups}


def standing(check: Check) -> Standing:
    if not check.met:
        return "missed"
    return "relaxed" if check.steps else "binds" if check.margin <= BINDING else "free"


def limit_row(result: Result, group: Group) -> tuple[str, ...]:
    check = group.worst
    spare = percent(round(check.margin, 4)) if check.margin > 0 else "0%"
    margin = {
        "missed": f"missed by {_shortfall(check)}",
        "relaxed": f"relaxed from {number(_unrelaxed(result, check))}" if check.steps else "",
        "binds": f"{spare}, binds",
        "free": spare,
    }[standing(check)]
    return check.part, check.limit.name + group.others, *_gauge(result, check), margin


def _at_range_ends(result: Result) -> Values:
    """A wider range may hold a better design."""
    assert result.ending.design is not None
    options, values = result.submitted.spec.options, result.ending.design.values
    free = [name for name in result.wiring.chosen if not (options.evaluate or name in options.fix)]
    domains = {name: result.wiring.domains[name] for name in free}
    return {
        name: values[name]
        for name, domain in domains.items()
        if not domain.choices
        and domain.low < domain.high
        and values[name] in (domain.low, domain.nearest(domain.high))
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

"""How the limits stand in a result: which bind, which gave way, and which are in conflict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from lteam.deploy.reports.text.formatting import first_of, number, percent, quantity, units_of
from lteam.protocol.problem.binding import binds, is_flag, is_loop
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.names import split, stem
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import LOOP

if TYPE_CHECKING:  # a result shows itself by this module
    from lteam.deploy.api.results import Result

Standing = Literal["missed", "relaxed", "binds", "free", "passes", "closed"]
_ORDER: dict[Standing, int] = {
    "missed": 0, "relaxed": 1, "binds": 2, "free": 2, "passes": 3, "closed": 4,
}  # fmt: skip
_SENSES = {"min": ">=", "max": "<=", "equal": "="}
_MOST_NAMED = 8


class Group(NamedTuple):
    """A limit as the team file has it, over all its elements and cases."""

    name: str
    checks: list[Check]  # the tightest first
    standings: list[Standing]  # of each
    cases: list[str]  # of each

    @property
    def worst(self) -> Check:
        return self.checks[0]

    @property
    def standing(self) -> Standing:
        return self.standings[0]

    @property
    def by_case(self) -> dict[str, Group]:
        """The worst in each case, the tightest first. It is empty unless it holds in cases."""
        worst: dict[str, Group] = {}
        for one in self.each() if self.cases[0] and not is_loop(self.worst) else ():
            worst.setdefault(one.cases[0], one)
        return worst

    @property
    def governed(self) -> bool:
        """Whether a case governs it. None does if it is the same in several."""
        margins = [one.worst.margin for one in self.by_case.values()]
        return len(margins) == 1 or len(set(margins)) > 1

    def each(self) -> Iterator[Group]:
        for check, standing, case in zip(self.checks, self.standings, self.cases, strict=True):
            yield Group(self.name, [check], [standing], [case])

    @property
    def key(self) -> str:
        return f"{self.worst.part}.{self.name}"

    @property
    def others(self) -> str:
        """How many stand as the worst does."""
        if len(self.checks) == 1 or is_loop(self.worst):
            return ""
        alike = self.standings.count(self.standing) - 1
        telling = alike and self.standing not in ("free", "passes")
        return f" (the worst of {len(self.checks):,}{f', {alike:,} more alike' * bool(telling)})"


def remark(result: Result) -> str:
    """What to know of a result, for a listing."""
    cut_short = f"unfinished ({result.stopped})" if result.unfinished else ""
    return "; ".join(filter(None, [cut_short, main_finding(result)]))


def main_finding(result: Result) -> str:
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
    if result.ending.design is None:  # as in a goal team
        return
    groups = tightest_first(result)
    if not result.solved:
        for group in (group for group in groups if not group.worst.met):
            check = group.worst
            value, bound = _gauge(result, check)
            gap = quantity(abs(check.value - check.bound), unit_of(result, check))
            share = f" ({_shortfall(check)})" if check.bound else ""
            yield (
                f"In conflict: {_name(check)}{group.others} is {value} and must be "
                f"{bound}: missed by {gap}{share}{' even then' * bool(check.steps)}."
            )
        return
    for group in (group for group in groups if group.standing == "missed"):  # to find its price
        value, bound = _gauge(result, group.worst)
        named = _name(group.worst) + group.others
        yield f"Eased: {named} is {value}, where the team file asks for {bound}."
    for group in (group for group in groups if group.standing == "relaxed"):
        before = quantity(_unrelaxed(result, group.worst), unit_of(result, group.worst))
        value, bound = _gauge(result, group.worst)
        named = _name(group.worst) + group.others
        yield f"Relaxed: {named}, from {before} to {bound}. It is {value}."
    if binding := [group for group in groups if group.standing == "binds"]:
        yield f"Limits that bind: {', '.join(_name(it.worst) + it.others for it in binding)}."
    elif free := [group.worst for group in groups if group.standing == "free"]:
        yield f"The tightest limit, {_name(free[0])}, has {percent(free[0].margin)} to spare."
    if cases := [f"{group.cases[0]} for {group.key}" for group in groups if group.governed]:
        yield f"Governing cases: {', '.join(cases)}."
    if ends := _at_range_ends(result):
        units = units_of(result.team)
        named_ends = [f"{name} = {quantity(v, units.get(name, ''))}" for name, v in ends.items()]
        yield first_of(named_ends, _MOST_NAMED, "At an end of its range: {}.")


def tightest_first(result: Result) -> list[Group]:
    """The largest miss comes first. Flags that pass and loops that are closed come last."""
    groups: dict[tuple[str, str], Group] = {}
    judged = [(_standing(result, check), check) for check in result.checks]
    for standing, check in sorted(judged, key=lambda it: _place(*it)):
        plain = check.limit.name.removesuffix(LOOP)
        name, case, _ = split(plain, result.wiring.team_spec.cases)
        name += check.limit.name[len(plain) :]
        group = groups.setdefault((check.part, name), Group(name, [], [], []))
        group.checks.append(check)
        group.standings.append(standing)
        group.cases.append(case)
    return list(groups.values())


def governing(result: Result) -> dict[str, str]:
    """For each limit that holds in cases, the one that leaves it the least to spare."""
    return {group.key: group.cases[0] for group in tightest_first(result) if group.by_case}


def limit_row(result: Result, group: Group) -> tuple[str, ...]:
    check = group.worst
    margin = _margin(result, check, group.standing)
    return check.part, check.limit.name + group.others, *_gauge(result, check), margin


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


def _place(standing: Standing, check: Check) -> tuple[int, float]:
    return _ORDER[standing], 0.0 if standing in ("passes", "closed") else check.margin


def _standing(result: Result, check: Check) -> Standing:
    if not check.met:
        return "missed"
    if check.steps:
        return "relaxed"
    if is_loop(check):
        return "closed"
    if is_flag(check, result.ending.flags):
        return "passes"
    return "binds" if binds(check, result.ending.flags) else "free"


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

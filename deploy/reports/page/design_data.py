"""One design as the page shows it: its parts, margins and lists, and the figures to compare."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from lteam.deploy.api.limit_groups import LimitGroup, Standing
from lteam.deploy.api.results import Result
from lteam.deploy.reports.result import explanation, limits
from lteam.deploy.reports.result.cases_table import cases_table
from lteam.deploy.reports.result.design_table import parts_table
from lteam.deploy.reports.text.blocks import Table
from lteam.deploy.reports.text.formatting import (
    amount,
    counted,
    number,
    objective,
    quantity,
    rounded,
    titled,
    units_of,
)
from lteam.protocol.problem.binding import is_loop
from lteam.protocol.problem.names import split
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.rules import RULES

_MOST_CHECKS = 200  # elements and cases of one limit, the tightest first
_MOST_PLOTS = 6
_PLOTTED = range(5, 2001)  # the lengths of lists, over all cases


class Margin(Struct, array_like=True):
    cells: Sequence[str]  # part, limit, value, bound and margin
    share: float
    standing: Standing
    others: str = ""
    each: list["Margin"] = []  # of its elements and cases
    left_out: str = ""


class Series(Struct):
    """A list, to plot against the places in it."""

    name: str
    points: list[tuple[int, Value, str]]  # place, value and case
    choices: Sequence[Value] = ()  # in the catalogue's order, if the values are no numbers
    bounds: list[tuple[int, float, str]] = []


class Figure(Struct, array_like=True):
    """A row in a comparison of designs."""

    group: str
    name: str
    text: str
    value: float | None = None


class Sheet(Struct, omit_defaults=True):
    name: str
    eased: bool  # it misses a limit of the team file, to show what that costs
    score: str
    findings: list[str]
    parts: Table
    margins: list[Margin]
    figures: list[Figure]
    cases: Table | None = None
    series: list[Series] = []


def sheet(name: str, result: Result) -> Sheet:
    groups = result.limit_groups
    plotted = (series for series in _series(result, groups) if len(series.points) in _PLOTTED)
    return Sheet(
        name,
        _is_eased(result),
        explanation.score(result),
        list(limits.findings(result)),
        parts_table(result),
        [_margin(result, group) for group in groups],
        list(_figures(result, groups)),
        cases_table(result),
        list(islice(plotted, _MOST_PLOTS)),
    )


def _is_eased(result: Result) -> bool:
    return result.solved and not all(check.met for check in result.checks)


def _margin(result: Result, group: LimitGroup) -> Margin:
    def margin(one: LimitGroup) -> Margin:
        share = round(min(max(one.worst.margin, -1.0), 1.0), 3)
        return Margin(limits.limit_row(result, one), share, one.standing)

    found = margin(next(group.each()))
    if group.checks[1:]:
        found.others = (
            limits.among_others(group).strip(" ()") or f"the worst of {len(group.checks):,}"
        )
        found.each = list(map(margin, islice(group.each(), _MOST_CHECKS)))
    if (rest := len(group.checks) - _MOST_CHECKS) > 0:
        found.left_out = f"With more to spare: {counted(rest, 'other')}."
    return found


def _figures(result: Result, groups: list[LimitGroup]) -> Iterator[Figure]:
    design, wiring, units = result.ending.design, result.wiring, units_of(result.team)
    assert design is not None
    yield Figure("Result", "status", "eased" if _is_eased(result) else result.status)
    if (name := objective(wiring.team_spec)) != "cost":
        yield from _valued("Result", {name: design.values[name]}, units)
    if design.cost or name == "cost":
        yield Figure("Result", "cost", amount(design.cost), design.cost)
    yield from _valued("Requirements", result.requirements, units)
    yield from _valued("Choices", {name: design.values[name] for name in wiring.chosen}, units)
    yield from _valued("Outputs", {name: design.values[name] for name in wiring.producer}, units)
    for part, call in design.calls.items():
        if part != RULES and design.cost:
            cost = call.cost or 0.0
            yield Figure("Costs", part, amount(cost, among=design.cost), cost)
    for group in sorted(groups, key=lambda group: group.key):
        if not is_loop(group.worst):
            _, _, value, _, margin = limits.limit_row(result, group)
            yield Figure("Limits", group.key, f"{value} ({margin})", group.worst.value)


def _valued(group: str, values: Values, units: dict[str, str]) -> Iterator[Figure]:
    for name, value in values.items():
        numeric = None if isinstance(value, str | bool) else value
        yield Figure(group, name, quantity(value, units.get(name, "")), numeric)


def _series(result: Result, groups: list[LimitGroup]) -> Iterator[Series]:
    """The lists that are chosen, then the limits on lists, and then the lists that are produced."""
    yield from _lists(result, result.wiring.chosen)
    for group in groups:
        found = Series(titled(group.key, limits.unit_of(result, group.worst)), [])
        for check in group.checks:
            _, case, place = split(check.limit.name, result.wiring.team_spec.cases)
            if place is not None:
                found.points.append((place, rounded(check.value), case))
                found.bounds.append((place, rounded(check.bound), case))
        yield found
    yield from _lists(result, list(result.wiring.producer))


def _lists(result: Result, names: Sequence[str]) -> Iterator[Series]:
    assert result.ending.design is not None
    wiring, units = result.wiring, units_of(result.team)
    lists: dict[str, Series] = {}
    for element in names:
        name, case, place = split(element, wiring.team_spec.cases)
        if place is not None:
            value = result.ending.design.values[element]
            shown = number(value) if isinstance(value, str | bool) else rounded(value)
            found = lists.setdefault(name, Series(titled(name, units.get(name, "")), []))
            found.points.append((place, shown, case))
            if isinstance(shown, str) and not found.choices:
                found.choices = list(map(number, wiring.domains[element].choices))
    for found in lists.values():
        taken = {value for _, value, _ in found.points}
        found.choices = [choice for choice in found.choices if choice in taken]
        yield found

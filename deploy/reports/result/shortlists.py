"""The designs beside a result's own, as tables: runners-up, the prices of limits, and a front."""

from collections.abc import Iterator
from typing import NamedTuple

from lteam.deploy.api.results import Result
from lteam.deploy.reports.result.limits import main_finding, unit_of
from lteam.deploy.reports.text.blocks import Block, Heading, Table, joined
from lteam.deploy.reports.text.formatting import (
    amount,
    first_of,
    in_objective,
    number,
    objective,
    percent,
    quantity,
    units_of,
)
from lteam.protocol.problem.measures import COST, measures
from lteam.protocol.problem.shortlists import EASING

_MOST_CHANGES = 5  # that a row names


class Listed(NamedTuple):
    """A table with a design for each row, and a name for each design."""

    title: str
    table: Table
    designs: list[tuple[str, Result]]
    note: str = ""


def shortlists(result: Result) -> Iterator[Block]:
    for listed in filter(None, (runners_up(result), prices(result), front(result))):
        yield Heading(listed.title)
        yield listed.table
        yield from filter(None, [listed.note])
    yield from nothing_to_list(result)


def nothing_to_list(result: Result) -> Iterator[str]:
    options = result.options
    if result.solved and not result.unfinished:
        if options.top > 1 and not result.alternatives:
            yield "No other acceptable design was found."
        if options.prices and not result.prices:
            yield "No limit binds, so none has a price."


def runners_up(result: Result) -> Listed | None:
    if not result.alternatives:
        return None
    designs, name = [result, *result.alternatives], objective(result.wiring.team_spec)
    rows = [
        (str(rank), _objective(one), _gap(result, one) * (rank > 1), _changes(result, one))
        for rank, one in enumerate(designs, 1)
    ]
    table = Table(
        ("rank", name, "against the best", "differs in"), rows, [name, "against the best"]
    )
    asked = result.options.top
    fewer = f"Only {len(designs)} of the {asked} that were asked for were found."
    names = ["the best", *(f"rank {rank}" for rank in range(2, len(designs) + 1))]
    named = list(zip(names, designs, strict=True))
    return Listed("The best designs", table, named, fewer * (len(designs) < asked))


def prices(result: Result) -> Listed | None:
    if not result.prices:
        return None
    team_spec, rows, designs = result.wiring.team_spec, [], []
    for limit, saving in sorted(result.prices.items(), key=lambda item: -item[1]):
        eased = result.eased[limit]
        gain = _difference(result, saving) if saving else "nothing"
        rows.append((limit, gain, _objective(eased), _changes(result, eased)))
        designs.append((f"for the price of {limit}", eased))
    verb, name = "gains" if team_spec.maximize else "saves", objective(team_spec)
    table = Table(("limit", verb, name, "differs in"), rows, [verb, name])
    return Listed(f"What easing each limit by {EASING:.0%} {verb}", table, designs)


def front(result: Result) -> Listed | None:
    if not (result.front and result.trade_off):
        return None
    name, traded = objective(result.wiring.team_spec), result.trade_off.name
    shown, unit = amount if traded == COST else number, traded_unit(result)
    rows = [
        (
            str(n + 1),
            _objective(point),
            quantity(shown(point.traded or 0.0), unit),
            _changes(result.front[n - 1] if n else point, point),
        )
        for n, point in enumerate(result.front)
    ]
    table = Table(("point", name, traded, "changes from the point before"), rows, [name, traded])
    designs = [(f"point {n}", point) for n, point in enumerate(result.front, 1)]
    return Listed(f"The front of {name} against {traded}", table, designs)


def traded_unit(result: Result) -> str:
    assert result.trade_off is not None
    part, name = measures(result.wiring)[result.trade_off.name]
    if not part or name in (own := result.wiring.parts[part]).inputs + own.outputs:
        return units_of(result.team).get(name, "")
    limited = (group.worst for group in result.limit_groups if group.worst.part == part)
    return next((unit_of(result, check) for check in limited if name in check.limit.names), "")


def _objective(result: Result) -> str:
    return in_objective(result.wiring.team_spec, result.objective or 0.0, units_of(result.team))


def _gap(best: Result, other: Result) -> str:
    gap = (other.objective or 0.0) - (best.objective or 0.0)
    return "+-"[gap < 0] + _difference(best, abs(gap))


def _difference(best: Result, size: float) -> str:
    """With its share of the objective."""
    base = abs(best.objective or 0.0)
    shown = number(size) if best.wiring.team_spec.objective else amount(size, among=base)
    return shown + (f" ({percent(size / base)})" if base else "")


def _changes(before: Result, after: Result) -> str:
    """Rows and steps come first: continuous values shift a little in any two designs."""
    assert before.ending.design and after.ending.design
    old, new, wiring = before.ending.design.values, after.ending.design.values, after.wiring
    units = units_of(after.team)
    names = sorted(wiring.chosen, key=lambda name: wiring.domains[name].continuous)
    changed = [
        f"{name} = {quantity(new[name], units.get(name, ''))}"
        for name in names
        if number(new[name]) != number(old[name])
    ]
    relaxed = main_finding(after) if after.relaxed != before.relaxed else ""
    return joined(*filter(None, [first_of(changed, _MOST_CHANGES), relaxed]), between="; ")

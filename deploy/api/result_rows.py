"""A result as plain data: its line of JSON, and its row in a table."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.measures import COST
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import NO_ROW
from lteam.protocol.problem.wiring import Wiring

if TYPE_CHECKING:
    from lteam.deploy.api.results import Result

Row = dict[str, Any]

_OF_A_DESIGN = ("cost", "objective", "design", "outputs", "relaxed")


def json_line(result: "Result") -> Row:
    names = ["id", "requirements", "status", "stopped"]
    if result.has_goals:
        names += ["assignments", "outputs", "cost", "calls"]
    else:
        has_cases = bool(result.team and result.team.team_spec.cases)
        names += [*_OF_A_DESIGN, *["governing"] * has_cases, "calls", "reused"]
    line = _fields(result, [*names, "failures", "cycles", "seconds"])
    if result.options.top > 1:
        line["alternatives"] = [_fields(one, _OF_A_DESIGN) for one in result.alternatives]
    if result.options.prices:
        line["prices"] = result.prices
    if result.options.front:
        line |= {"point": result.place if result.solved else None, "traded": result.traded}
    if result.warning:
        line["warning"] = result.warning
    if not result.solved:
        line["reason"] = result.reason
    if not result.solved and result.ending.design:
        line["nearest"] = result.nearest
        line["conflicts"] = [
            {"part": c.part, "limit": c.limit.name, "value": c.value, "bound": c.bound}
            for c in result.checks
            if not c.met
        ]
    return line


def table_row(result: "Result") -> Row:
    """How it ended, then the team's own values, and last what it took."""
    row = _fields(result, ["id", "status", "stopped", "cost"])
    values: Row = dict(result.requirements)
    if result.has_goals:
        values |= _goal_outputs(result)
    else:
        row["relaxed"] = "; ".join(f"{name}={to:g}" for name, to in result.relaxed.items())
    if result.team and not result.has_goals:
        row |= _shortlist_columns(result)
        values |= _design_values(result) | traded_value(result)
    counts = _fields(result, ["calls", "failures", "seconds"])
    ours = row.keys() | counts.keys()  # a parameter may well be called `status` or `rank`
    return row | {f"{n} (value)" if n in ours else n: v for n, v in values.items()} | counts


def traded_value(result: "Result") -> dict[str, float | None]:
    """What a front trades, by its name, unless that is among the design's values already."""
    name, wiring = result.trade_off.name if result.trade_off else COST, result.wiring
    return {} if name in (COST, *wiring.chosen, *wiring.producer) else {name: result.traded}


def plain_values(design: Design, names: Iterable[str], wiring: Wiring) -> Row:
    """With None where an optional part is left out."""
    rows = {name for name, domain in wiring.domains.items() if domain.catalog}
    values = {name: design.values[name] for name in names}
    return {n: None if n in rows and value == NO_ROW else value for n, value in values.items()}


def flatten(name: str, value: object) -> Iterator[tuple[str, object]]:
    """A column for each element and case, such as `pipe[3]` and `speed[winter]`, with its cell."""
    if isinstance(value, Mapping | list | tuple):
        for place, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from flatten(f"{name}[{place}]", inner)
    else:
        yield name, value


def _fields(result: "Result", names: Iterable[str]) -> Row:
    return {name: getattr(result, name) for name in names}


def _design_values(result: "Result") -> Row:
    design, wiring = result.reported, result.wiring
    names = [*wiring.chosen, *wiring.producer]
    return plain_values(design, names, wiring) if design else dict.fromkeys(names)


def _goal_outputs(result: "Result") -> Row:
    """A list or an object stays in one cell, since its shape may differ from row to row."""
    assert result.team is not None
    columns = {}
    for name in (n for goal in result.team.team_spec.goals.values() for n in goal.outputs):
        found = result.outputs.get(name)
        cell = json.dumps(found, ensure_ascii=False) if isinstance(found, list | dict) else found
        columns[f"{name} (output)" if name in result.requirements else name] = cell
    return columns


def _shortlist_columns(result: "Result") -> Row:
    """Any limit may bind in some problem, so each has a column for its price."""
    options, wiring, columns = result.options, result.wiring, Row()
    if options.top > 1 or options.front:
        columns["point" if options.front else "rank"] = result.place if result.solved else None
    if options.prices:
        prices, agents = result.prices, (p for p in wiring.parts if p not in wiring.agentless)
        names = (f"{p}.{stem(limit.name)}" for p in agents for limit in wiring.parts[p].limits)
        columns |= {f"price of {name}": prices.get(name) for name in names}
    return columns

"""Why a result is as it is: its parts, the limits that bind or conflict, and what failed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from lteam.deploy.reports.blocks import Block, Heading, Repeat, Table
from lteam.deploy.reports.repeat import repeat_command
from lteam.deploy.reports.wording import (
    amount,
    counted,
    listing,
    number,
    objective,
    percent,
    quantity,
    scored,
    units_of,
)
from lteam.deploy.results import Result
from lteam.protocol.designs import Check
from lteam.protocol.parameters import Values
from lteam.protocol.problems import Fault, Status

# With catalogues and steps a design seldom sits exactly on a limit, so this near counts as on it.
BINDING = 0.02
_AT_EACH_END = 10
_SENSES = {"min": ">=", "max": "<=", "equal": "="}

Standing = Literal["missed", "relaxed", "binds", "free"]


def summary(result: Result) -> Iterator[Block]:
    """The short form."""
    yield title(result)
    if result.ending.assignments:
        yield assignments_table(result, by_parameters=False)
    elif result.ending.design:
        yield parts_table(result)
    yield verdict(result)
    yield from findings(result)


def explanation(result: Result) -> Iterator[Block]:
    yield Heading(title(result))
    yield verdict(result)
    yield from findings(result)
    if result.ending.assignments:
        yield assignments_table(result, by_parameters=True)
    elif result.ending.design:
        yield Heading("The design" if result.solved else "The nearest design")
        yield parts_table(result)
        if rows := [limit_row(result, check) for check in tightest_first(result)]:
            yield Heading("Its limits, the tightest first")
            yield Table(("part", "limit", "value", "bound", "margin"), rows, right=["value"])
    if result.ending.faults:
        yield Heading("Failures")
        yield from failures(result.ending.faults, result.team_files, result.has_goals)


def overview(results: Sequence[Result]) -> Iterator[Block]:
    """A row for each result, or for the first and the last few of many."""
    many = len(results) > 3 * _AT_EACH_END
    shown = [*results[:_AT_EACH_END], *results[-_AT_EACH_END:]] if many else results
    records = [result.record() | {"(remark)": remark(result)} for result in shown]
    header = list(dict.fromkeys(name for record in records for name in record if name != "relaxed"))
    rows = [["" if r.get(name) is None else number(r[name]) for name in header] for r in records]
    if many:
        rows.insert(_AT_EACH_END, ["..."] * len(header))
    if rows:
        yield Table(header, rows)
    yield tally(Counter(result.status for result in results), sum(r.calls for r in results))


def tally(statuses: Mapping[Status, int], calls: int, has_goals: bool = False) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    return f"{counts or 'No results'}, in {effort(calls, has_goals)}."


def title(result: Result) -> str:
    given = listing(result.requirements, units_of(result.team))
    return f"Problem {result.id}: {given}" if given else f"Problem {result.id}"


def verdict(result: Result) -> str:
    spent = effort(result.calls, result.has_goals)
    if result.failures:
        spent += f" ({result.failures:,} failed)"
    said = f"{result.status}{', ' * bool(score(result))}{score(result)}"
    lead = ":" if result.status == "failed" else ". It stopped because"
    ended = f"{lead} {result.reason.rstrip('.')}" if result.reason else ""
    return f"{said}, after {spent} and {result.seconds:.2f} s{ended}."


def effort(calls: int, has_goals: bool) -> str:
    return counted(calls, "assignment" if has_goals else "call")


def score(result: Result) -> str:
    """The objective of a solved design."""
    design, team = result.ending.design, result.team
    if not (result.solved and design and team):
        return ""
    unit = units_of(team).get(objective(team.charter), "")
    return f"{scored(team.charter, design.score)} {unit}".rstrip()


def remark(result: Result) -> str:
    """The one thing to know of a result, for a listing."""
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


def parts_table(result: Result) -> Table:
    """What the parts share, and then what each chose, produced (->) and costs."""
    design, wiring, units = result.ending.design, result.wiring, units_of(result.team)
    assert design is not None
    shared = [name for name in wiring.chosen if len(wiring.readers[name]) > 1]
    groups = [("(shared)", shared, "")] if shared else []
    for part, own in wiring.parts.items():
        cost = amount(design.calls[part].cost or 0.0, among=design.cost)
        groups.append((part, [*wiring.private(part), *own.outputs], cost))
    rows = []
    for part, names, cost in groups:
        cells = [
            (f"-> {n}" if n in wiring.producer else n, quantity(design.values[n], units.get(n, "")))
            for n in names
        ] or [("", "")]
        rows += [(part, *cells[0], cost), *(("", *cell, "") for cell in cells[1:])]
    rows.append(("total" if result.solved else "total (nearest)", "", "", amount(design.cost)))
    return Table(("part", "parameter", "value", "cost"), rows, right=["cost"])


def assignments_table(result: Result, by_parameters: bool) -> Table:
    counts = Counter(
        (a.goal, *[listing(a.parameters)] * by_parameters, a.agent, a.role)
        for a in result.ending.assignments
    )
    header = ("goal", *["parameters"] * by_parameters, "agent", "role", "achieved")
    return Table(header, [(*key, f"{n:,}") for key, n in counts.items()], right=["achieved"])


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


def failures(
    faults: Mapping[str, Fault], team_files: Mapping[str, str], has_goals: bool
) -> Iterator[Block]:
    """For each agent, how often it failed, its last error, and how to see that again."""
    for agent, fault in faults.items():
        count = counted(fault.count, "failed assignment" if has_goals else "failed call")
        where = f", with {listing(fault.inputs)}" if has_goals and fault.inputs else ""
        yield f"{agent}: {count}. The last{where}: {fault.error}"
        if not has_goals:
            yield Repeat(repeat_command(_typed(team_files.get(agent)), agent, fault.inputs))


def add_faults(total: dict[str, Fault], more: Mapping[str, Fault]) -> None:
    for agent, fault in more.items():
        before = total[agent].count if agent in total else 0
        total[agent] = Fault(before + fault.count, fault.error, fault.inputs)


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
    return quantity(
        check.value, unit
    ), f"{_SENSES[check.limit.sense]} {quantity(check.bound, unit)}"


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


def _typed(team_file: str | None) -> str:
    """A team file as it would be typed in this folder. The log has none for a remote agent."""
    from lteam.deploy.files.team import BUILT_IN

    path = Path(team_file or "TEAM")
    if path.parent.parent == BUILT_IN.resolve():
        return path.parent.name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

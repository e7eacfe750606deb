"""A result in words and tables: its verdict, its parts, and what failed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lteam.deploy.api.results import Result
from lteam.deploy.reports.result.call_times import expense_hint
from lteam.deploy.reports.result.cases_table import cases_table
from lteam.deploy.reports.result.design_table import left_out, parts_table
from lteam.deploy.reports.result.limits import findings, limit_row, remark
from lteam.deploy.reports.result.shortlists import shortlists
from lteam.deploy.reports.text.blocks import Block, Heading, Repeat, Table, joined
from lteam.deploy.reports.text.formatting import (
    amount,
    counted,
    json_value,
    listing,
    number,
    repeat_command,
    scored,
    units_of,
)
from lteam.protocol.problem.problems import Fault, Status

_AT_EACH_END = 10


def summary(result: Result) -> Iterator[Block]:
    """The short form."""
    yield title(result)
    if result.ending.assignments:
        yield assignments_table(result, by_parameters=False)
        yield from filter(None, [outputs_table(result)])
    elif result.ending.design:
        yield parts_table(result)
    yield verdict(result)
    yield from findings(result)
    yield from left_out(result)
    yield from shortlists(result)
    yield from filter(None, [expense_hint(result)])


def explanation(result: Result) -> Iterator[Block]:
    yield Heading(title(result))
    yield verdict(result)
    yield from warnings(result)
    yield from findings(result)
    yield from left_out(result)
    if result.ending.assignments:
        yield assignments_table(result, by_parameters=True)
        yield from filter(None, [outputs_table(result)])
    elif result.ending.design:
        yield Heading("The design" if result.solved or result.only_judged else "The nearest design")
        yield parts_table(result)
        if rows := [limit_row(result, group) for group in result.limit_groups]:
            yield Heading("Its limits, the tightest first")
            yield Table(("part", "limit", "value", "bound", "margin"), rows, right=["value"])
        if cases := cases_table(result):
            yield Heading("In each case")
            yield cases
        yield from shortlists(result)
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
    statuses = Counter(result.status for result in results)
    unfinished, calls = sum(r.unfinished for r in results), sum(r.calls for r in results)
    yield tally(statuses, unfinished, calls, any(result.has_goals for result in shown))


def tally(statuses: Mapping[Status, int], unfinished: int, calls: int, has_goals: bool) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    counts += f" ({unfinished:,} unfinished)" if unfinished else ""
    return f"{counts or 'No results'}, in {effort(calls, has_goals)}."


def title(result: Result) -> str:
    name, given = f"Problem {result.id}", listing(result.requirements, units_of(result.team))
    return joined(name, ": ", given) if given else name


def verdict(result: Result) -> str:
    spent = effort(result.calls, result.has_goals)
    if result.failures:
        spent += f" ({result.failures:,} failed)"
    spent += f", {result.reused:,} reused," if result.reused else ""
    if result.only_judged and result.reported:
        return f"{_judgement(result)}, after {spent} and {result.seconds:.2f} s."
    if result.only_judged and result.status == "not_found" and not result.calls:
        return f"The design is refused: {result.reason}."
    said = f"{result.status}{', ' * bool(score(result))}{score(result)}"
    lead = ":" if result.status == "failed" else ". It stopped because"
    ended = f"{lead} {result.reason.rstrip('.')}" if result.reason else ""
    unfinished = " The search is unfinished." * (result.unfinished and not result.has_goals)
    return f"{said}, after {spent} and {result.seconds:.2f} s{ended}.{unfinished}"


def progress(result: Result) -> str:
    """In place of the verdict, while work on it goes on."""
    spent = f"{effort(result.calls, result.has_goals)} and {result.seconds:,.0f} s"
    if result.has_goals:
        return f"Running: {counted(len(result.ending.assignments), 'goal')} achieved, in {spent}."
    best = f"the best so far has {score(result)}" if result.solved else "none is acceptable yet"
    return f"Running: {best}, after {spent}."


def _judgement(result: Result) -> str:
    standings = Counter(group.standing for group in result.limit_groups)
    if missed := standings["missed"]:
        met = f"misses {counted(missed, 'limit')}"
    elif relaxed := standings["relaxed"]:
        met = f"is acceptable with {counted(relaxed, 'limit')} relaxed"
    else:
        met = "meets every limit"
    return f"The design {met}: {score(result)}"


def warnings(result: Result) -> list[str]:
    return [f"Warning: {result.warning}."] if result.warning else []


def effort(calls: int, has_goals: bool) -> str:
    return counted(calls, "assignment" if has_goals else "call")


def score(result: Result) -> str:
    """What goals cost, or the objective of a design that is solved or was only to be judged."""
    if result.has_goals:
        return f"cost {amount(result.cost)}" if result.cost else ""
    design, team = result.reported, result.team
    if not (design and team):
        return ""
    return scored(team.team_spec, design.score, units_of(team))


def assignments_table(result: Result, by_parameters: bool) -> Table:
    counts = Counter(
        (a.goal, *[listing(a.parameters)] * by_parameters, a.agent, a.role)
        for a in result.ending.assignments
    )
    header = ("goal", *["parameters"] * by_parameters, "agent", "role", "achieved")
    return Table(header, [(*key, f"{n:,}") for key, n in counts.items()], right=["achieved"])


def outputs_table(result: Result) -> Table | None:
    """Of a goal team."""
    rows = [(name, json_value(value)) for name, value in result.outputs.items()]
    return Table(("output", "value"), rows) if rows else None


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


def _typed(team_file: str | None) -> str:
    """A team file as it would be typed in this folder. The log has none for a remote agent."""
    from lteam.deploy.teamfile.team import BUILT_IN

    path = Path(team_file or "TEAM")
    if path.parent.parent == BUILT_IN.resolve():
        return path.parent.name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

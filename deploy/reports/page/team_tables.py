"""A team as tables: who shares what or can do what, and the work that each agent has done."""

from collections import Counter
from collections.abc import Iterator, Mapping

from lteam.deploy.reports.result.call_times import duration
from lteam.deploy.reports.text.blocks import Block, Heading, Table
from lteam.protocol.goals.classes import candidates_by_goal
from lteam.protocol.log.records import Began
from lteam.protocol.problem.names import split
from lteam.protocol.problem.problems import Fault, Usage
from lteam.protocol.problem.wiring import Wiring

_WIDEST_MATRIX = 12  # agents; a larger team is shown as a list


def agents_table(team: Began, usage: Mapping[str, Usage], faults: Mapping[str, Fault]) -> Table:
    rows = []
    for name in dict.fromkeys([*(own.name for own in team.declarations), *usage, *faults]):
        used, failed = usage.get(name, Usage()), faults[name].count if name in faults else 0
        times = [duration(used.seconds), duration(used.seconds / used.calls)] if used.calls else []
        rows.append((name, f"{used.calls:,}", *(times or ["", ""]), f"{failed:,}"))
    header = "agent", "assignments" if team.team_spec.goals else "calls", "time", "each", "failed"
    return Table(header, rows, right=header[1:])


def team_blocks(team: Began, tries: Counter[tuple[str, str, bool]]) -> Iterator[Block]:
    """`tries` counts assignments by goal, agent and success."""
    if team.team_spec.goals:
        yield Heading("Who can do what")
        yield "Who can take each goal, and how many of their assignments they achieved."
        yield _matrix("goal", [own.name for own in team.declarations], _candidates(team, tries))
    elif shared := _sharing(wiring := Wiring(team.team_spec, team.declarations)):
        yield Heading("Who shares what")
        yield "Parts meet only in these values. The others belong to one part alone."
        yield _matrix("value", list(wiring.parts), shared)


def _candidates(team: Began, tries: Counter[tuple[str, str, bool]]) -> dict[str, dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    candidates = candidates_by_goal(team.team_spec.roles, team.declarations)
    for goal in team.team_spec.goals:
        for agent in (one.agent for one in candidates.get(goal, ())):
            achieved = tries[goal, agent, True]
            total = achieved + tries[goal, agent, False]
            rows.setdefault(goal, {})[agent] = f"{achieved:,} of {total:,}" if total else "untried"
    return rows


def _sharing(wiring: Wiring) -> dict[str, dict[str, str]]:
    """For each value that is given, shared or passed on, what each part does with it."""
    rows: dict[str, dict[str, str]] = {}
    given = wiring.team_spec.requirements | wiring.team_spec.case_values
    for name in [*given, *wiring.chosen, *wiring.producer]:
        readers = wiring.readers.get(name, [])
        if name in wiring.producer:
            row = dict.fromkeys(readers, "reads") | {wiring.producer[name]: "produces"}
        elif name in given:
            row = dict.fromkeys(readers, "is given")
        elif len(readers) > 1:
            row = {part: "reads" if part in wiring.agentless else "chooses" for part in readers}
        else:
            continue
        rows.setdefault(split(name, wiring.team_spec.cases)[0], {}).update(row)
    return rows


def _matrix(title: str, members: list[str], rows: dict[str, dict[str, str]]) -> Table:
    if len(members) <= _WIDEST_MATRIX:
        cells = [(name, *(row.get(one, "") for one in members)) for name, row in rows.items()]
        return Table((title, *members), cells)
    listed = [
        (name, "; ".join(f"{one}: {said}" for one, said in row.items()))
        for name, row in rows.items()
    ]
    return Table((title, "who"), listed)

"""What the report shows of a whole workspace: its results, its team, and what it has learned."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from lteam.deploy.reports import explanation, limits
from lteam.deploy.reports.accounts import Account
from lteam.deploy.reports.blocks import Block, Heading, Table
from lteam.deploy.reports.out import flatten
from lteam.deploy.reports.roles import role_blocks
from lteam.deploy.reports.selection import Selection
from lteam.deploy.reports.wording import amount, attained, folded, number, objective, units_of
from lteam.orgmanager.learning import Learning
from lteam.protocol.goals.assignments import Outcome
from lteam.protocol.goals.classes import candidates_by_goal
from lteam.protocol.log.records import Began
from lteam.protocol.problem.names import split
from lteam.protocol.problem.parameters import NO_ROW
from lteam.protocol.problem.problems import Fault, Options, Status, add_faults
from lteam.protocol.problem.wiring import Wiring

_WIDEST_MATRIX = 12  # agents; a larger team is shown as a list


class Column(NamedTuple):
    """A requirement may have the name of one of our columns, so each is known by its group."""

    group: int
    title: str
    unit: str = ""


_RUN, _EDITION, _ID, _STATUS = (Column(0, title) for title in ("run", "edition", "id", "status"))
_OBJECTIVE, _REQUIRED, _EFFORT, _CHOSEN = 1, 2, 3, 4


class WorkspaceSummary:
    """It keeps a row of text for each problem, and totals."""

    def __init__(self, wanted: Selection) -> None:
        self.rows: dict[int, dict[Column, str]] = {}
        self.trend: dict[int, int] = {}
        self.statuses: Counter[Status] = Counter()
        self.calls = 0
        self.seconds = 0.0
        self.faults: dict[str, Fault] = {}
        self.tries: Counter[tuple[str, str, bool]] = Counter()  # by goal, agent and success
        self.unfinished = 0
        self.runs, self.wanted = wanted.runs, wanted
        self.openings: dict[str, int] = {}  # by run, the problem that the page may open on
        self.edition = 0  # of the team: it counts the edits between problems
        self.team: Began | None = None
        self.team_files: dict[str, str] = {}
        self.options = Options()

    def add(self, account: Account) -> int:
        """Take in a problem, and return its number."""
        result, team = account.result, account.result.team
        if team:
            known = self.team and (self.team.team_spec, self.team.declarations)
            self.edition += known != (team.team_spec, team.declarations)
            self.team, self.team_files = team, result.team_files
        self.options = result.submitted.spec.options
        self.statuses[result.status] += 1
        self.unfinished += result.unfinished
        self.calls += result.calls
        self.seconds += result.seconds
        add_faults(self.faults, result.ending.faults)
        outcomes = (deed for deed in account.deeds if isinstance(deed, Outcome))
        self.tries.update((one.goal, one.agent, not one.error) for one in outcomes)
        problem = result.submitted.problem
        if result.submitted in self.wanted:
            # A problem that was solved again comes later; a run opens on its first.
            pick = min if self.wanted.problem is None else max
            run = result.submitted.run
            self.openings[run] = pick(problem, self.openings.get(run, problem))
        self.rows[problem] = self._row(account)
        self.trend[problem] = result.failures if result.has_goals else result.calls
        return problem

    def contents(self, learning: Learning) -> dict[str, object]:
        goals = bool(self.team and self.team.team_spec.goals)
        hidden = [_RUN] * (len(self.runs) < 2) + [_EDITION] * (self.edition < 2)
        seen = dict.fromkeys(c for row in self.rows.values() for c, text in row.items() if text)
        columns = sorted((c for c in seen if c not in hidden), key=lambda column: column.group)
        failures = sum(fault.count for fault in self.faults.values())
        facts = [
            (len(self.rows), "problem" if len(self.rows) == 1 else "problems"),
            *((count, status) for status, count in self.statuses.most_common()),
            *[(self.unfinished, "unfinished")] * bool(self.unfinished),
            (self.calls, "assignments" if goals else "model calls"),
            (failures, "of them failed"),
        ]
        return {
            "facts": [(f"{count:,}", label) for count, label in facts]
            + [(f"{self.seconds / (len(self.rows) or 1):,.2f} s", "a problem, on average")],
            "columns": [(column.title, column.unit) for column in columns],
            "rows": [
                (problem, row[_STATUS], self.trend[problem], [row.get(c, "") for c in columns])
                for problem, row in sorted(self.rows.items())
            ],
            "goals": goals,
            "first": self.openings.get(max(self.openings, key=self.runs.__getitem__, default="")),
            "edited": self.edition > 1,
            "team": list(self._team()),
            "learned": [
                *([] if goals else role_blocks(learning)),
                *self._policies(learning),
            ],
            "failures": list(explanation.failures(self.faults, self.team_files, goals))
            or ["Nothing failed."],
        }

    def _row(self, account: Account) -> dict[Column, str]:
        result, team = account.result, account.result.team
        run = self.runs.setdefault(result.submitted.run, len(self.runs) + 1)
        row = {_RUN: str(run), _EDITION: str(self.edition), _ID: result.id, _STATUS: result.status}
        units, design = units_of(team), result.ending.design
        if team and design and result.solved:
            name = objective(team.team_spec)
            shown = amount if name == "cost" else number
            column = Column(_OBJECTIVE, name, units.get(name, ""))
            row[column] = shown(attained(team.team_spec, design.score))
        for group, values in ((_REQUIRED, result.requirements), (_CHOSEN, result.design)):
            row |= {Column(group, n, units.get(n, "")): _cell(v) for n, v in values.items()}
        row[Column(_EFFORT, "assignments" if result.has_goals else "calls")] = f"{result.calls:,}"
        row[Column(_EFFORT, "failed")] = f"{result.failures:,}" if result.failures else ""
        row[Column(_EFFORT, "remark")] = limits.remark(result)
        return row

    def _team(self) -> Iterator[Block]:
        if self.team and self.team.team_spec.goals:
            yield "Who can take each goal, and how many of their assignments they achieved."
            yield _matrix("goal", *self._candidates(self.team))
        elif self.team:
            wiring = Wiring(self.team.team_spec, self.team.declarations)
            yield "Parts meet only in these values. The others belong to one part alone."
            yield _matrix("value", list(wiring.parts), _sharing(wiring))

    def _candidates(self, team: Began) -> tuple[list[str], dict[str, dict[str, str]]]:
        rows: dict[str, dict[str, str]] = {}
        candidates = candidates_by_goal(team.team_spec.roles, team.declarations)
        for goal in team.team_spec.goals:
            for agent in (one.agent for one in candidates.get(goal, ())):
                achieved = self.tries[goal, agent, True]
                tries = achieved + self.tries[goal, agent, False]
                said = f"{achieved:,} of {tries:,}" if tries else "untried"
                rows.setdefault(goal, {})[agent] = said
        return [own.name for own in team.declarations], rows

    def _policies(self, learning: Learning) -> Iterator[Block]:
        written = self.team.team_spec.policies if self.team else ()
        rows = [
            (
                str(policy),
                f"learned: {policy.evidence.failures:,} of {policy.evidence.tries:,} failed"
                if policy.evidence
                else f"{policy.kind}, in the team file",
            )
            for policy in (*written, *learning.guidance.policies(self.options))
        ]
        yield Heading("Policies")
        yield Table(("policy", "source"), rows) if rows else "None are written or learned."


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return folded([NO_ROW if one is None else one for _, one in flatten("", value)])  # type: ignore[misc]
    return number(NO_ROW if value is None else value)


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
            row = {part: "reads" if part in wiring.unstaffed else "chooses" for part in readers}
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

"""What the report shows of a whole workspace: its results, its team, and what it has learned."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from lteam.deploy.api.result_rows import flatten
from lteam.deploy.api.results import Result
from lteam.deploy.reports.page.team_tables import agents_table, team_blocks
from lteam.deploy.reports.problem_selection import Selection
from lteam.deploy.reports.result import explanation, limits
from lteam.deploy.reports.role_tables import role_blocks
from lteam.deploy.reports.story.problem_log import ProblemLog
from lteam.deploy.reports.text.blocks import Block, Heading, Table
from lteam.deploy.reports.text.formatting import (
    amount,
    folded,
    in_objective,
    json_value,
    number,
    objective,
    units_of,
)
from lteam.orgmanager.learning import Learning
from lteam.protocol.goals.assignments import Outcome
from lteam.protocol.log.records import Began, Record, Run, Submitted
from lteam.protocol.problem.parameters import NO_ROW
from lteam.protocol.problem.problems import Fault, Options, Usage, add_faults, add_usage

POLICIES = (
    "A policy says which agent should not be given which work. A law is never broken, and "
    "guidance gives way only when nobody else can do the work. Guidance is learned from failures."
)


class Group(IntEnum):
    """Of columns, in the order that they are shown."""

    NAMING, OBJECTIVE, ORIGIN, REQUIRED, EFFORT, CHOSEN = range(6)


class Column(NamedTuple):
    """A requirement may have the name of one of our columns, so each is known by its group."""

    group: Group
    title: str
    unit: str = ""


_ID, _STATUS = Column(Group.NAMING, "id"), Column(Group.NAMING, "status")
_RUN, _EDITION = Column(Group.ORIGIN, "run"), Column(Group.ORIGIN, "edition")
_CALLS, _ASSIGNMENTS, _FAILED, _REMARK = (
    Column(Group.EFFORT, title) for title in ("calls", "assignments", "failed", "remark")
)


class _Row(NamedTuple):
    """All that is kept of one problem."""

    submitted: Submitted
    team: int | None  # the same for the same edition
    cells: dict[Column, str]
    finding: str  # the remark while it runs
    unfinished: bool
    open: bool  # the log has no ending for it
    calls: int
    seconds: float
    usage: dict[str, Usage]
    faults: dict[str, Fault]
    tries: Counter[tuple[str, str, bool]]  # by goal, agent and success

    @property
    def failures(self) -> int:
        return sum(fault.count for fault in self.faults.values())


def replaced_on_resume(result: Result) -> bool:
    """A resumed search counts its earlier calls again, so it takes this result's row."""
    return result.resumable and not result.has_goals


class WorkspaceSummary:
    def __init__(self) -> None:
        self.rows: dict[int, _Row] = {}
        self.runs: dict[str, int] = {}  # the number of each
        self.team: Began | None = None
        self.team_files: dict[str, str] = {}
        self.options = Options()
        self._teams: list[Began] = []  # one of each edition
        self._resumable: dict[tuple[str, int], int] = {}  # problems, by run and index
        self._latest_run: tuple[str, int] = "", 0  # and how many problems it means to submit

    def fold(self, record: Record) -> None:
        match record:
            case Run():
                self._latest_run = record.id, len(record.problems)
            case Submitted():
                self.runs.setdefault(record.run, len(self.runs) + 1)
                self.options = record.spec.options
            case Began():
                self.team = record

    def add(self, log: ProblemLog, open: bool = False) -> None:
        """A problem takes the place of itself as it last stood, and of the one that it resumes."""
        result, submitted = log.result, log.result.submitted
        place = submitted.run, submitted.spec.index
        self.rows.pop(self._resumable.pop(place, 0), None)
        if replaced_on_resume(result):
            self._resumable[place] = submitted.problem
        self.team_files = result.team_files
        outcomes = (record for record in log.goal_records if isinstance(record, Outcome))
        self.rows[submitted.problem] = _Row(
            submitted,
            self._known(result.team) if result.team else None,
            self._cells(result),
            limits.main_finding(result) if open and result.ending.design else "",
            result.unfinished,
            open,
            result.calls,
            result.seconds,
            result.usage,
            result.ending.faults,
            Counter((one.goal, one.agent, not one.error) for one in outcomes),
        )

    def opening(self, wanted: Selection) -> int | None:
        """The latest problem with the id that is wanted, or else the first of the latest run."""
        found = [row.submitted for row in self.rows.values() if row.submitted in wanted]
        order = -1 if wanted.problem is None else 1
        best = max(found, key=lambda it: (self.runs[it.run], order * it.problem), default=None)
        return best.problem if best else None

    def contents(self, learning: Learning, running: bool = False) -> dict[str, object]:
        """If `running`, work goes on with the problems that the log has no ending for."""
        goals = bool(self.team and self.team.team_spec.goals)
        rows = [row for _, row in sorted(self.rows.items())]
        editions = list(_editions(rows))
        edited = max(editions, default=0) > 1
        cells = [
            row.cells
            | {_EDITION: str(edition)}
            | ({_STATUS: "running", _REMARK: row.finding} if running and row.open else {})
            for row, edition in zip(rows, editions, strict=True)
        ]
        hidden = [_RUN] * (len(self.runs) < 2) + [_EDITION] * (not edited)
        seen = dict.fromkeys(column for row in cells for column, text in row.items() if text)
        columns = sorted((c for c in seen if c not in hidden), key=lambda column: column.group)
        usage: dict[str, Usage] = {}
        faults: dict[str, Fault] = {}
        tries: Counter[tuple[str, str, bool]] = Counter()
        for row in rows:
            add_usage(usage, row.usage)
            add_faults(faults, row.faults)
            tries.update(row.tries)
        run, planned = self._latest_run
        return {
            "name": self.team.team_spec.name if self.team else None,
            "facts": _facts(rows, Counter(row[_STATUS] for row in cells), goals, running),
            "columns": [(c.title, c.unit, c.group.name.lower()) for c in columns],
            "rows": [
                (
                    row.submitted.problem,
                    self.runs[row.submitted.run],
                    row.failures if goals else row.calls,
                    row.open,
                    [own.get(column, "") for column in columns],
                )
                for row, own in zip(rows, cells, strict=True)
            ],
            "progress": (sum(r.submitted.run == run and not r.open for r in rows), planned),
            "goals": goals,
            "runs": len(self.runs),
            "edited": edited,
            "agents": agents_table(self.team, usage, faults) if self.team else None,
            "team": list(team_blocks(self.team, tries)) if self.team else [],
            "learned": [*([] if goals else role_blocks(learning)), *self._policies(learning)],
            "failures": list(explanation.failures(faults, self.team_files, goals))
            or ["Nothing failed."],
        }

    def _known(self, team: Began) -> int:
        for n in reversed(range(len(self._teams))):
            if self._teams[n].same_team(team):
                return n
        self._teams.append(team)
        return len(self._teams) - 1

    def _cells(self, result: Result) -> dict[Column, str]:
        team, submitted, units = result.team, result.submitted, units_of(result.team)
        row = {_ID: result.id, _STATUS: result.status, _RUN: str(self.runs[submitted.run])}
        if team and result.objective is not None and result.solved:
            name = objective(team.team_spec)
            column = Column(Group.OBJECTIVE, name, units.get(name, ""))
            row[column] = in_objective(team.team_spec, result.objective)
        if result.has_goals:
            row[Column(Group.OBJECTIVE, "cost")] = amount(result.cost) if result.cost else ""
            row |= {
                Column(Group.CHOSEN, name): json_value(it) for name, it in result.outputs.items()
            }
        for group, values in ((Group.REQUIRED, result.requirements), (Group.CHOSEN, result.design)):
            row |= {Column(group, n, units.get(n, "")): _cell(v) for n, v in values.items()}
        row[_ASSIGNMENTS if result.has_goals else _CALLS] = f"{result.calls:,}"
        row[_FAILED] = f"{result.failures:,}" if result.failures else ""
        row[_REMARK] = limits.remark(result)
        return {column: str(text) for column, text in row.items()}  # they open with the problem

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
        yield POLICIES
        yield Table(("policy", "source"), rows) if rows else "None are written or learned."


def _editions(rows: list[_Row]) -> Iterator[int]:
    """They count the edits between problems."""
    edition, last = 0, None
    for row in rows:
        if row.team not in (last, None):
            edition, last = edition + 1, row.team
        yield edition or 1


def _facts(
    rows: list[_Row], statuses: Counter[str], goals: bool, running: bool
) -> list[tuple[str, str]]:
    unfinished = sum(row.unfinished and not (running and row.open) for row in rows)
    counts = [
        (len(rows), "problem" if len(rows) == 1 else "problems"),
        *((count, status) for status, count in statuses.most_common()),
        *[(unfinished, "unfinished")] * bool(unfinished),
        (sum(row.calls for row in rows), "assignments" if goals else "model calls"),
        (sum(row.failures for row in rows), "of them failed"),
    ]
    mean = sum(row.seconds for row in rows) / (len(rows) or 1)
    timed = f"{mean:,.2f} s", "a problem, on average"
    return [*((f"{count:,}", label) for count, label in counts), timed]


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return folded([NO_ROW if one is None else one for _, one in flatten("", value)])  # type: ignore[misc]
    return number(NO_ROW if value is None else value)

"""Showing results as they come: JSON lines or tables, and the file of --out."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from lteam.agents.models.worker.call_folders import kept_in
from lteam.deploy.api.results import Result
from lteam.deploy.cli.solve.progress_bar import Progress
from lteam.deploy.reports.result import explanation, limits
from lteam.deploy.reports.result.call_times import expense_hint
from lteam.deploy.reports.result.design_table import left_out
from lteam.deploy.reports.table_files import DesignTable
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.protocol.problem.problems import Fault, Status, add_faults
from lteam.protocol.workspace import Workspace

_WIDEST_ID = 24  # a longer one shifts only its own line


class Printer:
    """One problem is shown in full, and several by a line each unless they have shortlists."""

    def __init__(
        self,
        as_json: bool,
        ids: Sequence[str],
        out: Path | None = None,
        team: str | None = None,
        workspace: Workspace | None = None,
    ):
        self.as_json, self.total, self.out, self.team = as_json, len(ids), out, team
        self.workspace = workspace
        self.progress = Progress(ids)
        self.outage = False  # whether a fault cut some search short
        self.statuses: Counter[Status] = Counter()
        self._id_width = min(max(map(len, ids), default=0), _WIDEST_ID)
        self._score_width = 0
        self._unfinished = 0
        self._faults: dict[str, Fault] = {}
        self._team_files: dict[str, str] = {}
        self._has_goals = False
        self._open = ExitStack()
        self._table: DesignTable | None = None
        self._unwritten: list[Result] = []
        self._hint = ""
        self._left_out: dict[str, None] = {}  # why, for each row in which a model read a gap
        self._last: Result | None = None  # of those that no summary has shown

    @property
    def all_solved(self) -> bool:
        return self.statuses.keys() <= {"solved"}

    def add(self, result: Result) -> None:
        self._write(result)
        self.statuses[result.status] += 1
        self.progress.finish(result)
        self._unfinished += result.unfinished
        self.outage |= result.stopped == "outage"
        self._hint = expense_hint(result) or self._hint
        in_full = self.total == 1 or result.options.shortlists
        if self.as_json or not in_full:  # else the summary says it
            self._left_out |= dict.fromkeys(result.ending.left_out)
            self._last = result
        self._has_goals |= result.has_goals
        self._team_files = result.team_files
        add_faults(self._faults, result.ending.faults)
        self.progress.erase()
        if self.as_json:
            print(*(json.dumps(one.to_dict()) for one in result.lines), sep="\n", flush=True)
        elif in_full:
            print_blocks(explanation.summary(result))
        else:
            print_blocks([self._line(result)])

    def close(self) -> None:
        self.progress.erase()
        with self._open:
            self._write(None)
        if self.statuses.total() > 1 and not self.as_json:
            hint = "" if self.all_solved else " `lteam explain` says why."
            calls = self.progress.calls
            tally = explanation.tally(self.statuses, self._unfinished, calls, self._has_goals)
            print_blocks([tally + hint, *filter(None, [self._hint])])
        if last := self._last:
            ending = structs.replace(last.ending, left_out=tuple(self._left_out))
            print_blocks(left_out(replace(last, ending=ending)), sys.stderr)
        if self._faults:
            files = dict.fromkeys(self._faults, self.team) if self.team else self._team_files
            told = explanation.failures(self._faults, files, self._has_goals)
            print_blocks([*told, *self._kept_folders()], sys.stderr)

    def _kept_folders(self) -> list[str]:
        workspace = self.workspace
        kept = {a: kept_in(str(workspace.output_of(a))) for a in self._faults} if workspace else {}
        return [
            f"The folders of the latest failed calls of {agent} are in {folder}"
            for agent, folder in kept.items()
            if Path(folder).is_dir()
        ]

    def _line(self, result: Result) -> str:
        score = f"{result.failures:,} failed" if result.has_goals else explanation.score(result)
        # The lines come one by one, so the columns can only grow.
        self._id_width = min(max(self._id_width, len(result.id)), _WIDEST_ID)
        self._score_width = max(self._score_width, len(score), 0 if result.has_goals else 14)
        cells = (
            result.id.replace("\n", " ").ljust(self._id_width),
            result.status.ljust(len("not_found")),
            score.ljust(self._score_width),
            explanation.effort(result.calls, result.has_goals).rjust(12),
            limits.remark(result),
        )
        return "  ".join(cells).rstrip()

    def _write(self, result: Result | None) -> None:
        """Only a design shows all the columns, so rows wait for the first one, or for the end."""
        self._unwritten += [result] if result and self.out else []
        ready = self._table or result is None or result.ending.design or result.has_goals
        if self.out and self._unwritten and ready:
            rows = [row for one in self._unwritten for row in one.records()]
            columns = max(reversed(rows), key=len)
            self._table = self._table or self._open.enter_context(DesignTable(self.out, [*columns]))
            self._unwritten = []
            for row in rows:
                self._table.write(row)

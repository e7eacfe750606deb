"""Showing results as they come: a progress bar, JSON lines or tables, and the file of --out."""

import json
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from lteam.deploy.files.out import DesignTable
from lteam.deploy.reports.repeat import repeat_command
from lteam.deploy.reports.text import plain
from lteam.deploy.results import Result
from lteam.protocol.messages import Overview
from lteam.protocol.problems import Fault

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class Printer:
    """One problem is shown in full, and several by a line each."""

    def __init__(self, as_json: bool, total: int, out: Path | None = None, team: str | None = None):
        self.as_json, self.total, self.out, self.team = as_json, total, out, team
        self.statuses: Counter[str] = Counter()
        self._calls = 0
        self._faults: dict[str, Fault] = {}
        self._has_goals = False
        self._open = ExitStack()
        self._table: DesignTable | None = None
        self._unwritten: list[Result] = []
        self._bar: tuple[Progress, TaskID] | None = None

    @property
    def all_solved(self) -> bool:
        return self.statuses.keys() <= {"solved"}

    def add(self, result: Result) -> None:
        self._write(result)
        self.statuses[result.status] += 1
        self._calls += result.calls
        self._has_goals |= result.has_goals
        for agent, fault in result.ending.faults.items():
            before = self._faults[agent].count if agent in self._faults else 0
            self._faults[agent] = Fault(before + fault.count, fault.error, fault.inputs)
        self._hide_bar()
        if self.as_json:
            print(json.dumps(result.to_dict()), flush=True)
        else:
            from lteam.deploy.reports import terminal

            (terminal.show if self.total == 1 else terminal.show_line)(result)

    def progress(self, overview: Overview) -> None:
        if not sys.stderr.isatty():
            return
        endings = [one.ending for one in overview.problems if one.ending]
        said = f"{self._calls + sum(ending.calls for ending in endings):,} calls"
        if endings and endings[0].status == "solved" and endings[0].design:
            said += f", best cost {endings[0].design.cost:,.6g}"
        bar, task = self._bar or self._show_bar()
        bar.update(task, completed=self.statuses.total(), description=said, refresh=True)

    def close(self) -> None:
        self._hide_bar()
        with self._open:
            self._write(None)
        if self.statuses.total() > 1 and not self.as_json:
            counts = ", ".join(f"{count} {status}" for status, count in self.statuses.items())
            print(f"{counts}, in {self._calls:,} calls.")
        for agent, fault in self._faults.items():
            lines = [f"{agent}: {fault.count:,} failed calls. The last: {fault.error}"]
            if not self._has_goals:
                repeat = repeat_command(self.team or "TEAM", agent, fault.inputs)
                lines.append(f"  Repeat it: {repeat}")
            print(plain("\n".join(lines)), file=sys.stderr)

    def _write(self, result: Result | None) -> None:
        """The columns come from the team, so a problem that never began waits for one that did."""
        self._unwritten += [result] if result and self.out else []
        if self.out and self._unwritten and (self._table or result is None or result.team):
            rows = [one.record() for one in self._unwritten]
            self._table = self._table or self._open.enter_context(
                DesignTable(self.out, [*rows[-1]])
            )
            self._unwritten = []
            for row in rows:
                self._table.write(row)

    def _show_bar(self) -> "tuple[Progress, TaskID]":
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(),
            *([progress.MofNCompleteColumn()] if self.total > 1 else []),
            progress.TextColumn("{task.description}"),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        )
        self._bar = bar, bar.add_task("", total=self.total if self.total > 1 else None)
        bar.start()
        return self._bar

    def _hide_bar(self) -> None:
        if self._bar:
            self._bar[0].stop()
            self._bar = None

"""Naming problems in a workspace. Two runs may use one id, so runs are numbered from 1."""

from collections.abc import Iterable
from functools import cached_property

from lteam.protocol.errors import LteamError
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Entry, Level, Submitted
from lteam.protocol.workspace import Workspace


class Selection:
    """The problems that `--run` and `--problem` name. What is left out matches all."""

    def __init__(
        self, workspace: Workspace, run: int | None, problem: str | None, until: int | None = None
    ) -> None:
        self.run, self.problem = run, problem
        self._entries: Iterable[Entry] = Reader(workspace.log, level=Level.RESULTS, until=until)
        if run and run > len(self.runs):
            raise LteamError(f"The log has no run {run}. It has {len(self.runs)}.")

    @cached_property
    def runs(self) -> dict[str, int]:
        """The number of each, by its id in the log."""
        records = (entry.record for entry in self._entries)
        ids = dict.fromkeys(record.run for record in records if isinstance(record, Submitted))
        return {run: number for number, run in enumerate(ids, 1)}

    def __contains__(self, submitted: Submitted) -> bool:
        in_run = self.run is None or self.run == self.runs.get(submitted.run)
        return in_run and self.problem in (None, submitted.spec.id)

    def missing(self, what: str = "problem") -> str:
        where = f"Run {self.run}" if self.run else "The log"
        named = "" if self.problem is None else f" with the id {self.problem!r}"
        return f"{where} has no {what}{named}."

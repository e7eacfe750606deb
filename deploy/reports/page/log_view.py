"""A workspace's log as the page needs it. Each entry is read once, however often it is asked."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lteam.blackboard.state import BoardState
from lteam.deploy.reports.page.work_in_flight import board_blocks
from lteam.deploy.reports.page.workspace_data import WorkspaceSummary, replaced_on_resume
from lteam.deploy.reports.story.problem_log import UNFINISHED, ProblemLog, ProblemLogs
from lteam.deploy.reports.text.blocks import Block
from lteam.orgmanager import snapshots
from lteam.protocol.goals.assignments import Assigned
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Entry, Finished, Level, Started, Submitted
from lteam.protocol.workspace import Workspace


class Unfinished(NamedTuple):
    log: ProblemLog
    board: list[Block]


class _Start(NamedTuple):
    seq: int  # the entry that first submitted a problem
    launch: str


class LogView:
    def __init__(self, workspace: Workspace) -> None:
        self.summary = WorkspaceSummary()
        self.learning = snapshots.load(workspace.require())
        self.learning.advises = False
        self._logs = ProblemLogs()
        self._story = Reader(workspace.log, level=Level.STORY)
        # Calls are most of a log, and are decoded only for the problems that are unfinished.
        self._work: Reader | None = None
        self._board = BoardState()
        self._starts: dict[tuple[str, int], _Start] = {}  # by run and index, until it is done
        self._launch = ""
        self._assigned: dict[int, dict[int, float]] = {}  # when, by problem and job

    @property
    def seq(self) -> int:
        return self._story.seq

    def finished(self) -> Iterator[ProblemLog]:
        """Read on, and give the problems that have ended since."""
        for entry in self._story:
            self._note(entry)
            if log := self._logs.fold(entry):
                self.summary.add(log)
                if not replaced_on_resume(log.result):
                    submitted = log.result.submitted
                    self._starts.pop((submitted.run, submitted.spec.index), None)
                yield log
        self.learning.learn_finished()

    def unfinished(self, running: bool = False) -> dict[int, Unfinished]:
        """The problems that have begun and not ended, as the board has them."""
        found = {}
        for number in self._logs.collector.teams:
            state = self._caught_up()
            slot = state.slots[number]
            assert slot.problem is not None
            ending = replace(slot.problem.ending(UNFINISHED), seconds=state.time - slot.clock)
            if ending.status == "failed":  # it has not failed yet
                ending = replace(ending, status="not_found", reason=UNFINISHED)
            elif running and ending.design and ending.design.acceptable:  # even if unconfirmed
                ending = replace(ending, status="solved")
            log = self._logs.standing(number, ending)
            self.summary.add(log, open=True)
            board = board_blocks(log, slot.problem, self._assigned.get(number, {}))
            found[number] = Unfinished(log, board)
        return found

    def _note(self, entry: Entry) -> None:
        record = entry.record
        self.summary.fold(record)
        if entry.seq > self.learning.state.seq:
            self.learning.fold(entry)
        if isinstance(record, Started):
            self._launch = record.launch
        elif isinstance(record, Submitted):
            start = _Start(entry.seq, self._launch)
            self._starts.setdefault((record.run, record.spec.index), start)
        elif isinstance(record, Assigned):
            self._assigned.setdefault(record.problem, {})[record.job] = entry.time
        elif isinstance(record, Finished):
            self._assigned.pop(record.problem, None)

    def _caught_up(self) -> BoardState:
        """The board's own fold, from the oldest unfinished problem up to where the story is."""
        if self._board.seq == self.seq:
            return self._board
        submitted = self._logs.collector.submitted.values()
        start = min(self._starts[one.run, one.spec.index] for one in submitted)
        if self._work is None or start.seq <= self._work.after:
            self._work = Reader(self._story.folder, after=start.seq - 1)
        if self._work.seq < start.seq:
            self._work.after, self._board = start.seq - 1, BoardState()
            self._board.launch = start.launch
        self._work.until = self.seq
        for entry in self._work:
            self._board.apply(entry)
        return self._board

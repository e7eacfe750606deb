"""All that the log tells of each problem, gathered one problem at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lteam.deploy.api.collector import Collector
from lteam.deploy.api.results import Result
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn
from lteam.protocol.log.notes import Best, Note, Opaque
from lteam.protocol.log.records import Began, Entry, Noted, Restarted, Submitted
from lteam.protocol.problem.problems import Ending, Status

GoalRecord = Assigned | Outcome | Withdrawn | Abandoned

UNFINISHED = "the log goes no further"


@dataclass(frozen=True)
class ProblemLog:
    result: Result
    notes: list[Note]  # of a design team's search
    goal_records: list[GoalRecord]  # of a goal team

    @property
    def bests(self) -> list[Best]:
        return [note for note in self.notes if isinstance(note, Best)]


class ProblemLogs:
    """A fold over the log, which keeps only the problems that are unfinished."""

    def __init__(self) -> None:
        self.collector = Collector()
        self._stories: dict[int, list[list[Note]]] = {}  # one for each time that the search began
        self._goal_records: dict[int, list[GoalRecord]] = {}
        self._cancelled: dict[tuple[str, int], list[list[Note]]] = {}  # by run and index

    def fold(self, entry: Entry) -> ProblemLog | None:
        """The log of the problem that this entry ends, if it ends one."""
        record, stories, goal_records = entry.record, self._stories, self._goal_records
        if result := self.collector.fold(entry):
            submitted = result.submitted
            told = stories.pop(submitted.problem, [])
            if result.cancelled:
                self._cancelled[submitted.run, submitted.spec.index] = told
            return ProblemLog(
                result, _story(told, result.ending), goal_records.pop(submitted.problem, [])
            )
        if isinstance(record, Submitted):
            stories[record.problem] = self._cancelled.pop((record.run, record.spec.index), [])
        elif isinstance(record, Began | Restarted) and record.problem in stories:
            stories[record.problem].append([])
            if isinstance(record, Began) and record.team_spec.goals:
                goal_records[record.problem] = []
        elif isinstance(record, Noted) and record.problem in stories:
            facts = (note for note in record.notes if not isinstance(note, Opaque))
            stories[record.problem][-1] += facts
        elif isinstance(record, GoalRecord) and record.problem in goal_records:
            goal_records[record.problem].append(record)
        return None

    def standing(self, problem: int, ending: Ending | None = None) -> ProblemLog:
        """Of a problem that has begun, were it to end like this, or as its story stands."""
        stories, goal_records = self._stories[problem], self._goal_records.get(problem, [])
        ending = ending or _so_far(stories[-1], goal_records)
        return ProblemLog(
            self.collector.standing(problem, ending), _story(stories, ending), goal_records
        )


def problem_logs(entries: Iterable[Entry]) -> Iterator[ProblemLog]:
    """Problems in the order that they finished, and then the unfinished ones as they stand."""
    told = ProblemLogs()
    yield from filter(None, map(told.fold, entries))
    yield from map(told.standing, told.collector.teams)


def _story(stories: list[list[Note]], ending: Ending) -> list[Note]:
    """The last search's, unless the result is a design that was kept from an earlier one."""
    for notes in reversed(stories):
        if any(isinstance(note, Best) and note.design == ending.design for note in notes):
            return notes
    return stories[-1] if stories else []


def _so_far(notes: list[Note], goal_records: list[GoalRecord]) -> Ending:
    best = next((note for note in reversed(notes) if isinstance(note, Best)), None)
    if best is None:
        calls = sum(isinstance(record, Outcome) for record in goal_records)
        return Ending("not_found", UNFINISHED, calls=calls)
    status: Status = "solved" if best.design.acceptable else "not_found"
    return Ending(status, UNFINISHED, best.design, calls=best.calls)

"""All that the log tells of each problem, gathered one problem at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lteam.deploy.api.results import Collector, Result
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn
from lteam.protocol.log.notes import Best, Note
from lteam.protocol.log.records import Began, Entry, Noted
from lteam.protocol.problem.problems import Ending, Status

Deed = Assigned | Outcome | Withdrawn | Abandoned


@dataclass(frozen=True)
class Account:
    result: Result
    notes: list[Note]  # of a design team's search
    deeds: list[Deed]  # of a goal team

    @property
    def bests(self) -> list[Best]:
        return [note for note in self.notes if isinstance(note, Best)]


def accounts(entries: Iterable[Entry]) -> Iterator[Account]:
    """Problems in the order that they finished, and then the unfinished ones as they stand."""
    collector = Collector()
    notes: dict[int, list[Note]] = {}
    deeds: dict[int, list[Deed]] = {}
    for entry in entries:
        record = entry.record
        if result := collector.fold(entry):
            problem = result.submitted.problem
            yield Account(result, notes.pop(problem, []), deeds.pop(problem, []))
        elif isinstance(record, Began) and record.problem in collector.submitted:
            if record.team_spec.goals:
                deeds[record.problem] = []
            else:
                notes[record.problem] = []
        elif isinstance(record, Noted) and record.problem in notes:
            notes[record.problem] += record.notes
        elif isinstance(record, Deed) and record.problem in deeds:
            deeds[record.problem].append(record)
    for problem in collector.teams:
        told, done = notes.get(problem, []), deeds.get(problem, [])
        yield Account(collector.standing(problem, _so_far(told, done)), told, done)


def _so_far(notes: list[Note], deeds: list[Deed]) -> Ending:
    reason = "the log goes no further"
    best = next((note for note in reversed(notes) if isinstance(note, Best)), None)
    if best is None:
        return Ending("not_found", reason, calls=sum(isinstance(deed, Outcome) for deed in deeds))
    status: Status = "solved" if best.design.acceptable else "not_found"
    return Ending(status, reason, best.design, calls=best.calls)

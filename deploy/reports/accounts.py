"""All that the log tells of each problem, gathered one problem at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lteam.deploy.api.results import Collector, Result
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn
from lteam.protocol.log.notes import Best, Note, Opaque
from lteam.protocol.log.records import Began, Entry, Noted, Restarted, Submitted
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
    stories: dict[int, list[list[Note]]] = {}  # one for each time that the search began
    deeds: dict[int, list[Deed]] = {}
    cancelled: dict[tuple[str, int], list[list[Note]]] = {}  # by run and index
    for entry in entries:
        record = entry.record
        if result := collector.fold(entry):
            submitted = result.submitted
            told = stories.pop(submitted.problem, [])
            if result.cancelled:
                cancelled[submitted.run, submitted.spec.index] = told
            yield Account(result, _story(told, result.ending), deeds.pop(submitted.problem, []))
        elif isinstance(record, Submitted):
            stories[record.problem] = cancelled.pop((record.run, record.spec.index), [])
        elif isinstance(record, Began | Restarted) and record.problem in stories:
            stories[record.problem].append([])
            if isinstance(record, Began) and record.team_spec.goals:
                deeds[record.problem] = []
        elif isinstance(record, Noted) and record.problem in stories:
            facts = (note for note in record.notes if not isinstance(note, Opaque))
            stories[record.problem][-1] += facts
        elif isinstance(record, Deed) and record.problem in deeds:
            deeds[record.problem].append(record)
    for problem in collector.teams:
        notes, done = stories[problem][-1], deeds.get(problem, [])
        yield Account(collector.standing(problem, _so_far(notes, done)), notes, done)


def _story(stories: list[list[Note]], ending: Ending) -> list[Note]:
    """The last search's, unless the result is a design that was kept from an earlier one."""
    for notes in reversed(stories):
        if any(isinstance(note, Best) and note.design == ending.design for note in notes):
            return notes
    return stories[-1] if stories else []


def _so_far(notes: list[Note], deeds: list[Deed]) -> Ending:
    reason = "the log goes no further"
    best = next((note for note in reversed(notes) if isinstance(note, Best)), None)
    if best is None:
        return Ending("not_found", reason, calls=sum(isinstance(deed, Outcome) for deed in deeds))
    status: Status = "solved" if best.design.acceptable else "not_found"
    return Ending(status, reason, best.design, calls=best.calls)

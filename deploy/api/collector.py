"""Results from the log's entries. A live run and a replay use the same fold."""

import os
from collections.abc import Iterable, Iterator

from lteam.deploy.api.results import Result, Results
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Began, Entry, Finished, Joined, Level, Submitted
from lteam.protocol.problem.problems import Ending
from lteam.protocol.workspace import Workspace


class Collector:
    def __init__(self) -> None:
        self.submitted: dict[int, Submitted] = {}  # the unfinished problems, oldest first
        self.teams: dict[int, Began] = {}
        self.team_files: dict[str, str] = {}

    def fold(self, entry: Entry) -> Result | None:
        match record := entry.record:
            case Joined():
                self.team_files = self.team_files | {record.declaration.name: record.team_file}
            case Submitted():
                self.submitted[record.problem] = record
            case Began() if record.problem in self.submitted:
                self.teams[record.problem] = record
            case Finished() if record.problem in self.submitted:
                submitted = self.submitted.pop(record.problem)
                team = self.teams.pop(record.problem, None)
                return Result(submitted, team, record.ending, record.cancelled, self.team_files)
        return None

    def standing(self, problem: int, ending: Ending) -> Result:
        """The result of an unfinished problem, were it to end like this."""
        team = self.teams.get(problem)
        return Result(self.submitted[problem], team, ending, True, self.team_files)


def in_order(entries: Iterable[Entry]) -> Iterator[Result]:
    """The results in these entries, in the order that their problems were submitted."""
    collector = Collector()
    early: dict[int, Result] = {}
    for entry in entries:
        if result := collector.fold(entry):
            early[result.submitted.problem] = result
            oldest = next(iter(collector.submitted), float("inf"))
            yield from map(early.pop, sorted(number for number in early if number < oldest))
    yield from map(early.pop, sorted(early))


def read_results(dir: str | os.PathLike[str]) -> Results:
    """Every result in a workspace, from its log alone."""
    return Results(in_order(Reader(Workspace(dir).require().log, level=Level.RESULTS)))

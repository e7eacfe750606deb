"""One run's problems on their way through the board. It does no I/O."""

from collections.abc import Iterator

from lteam.deploy.api.collector import Collector
from lteam.deploy.api.results import Result
from lteam.protocol.log.records import Entry, Run, Submitted
from lteam.protocol.wire.messages import (
    Overview,
    Submit,
)


class Batch:
    """Keeps just enough of a run's problems on the board, and gives their results in order."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.collector = Collector()
        self.posted: set[int] = set()  # indexes that are on the board, or on their way
        self.results: dict[int, Result] = {}  # not yet given out
        self.given = 0
        self._next = 0

    @property
    def done(self) -> bool:
        return self.given == len(self.run.problems)

    def fold(self, entry: Entry) -> None:
        record = entry.record
        if isinstance(record, Submitted):
            if record.run != self.run.id:
                return
            self.posted.add(record.spec.index)
            self.results.pop(record.spec.index, None)
        if result := self.collector.fold(entry):
            self.posted.discard(result.submitted.spec.index)
            self.results[result.submitted.spec.index] = result

    def submissions(self) -> Iterator[Submit]:
        problems = self.run.problems
        # One more than may be in flight, so that the board never waits for the client.
        while self._next < len(problems) and len(self.posted) <= problems[0].options.concurrency:
            problem, self._next = problems[self._next], self._next + 1
            known = problem.index in self.posted or problem.index in self.results
            if self._next > self.given and not known:
                self.posted.add(problem.index)
                yield Submit(self.run.id, problem)

    def ready(self) -> Iterator[Result]:
        while not self.done and (index := self.run.problems[self.given].index) in self.results:
            self.given += 1
            yield self.results.pop(index)

    def so_far(self, overview: Overview) -> list[Result]:
        """All that has not been given out, with the best design yet of each unfinished problem."""
        standings = [
            self.collector.standing(one.problem, one.ending)
            for one in overview.problems
            if one.ending and one.problem in self.collector.teams
        ]
        return sorted([*self.results.values(), *standings], key=lambda r: r.submitted.spec.index)

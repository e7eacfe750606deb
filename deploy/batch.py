"""A client's side of the protocol, and one run's problems on their way through it. No I/O."""

from collections import deque
from collections.abc import Iterator

from lteam.deploy.results import Collector, Result
from lteam.protocol.errors import LteamError
from lteam.protocol.member import Follower, Peer
from lteam.protocol.messages import (
    Ack,
    Change,
    Entries,
    FromBoard,
    Goodbye,
    Inquire,
    Overview,
    Refused,
    Submit,
    Write,
)
from lteam.protocol.records import Entry, Level, Run, Submitted

_RETRY = 0.25  # seconds


class Courier(Peer):
    """Gets writes through in order, follows the results, and asks how things stand."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.writes: deque[Write] = deque()  # not yet acknowledged; only the first is sent
        self.written = 0
        self.follower: Follower | None = None
        self.entries: deque[Entry] = deque()
        self.overview: Overview | None = None
        self.inquiries = 0
        self.dismissed = False

    def write(self, change: Change) -> None:
        self.written += 1
        self.writes.append(Write(self.name, self.written, change))
        if len(self.writes) == 1:
            self.outbox.append(self.writes[0])

    def follow(self, after: int | None) -> None:
        self.entries.clear()
        self.follower = None if after is None else Follower(after, Level.RESULTS)
        self.outbox += [self.follower.request()] if self.follower else []

    def inquire(self) -> None:
        self.inquiries += 1
        self.outbox.append(Inquire(self.inquiries))

    @property
    def informed(self) -> bool:
        """Whether `overview` answers the latest inquiry."""
        return self.overview is not None and self.overview.number == self.inquiries

    def receive(self, message: FromBoard) -> None:
        match message:
            case Ack(number, _, refusal) if self.writes and self.writes[0].number == number:
                self.writes.popleft()
                if refusal:
                    self.writes.clear()
                    raise LteamError(refusal)
                self.outbox += [self.writes[0]] if self.writes else []
            case Entries() if self.follower and (new := self.follower.take(message)) is not None:
                self.entries += new
                self.outbox.append(self.follower.request())
            case Overview() if message.number == self.inquiries:
                self.overview = message
            case Refused(reason):
                raise LteamError(reason)
            case Goodbye():
                self.dismissed = True

    def tick(self, now: float) -> None:
        if now >= self.due:
            self.due = now + _RETRY
            self.outbox += [self.writes[0]] if self.writes else []
            self.outbox += [self.follower.request()] if self.follower else []
            self.outbox += [Inquire(self.inquiries)] if self.inquiries and not self.informed else []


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

"""The cycles of one search, from which a restarted mediator or agent retraces its steps.

Tasks and findings pass through as bytes. They only spare a restarted search some arithmetic,
since it can always begin again from the logged calls. So tasks are never logged, and findings
only while they are small beside the time that the models have taken.
"""

import math

from lteam.protocol.log.records import Answered, Planned
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.wire.messages import Cycle, Done

FINDINGS_BYTES = 2**16  # of one problem that are logged
_FINDINGS_BYTES_PER_SECOND = 2**12  # more, for each second that its models have taken
CATCH_UP_CALLS = 10_000  # in one message, to a receiver that has restarted


class Cycles:
    """Its length is the number of finished cycles, and so the number of the one in hand."""

    def __init__(self, free: dict[str, list[Call]]) -> None:
        """`free` holds each part's calls from before this search began."""
        self.finished: list[Cycle] = []
        self.noted = -1  # the last cycle whose notes are logged
        # What each part's agent is told: first the calls that are free, and then its history.
        self.calls = free
        self.free = {part: len(calls) for part, calls in free.items()}
        self._logged_bytes = 0.0
        # The cycle in hand:
        self.planned: Planned | None = None
        self.answers: dict[str, Done] = {}
        self.paid: dict[str, dict[Point, Call]] = {}  # logged ahead of their answers
        # Not in the log. After a restart the mediator gives the tasks again.
        self.tasks: dict[str, bytes] = {}
        self.latest_findings: dict[str, bytes] = {}

    def __len__(self) -> int:
        return len(self.finished)

    def answer(self, record: Answered) -> bool:
        """Take in one part's answer, and say whether it finishes the cycle."""
        assert self.planned is not None
        self.calls[record.part] += record.calls
        self.answers[record.part] = Done(record.calls, record.finding)
        self._logged_bytes += len(record.finding) or math.inf  # after a gap, none is of use
        if complete := len(self.answers) == len(self.planned.budgets):
            answers = {part: self.answers[part] for part in self.planned.budgets}
            self.finished.append(Cycle(self.planned.digest, answers))
        return complete

    def drop_plan(self) -> None:
        self.planned, self.answers, self.paid = None, {}, {}

    def to_log(self, finding: bytes, model_seconds: float) -> bytes:
        """The finding, or nothing if there is no room for it."""
        room = FINDINGS_BYTES + _FINDINGS_BYTES_PER_SECOND * model_seconds
        return finding if self._logged_bytes + len(finding) <= room else b""

    def since(self, start: int) -> list[Cycle]:
        """As many as suit one message. The last has its unlogged findings until another begins."""
        cycles, size = [], 0
        for cycle in self.finished[start:]:
            if cycle is self.finished[-1] and not self.planned:
                answers = {
                    part: Done(done.calls, done.finding or self.latest_findings.get(part, b""))
                    for part, done in cycle.answers.items()
                }
                cycle = Cycle(cycle.digest, answers)
            cycles.append(cycle)
            size += sum(1 + len(done.calls) for done in cycle.answers.values())
            if size > CATCH_UP_CALLS:
                break
        return cycles

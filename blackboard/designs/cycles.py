"""The finished cycles of one search, from which a restarted mediator retraces its plans.

Tasks and findings pass through as bytes. They only spare a restarted search some arithmetic,
since it can always begin again from the logged calls. So tasks are never logged, and findings
only while they are small beside the time that the models have taken.
"""

import math

from lteam.protocol.wire.messages import Cycle, Done

FINDINGS_BYTES = 2**16  # of one problem that are logged
_FINDINGS_BYTES_PER_SECOND = 2**12  # more, for each second that its models have taken
CATCH_UP_CALLS = 10_000  # in one message, to a receiver that has restarted


class Cycles:
    def __init__(self) -> None:
        self.finished: list[Cycle] = []
        self.latest_findings: dict[str, bytes] = {}  # by part, logged or not
        self._logged_bytes = 0.0

    def __len__(self) -> int:
        return len(self.finished)

    def to_log(self, finding: bytes, model_seconds: float) -> bytes:
        """The finding, or nothing if there is no room for it."""
        room = FINDINGS_BYTES + _FINDINGS_BYTES_PER_SECOND * model_seconds
        return finding if self._logged_bytes + len(finding) <= room else b""

    def count_logged(self, finding: bytes) -> None:
        self._logged_bytes += len(finding) or math.inf  # after a gap, none is of use

    def since(self, start: int, last_is_latest: bool) -> list[Cycle]:
        """As many as suit one message. The last has its unlogged findings until another begins."""
        cycles, size = [], 0
        for cycle in self.finished[start:]:
            if cycle is self.finished[-1] and last_is_latest:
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

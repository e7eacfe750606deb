"""Sharing an agent's model between problems, so that slow calls do not hold up quick ones.

Taking tasks in turn is not enough: a quick problem's next task arrives a moment after its last
reply, when the next slow call has already begun. So after a slow turn the agent waits that moment,
and serves the quicker problems for up to as long as the turn took. It does no I/O.
"""

from collections.abc import Collection
from typing import NamedTuple

SLOW = 0.1  # seconds for a call, below which a problem never gives way
QUICKER = 0.1  # it gives way to calls that take this share of its own, and idles as long for one


class Turn(NamedTuple):
    pace: float  # seconds for each call
    owed_until: float


class FairShare:
    def __init__(self, replicas: int) -> None:
        self._replicas = replicas
        self._turns: dict[int, Turn] = {}  # each problem's latest
        self._idle_since = 0.0

    def worked(self, problem: int, calls: int, start: float, end: float) -> None:
        pace = (end - start) * min(calls, self._replicas) / calls
        self._turns[problem] = Turn(pace, end + (end - start))
        self._idle_since = end

    def giving_way(self, problems: Collection[int], now: float) -> set[int]:
        """Which of the open problems must not have a turn just now."""
        self._turns = {number: turn for number, turn in self._turns.items() if number in problems}
        return {
            number
            for number, turn in self._turns.items()
            if now < min(turn.owed_until, self._idle_since + QUICKER * turn.pace)
            and self._holds_up(number, problems)
        }

    def calls_in_turn(self, problem: int, problems: Collection[int], wanted: int) -> int:
        """A short turn costs one worker nothing, but several would wait for the slowest."""
        turn = self._turns.get(problem)
        if self._replicas == 1 and (turn is None or turn.pace >= SLOW):
            return 1
        return self._replicas if turn and self._holds_up(problem, problems) else wanted

    def _holds_up(self, problem: int, problems: Collection[int]) -> bool:
        """One that has made no call yet counts as quick."""
        turns, pace = self._turns, self._turns[problem].pace
        return pace >= SLOW and any(
            other not in turns or turns[other].pace < QUICKER * pace for other in problems
        )

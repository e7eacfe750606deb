"""What one part knows of one problem, and its only way to call its model."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from lteam.protocol.problem.declarations import TIMED_OUT, TRIES, Call, Declaration, Point
from lteam.protocol.problem.parameters import Values

T = TypeVar("T")
# A role is a generator: it yields points, is sent a call for each, and returns what it found.
Work = Generator[list[Point], list[Call], T]


class CallHistory:
    """A role's findings may depend on the task, `calls` and `rng`, and on nothing else.

    The board hands `calls` back to an agent that restarts, so it then decides the same.
    """

    def __init__(
        self, declaration: Declaration, catalogs: Mapping[str, Mapping[str, Values]]
    ) -> None:
        self.declaration = declaration
        self.catalogs = catalogs  # the rows of each, by name
        self.calls: dict[Point, Call] = {}  # all of this problem's, oldest first
        self.fresh: list[Call] = []  # those of the task in hand
        self.rng = Random(0)
        self.budget: int | None = None

    def recall(self, calls: Iterable[Call]) -> None:
        self.calls.update((call.point, call) for call in calls)

    def begin(self, seed: str, budget: int | None) -> None:
        self.fresh = []
        self.rng = Random(seed)
        self.budget = budget

    def call(self, points: Sequence[Point]) -> Work[list[Call]]:
        """A call for each point, paying only for new ones. Replicas share a batch.

        A point that the budget does not reach comes back as failed.
        """
        wanted = [point for point in dict.fromkeys(points) if point not in self.calls]
        made: dict[Point, Call] = {}
        for failures in range(TRIES):
            wanted = wanted[: self.budget]
            if not wanted:
                break
            tried = yield wanted
            if self.budget is not None:
                self.budget = max(0, self.budget - sum(call.tries for call in tried))
            for point, call in zip(wanted, tried, strict=True):
                made[point] = after(made[point], call) if failures else call
            wanted = [point for point in wanted if _worth_retrying(made[point])]
        self.fresh += made.values()
        self.calls.update(made)
        return [self.calls.get(point) or Call(point) for point in points]


def _worth_retrying(call: Call) -> bool:
    return not call.ok and call.failures < TRIES and not call.error.startswith(TIMED_OUT)


def after(failed: Call, retry: Call) -> Call:
    """One call that stands for a point's failed tries and its next one."""
    failures, error = failed.failures + retry.failures, retry.error or failed.error
    return replace(retry, failures=failures, error=error, seconds=failed.seconds + retry.seconds)

"""What one part knows of one problem, and its only way to call its model."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from lteam.agents.earlier_calls import EarlierCalls
from lteam.agents.models.worker.rows import LEFT_OUT, leaving_out
from lteam.agents.rules.book import RuleBook
from lteam.agents.rules.restrictions import restricted
from lteam.agents.surrogates.hangs import PRESUMED, Hangs
from lteam.protocol.problem.declarations import TIMED_OUT, TRIES, Call, Declaration, Point
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.restrictions import Restriction

T = TypeVar("T")
# A role is a generator: it yields points, is sent a call for each, and returns what it found.
Work = Generator[list[Point], list[Call], T]


class CallHistory:
    """A role's findings may depend on the task, `calls`, `earlier` and `rng`, and on nothing else.

    The board hands `calls` back to an agent that restarts, so it then decides the same.
    """

    def __init__(
        self,
        declaration: Declaration,
        catalogs: Mapping[str, Mapping[str, Values]],
        earlier: EarlierCalls | None = None,
    ) -> None:
        self.declared = self.declaration = declaration  # the second loses what rules rule out
        self.view: CallHistory | None = None  # of the latest variant of the problem
        self.catalogs = catalogs  # the rows of each, by name
        self.earlier = earlier
        self.book: RuleBook | None = None  # the rules that its model must never see broken
        self.calls: dict[Point, Call] = {}  # all of this problem's, oldest first
        self._hangs = Hangs(declaration, catalogs, self.calls)
        self.fresh: list[Call] = []  # those of the task in hand
        self.rng = Random(0)
        self.budget: int | None = None
        self._gaps: dict[tuple[int, Value], str] = {}  # why a row is left out, by place and name

    def recall(self, calls: Iterable[Call]) -> None:
        for call in calls:
            self.calls[call.point] = call
            if call.error.startswith(LEFT_OUT):
                self._leave_out(call)

    def restrict(self, restriction: Restriction) -> None:
        """It is the same in every task of a problem."""
        if self.book is None:
            self.declaration, self.book = restricted(self.declaration, self.catalogs, restriction)

    def permits(self, point: Point) -> bool:
        inputs = self.declaration.inputs
        return not self.book or self.book.keeps(dict(zip(inputs, point, strict=True)))

    def begin(self, seed: str, budget: int | None) -> None:
        self.fresh = []
        self.rng = Random(seed)
        self.budget = budget

    def call(self, points: Sequence[Point]) -> Work[list[Call]]:
        """A call for each point, paying only for new ones. Replicas share a batch.

        A point that the budget does not reach, or that breaks a rule, comes back as failed.
        """
        new = [point for point in dict.fromkeys(points) if point not in self.calls]
        for batch in self._hangs.batches(list(filter(self.permits, new))):
            yield from self._call(batch)
        return [self.calls.get(point) or Call(point) for point in points]

    def _call(self, new: Sequence[Point]) -> Work[None]:
        made = {point: call for point in new if (call := self._free(point))}
        wanted = [point for point in new if point not in made]
        for failures in range(TRIES):
            if self.budget is not None:
                wanted = wanted[: self.budget // self.declaration.runs]
            if not wanted:
                break
            tried = yield wanted
            if self.budget is not None:
                self.budget = max(0, self.budget - sum(call.tries for call in tried))
            for point, call in zip(wanted, tried, strict=True):
                made[point] = after(made[point], call) if failures else call
            wanted = [point for point in wanted if self._worth_retrying(made[point])]
        fresh = [made[point] for point in new if point in made]
        self.fresh += fresh
        self.recall(fresh)

    def _free(self, point: Point) -> Call | None:
        for place_and_value in enumerate(point) if self._gaps else ():
            if place_and_value in self._gaps:
                return Call(point, error=self._gaps[place_and_value])
        earlier = self.earlier.get(point) if self.earlier else None
        return earlier or (Call(point, error=PRESUMED) if self._hangs.presumed(point) else None)

    def _worth_retrying(self, call: Call) -> bool:
        """An earlier failure may have been the machine's, so it gets one try, but no more."""
        final = call.ok or call.failures >= TRIES or call.error.startswith((TIMED_OUT, LEFT_OUT))
        return not final and not (self.earlier and self.earlier.failed(call.point))

    def _leave_out(self, call: Call) -> None:
        for place, (name, row) in enumerate(zip(self.declaration.inputs, call.point, strict=True)):
            if name in self.catalogs and call.error.startswith(leaving_out(stem(name), str(row))):
                self._gaps[place, row] = call.error


def after(failed: Call, retry: Call) -> Call:
    """One call that stands for a point's failed tries and its next one."""
    failures, error = failed.failures + retry.failures, retry.error or failed.error
    seconds = failed.seconds + retry.seconds
    runs = retry.tries - retry.failures + failed.runs if failed.runs else retry.runs
    return replace(retry, failures=failures, error=error, seconds=seconds, runs=runs)

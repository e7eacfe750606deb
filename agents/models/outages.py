"""Tells a model that is out of service from one that fails in a region, and waits for it."""

import re
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from lteam.agents.models.pool import TICK, ModelPool
from lteam.agents.models.worker.rows import LEFT_OUT
from lteam.protocol.problem.declarations import TIMED_OUT, TRIES, Call, Point

FIRST_WAIT, BACKOFF, LONGEST_WAIT = 1.0, 1.5, 30.0  # seconds between checks
NOTICE_SECONDS = 10.0  # for which it says that the model is back
REMEMBERED = 1000  # kinds of error

Calls = Generator[tuple[int, Call] | None, None, None]


class OutOfService(Exception):
    """The model has not come back within its `max_outage`."""


class Outages:
    """Checks a model by a call at the last point that worked. That is not logged or counted.

    A check follows a timeout, and precedes a point's last try if the latest calls have all failed.
    An error that has passed a check must come twice as often in a row to cause another.
    """

    def __init__(
        self,
        pool: ModelPool,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._pool, self._clock, self._sleep = pool, clock, sleep
        self.notice = ""  # for the user
        self._worked: Point | None = None
        self._streak, self._error = 0, ""  # the failures in a row, and the last without its numbers
        self._cleared: dict[str, int] = {}  # the longest streak of each error that was no outage
        self._down_since: float | None = None
        self._back_since = 0.0

    def run(self, points: Sequence[Point]) -> Calls:
        """As `ModelPool.run`, but what times out in an outage is called again after it."""
        if self._down_since is None and self._clock() > self._back_since + NOTICE_SECONDS:
            self.notice = ""
        usual = max(TRIES - 1, 2 * self._cleared.get(self._error, 0))
        if self._down_since is not None or self._streak >= usual:
            yield from self._await_service()
        left = dict(enumerate(points))
        while left:
            indices, hung = list(left), []
            with closing(self._pool.run(list(left.values()))) as calls:
                for finished in calls:
                    if finished is None:
                        yield None
                    elif finished[1].error.startswith(TIMED_OUT):
                        hung.append((indices[finished[0]], finished[1]))
                        self._pool.withdraw()
                    else:
                        self._note(finished[1])
                        del left[indices[finished[0]]]
                        yield indices[finished[0]], finished[1]
            if hung and not (yield from self._await_service()):
                for index, call in hung:
                    del left[index]
                    yield index, call

    def _note(self, call: Call) -> None:
        if call.ok:
            self._worked, self._streak = call.point, 0
        elif not call.error.startswith(LEFT_OUT):
            self._streak, self._error = self._streak + 1, re.sub(r"[\d.+-]+", "", call.error)

    def _await_service(self) -> Generator[None, None, bool]:
        """Wait out any outage, and say whether there was one. Some point must have worked."""
        if self._worked is None:
            return False
        if self._down_since is None and (yield from self._check()).ok:
            if self._streak and len(self._cleared) < REMEMBERED:
                self._cleared[self._error] = max(self._streak, self._cleared.get(self._error, 0))
            self._streak = 0
            return False
        most, wait = self._pool.spec.max_outage, FIRST_WAIT
        self._pool.renew()  # the worker itself may be at fault
        while not (call := (yield from self._check())).ok:
            if self._down_since is None:
                self._down_since = self._clock()
                self.notice = (
                    f"its model now fails even where it worked ({call.error}). "
                    f"Waiting up to {most:g} s for it to come back."
                )
            if self._clock() >= (deadline := self._down_since + most):
                raise OutOfService(f"for {self._clock() - self._down_since:.0f} s: {call.error}")
            self._pool.renew()
            until, wait = min(self._clock() + wait, deadline), min(BACKOFF * wait, LONGEST_WAIT)
            while (now := self._clock()) < until:
                self._sleep(min(TICK, until - now))
                yield None
        down_since, self._down_since, self._streak = self._down_since, None, 0
        if down_since is not None:
            self._back_since = self._clock()
            self.notice = f"its model is back, after {self._back_since - down_since:.0f} s."
        return down_since is not None

    def _check(self) -> Generator[None, None, Call]:
        assert self._worked is not None
        with closing(self._pool.run([self._worked])) as calls:
            while (finished := next(calls)) is None:
                yield None
        return finished[1]

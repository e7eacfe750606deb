"""The calls that one part has made in one problem, however often its search began."""

from collections.abc import Sequence

from msgspec.structs import replace

from lteam.protocol.log.records import Paid
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.problems import LEFT_OUT, Fault, Usage, add_faults, add_usage


class Ledger:
    """A call may be logged several times: ahead of its answer, in it, and after a restart.

    Each try is counted once.
    """

    def __init__(self, own: Declaration) -> None:
        self.own = own
        self.calls: dict[Point, Call] = {}  # those that still hold, each with all its tries
        self.doubted: set[Point] = set()  # of those, the reused ones and those before a resume
        self.tries = 0
        self.charged = 0  # the tries that count toward the limit on calls
        self.seconds = 0.0
        self.usage: dict[str, Usage] = {}
        self.refuted = False  # a live call disagreed with a doubted one
        self.left_out: dict[str, None] = {}  # the errors of the calls that read a gap
        self.faults: dict[str, Fault] = {}
        self._routed: dict[Point, list[Paid]] = {}  # the tries that were assigned one by one
        self._blamed: dict[Point, int] = {}  # the failures that are in `faults`

    def unpaid(self, call: Call) -> int:
        """How many of a call's tries are not yet logged."""
        logged = self.calls.get(call.point)
        return call.tries - (logged.tries if logged and logged.was_given(call.rows) else 0)

    def pay(self, call: Call) -> None:
        """Enter a call that stands for all the tries at its point so far."""
        if (tries := self.unpaid(call)) > 0:
            self._charge(self.own.name, call, tries)
            if tries == call.tries:  # any earlier failures here were on other rows
                self._blamed.pop(call.point, None)
        self.keep(call)

    def pay_routed(self, paid: Paid) -> None:
        """Enter a single try."""
        call = paid.call
        if call.ok or call.tries:
            self._routed[call.point] = [*self.tried(call.point), paid]
            self._charge(paid.agent, call, call.tries)
            self._fault(paid.agent, call, call.failures)

    def pay_confirming(self, paid: Paid) -> None:
        self._count(paid.agent, paid.call, paid.call.tries)
        self._fault(paid.agent, paid.call, paid.call.failures)

    def keep(self, call: Call) -> None:
        if call.reused and self.calls.get(call.point) != call:
            self.doubted.add(call.point)
        if call.ok or call.tries:
            self.calls[call.point] = call

    @property
    def live(self) -> list[Call]:
        """The calls that this problem has made itself."""
        return [call for call in self.calls.values() if not call.reused]

    def blame(self, agent: str, call: Call) -> None:
        """Count the failures of a call that stands for all the tries at its point."""
        if call.failures:
            self._fault(agent, call, call.failures - self._blamed.get(call.point, 0))
            self._blamed[call.point] = call.failures

    def tried(self, point: Point) -> list[Paid]:
        if point in self._routed or point not in self.calls:
            return self._routed.get(point, [])
        return [Paid(0, self.own.part, "", self.calls[point])]

    def holds_for(
        self, before: Sequence[Declaration], now: Sequence[Declaration], routed: bool
    ) -> bool:
        """Whether the calls still hold, after an edit to the agents that offer this part."""
        # No agent sees a routed part's free calls, and those of old logs have no digest.
        checks_rows = not routed and all(call.rows for call in self.calls.values())
        pairs = zip(before, now, strict=True)
        return len(before) == len(now) and all(_still_hold(*pair, checks_rows) for pair in pairs)

    def redeclare(self, own: Declaration) -> None:
        """Keep the calls that gave every result which the part's limits now name."""
        before, self.own = self.own, own
        if own.readings == before.readings:
            return
        calls, self.calls, self._routed, self._blamed = self.calls, {}, {}, {}
        for point, call in calls.items():
            # A failure may have been for want of a result that nothing names any more.
            if call.ok and (reread := _reread(call, before, own)):
                self.calls[point] = reread
        self.charged = sum(call.tries for call in self.calls.values())

    def doubt(self) -> None:
        self.doubted = {*self.calls, *self._routed}

    def void(self) -> None:
        """The model is not the one that made the doubted calls."""
        resumed = any(call.point in self.doubted for call in self.live)
        self.calls = {} if resumed else {call.point: call for call in self.live}
        if resumed:
            self._routed, self._blamed, self.charged = {}, {}, 0
        self.doubted, self.refuted = set(), True

    def _charge(self, agent: str, call: Call, tries: int) -> None:
        self._count(agent, call, tries)
        self.charged += tries
        self.doubted.discard(call.point)

    def _count(self, agent: str, call: Call, tries: int) -> None:
        self.tries += tries
        self.seconds += call.seconds
        if tries:
            add_usage(self.usage, {agent: Usage(tries, call.seconds)})

    def _fault(self, agent: str, call: Call, failures: int) -> None:
        if call.error.startswith(LEFT_OUT):
            self.left_out[call.error] = None
        elif failures > 0:
            inputs = dict(zip(self.own.inputs, call.point, strict=True))
            add_faults(self.faults, {agent: Fault(failures, call.error, inputs)})


def _reread(call: Call, before: Declaration, now: Declaration) -> Call | None:
    results = dict(call.others) | dict(zip(before.readings, call.readings, strict=True))
    if not results.keys() >= set(now.readings):
        return None
    readings = tuple(map(results.pop, now.readings))
    named = {"cost", *now.inputs, *now.outputs}
    others = tuple(result for result in results.items() if result[0] not in named)
    return replace(call, readings=readings, others=others)


def _still_hold(before: Declaration, now: Declaration, checks_rows: bool) -> bool:
    """Whether an agent's calls are those of its model as it is now declared.

    A key leaves out the catalogues, whose rows a call's point only names. So it is enough only
    if the agent `checks_rows`, and makes again each call whose rows were edited.
    """
    keyed = bool(before.key and now.key)
    reads_rows = any(domain.catalog for own in (before, now) for domain in own.domains.values())
    by_key = keyed and (checks_rows or not reads_rows)
    same = (not keyed or before.key == now.key) and (
        by_key or before.fingerprint == now.fingerprint
    )
    return same and all(
        getattr(before, names) == getattr(now, names)
        for names in ("name", "inputs", "outputs", "units")
    )

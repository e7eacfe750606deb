"""An agent's decisions: which assignment to work on, and what to reply. It does no I/O."""

import logging
from collections.abc import Container
from dataclasses import dataclass, field
from zlib import crc32

from msgspec.structs import replace

from lteam.agents.call_history import CallHistory, Work, after
from lteam.agents.earlier_calls import EarlierCalls
from lteam.agents.roles.dispatch import perform
from lteam.agents.spec import AgentSpec
from lteam.protocol.goals.assignments import Play, Played
from lteam.protocol.problem.declarations import Call, Lengths, Point
from lteam.protocol.search.tasks import Request, Task
from lteam.protocol.search.versions import TASKS
from lteam.protocol.wire.codec import decode, encode
from lteam.protocol.wire.member import Member
from lteam.protocol.wire.messages import (
    Assignment,
    Behind,
    Broke,
    Called,
    Done,
    Down,
    FromBoard,
    Hello,
    Key,
    Need,
    Perform,
    Pulse,
    Reply,
    Response,
    Try,
)

log = logging.getLogger("lteam")


@dataclass
class PendingJob:
    """An assignment that needs the model."""

    work: Work[Response]
    routed: bool = False
    paid: dict[Point, Call] = field(default_factory=dict)  # what the board already had
    saved: dict[Point, Call] = field(default_factory=dict)  # that, and what it was sent since
    free: dict[Point, Call] = field(default_factory=dict)  # the problem's
    batch: list[Point] | None = None  # what `work` is waiting for; None until it starts
    made: dict[Point, Call] = field(default_factory=dict)  # of the batch
    blocked: bool = False  # on calls that it has asked the board for


@dataclass
class ProblemState:
    """What the agent keeps of one problem. All of it can be had again from the board."""

    epoch: int
    history: CallHistory
    # The calls from before the search began again. It sees one only when it asks for it.
    free: dict[Point, Call] = field(default_factory=dict)
    earlier: EarlierCalls | None = None  # until the board has sent them
    cycle: int = -1  # of the latest request
    replies: dict[Key, Response] = field(default_factory=dict)  # in case they were lost

    @property
    def known(self) -> int:
        return len(self.free) + len(self.history.calls)


class Agent(Member):
    def __init__(self, spec: AgentSpec, hello: Hello) -> None:
        super().__init__(replace(hello, search=TASKS))
        self._declared = spec
        self.problems: dict[int, ProblemState] = {}
        self.jobs: dict[Key, PendingJob | Play] = {}  # oldest first
        self._spread({})

    def holding(self) -> list[Key]:
        return [k for k, one in self.jobs.items() if isinstance(one, Play) or not one.blocked]

    def receive(self, message: FromBoard) -> None:
        super().receive(message)
        match message:
            case Assignment():
                self._take(message)
            case Pulse():
                for problem in message.finished(self.problems):
                    self._forget(problem)

    def next_work(self, giving_way: Container[int] = ()) -> tuple[Key, list[Point] | Play] | None:
        """Go as far as is possible without the model, and say what it is needed for."""
        for key, pending in list(self.jobs.items()):
            if key.problem in giving_way:
                continue
            if isinstance(pending, Play):
                return key, pending
            if not pending.blocked and (points := self._advance(key, pending)):
                if not pending.routed:
                    return key, points
                pending.blocked = True
                self.outbox.append(Reply(key, Need(points)))
        return None

    def called(self, key: Key, call: Call, slow: bool) -> None:
        pending = self.jobs.get(key)
        if isinstance(pending, PendingJob):
            if self._row_digests:
                call = replace(call, rows=self._digest_of_rows(call.point))
            if call.others and self.hello.team_spec is None:  # a guest tells only what it declared
                call = replace(call, others=())
            pending.made[call.point] = call
            # A slow call is logged at once, so that no crash makes anyone pay for it twice.
            if slow and key.part:
                earlier = pending.saved.get(call.point)
                call = pending.saved[call.point] = after(earlier, call) if earlier else call
                self.outbox.append(Reply(key, Called(call)))

    def played(self, key: Key, played: Played) -> None:
        if key in self.jobs:
            self._reply(key, played)

    def found_lists(self, lengths: Lengths) -> None:
        """Declare itself anew. The board then begins its problems again, on the elements."""
        assert self.hello.declaration is not None
        own = replace(self.hello.declaration, lengths=lengths)
        self.hello = replace(self.hello, declaration=own)
        self.outbox.append(self.hello)
        self._drop_work()

    def gave_up(self, key: Key, error: str) -> None:
        """Its model is out of service, and has not come back."""
        if key in self.jobs:
            self._reply(key, Down(error))

    def _take(self, assignment: Assignment) -> None:
        key, job = assignment.key, assignment.job
        if isinstance(job, Perform | Try) and job.lengths != self.lengths:
            self._spread(job.lengths)
        state = self.problems.get(key.problem)
        if state is None or state.epoch != key.epoch:
            self._forget(key.problem)
            state = self.problems[key.problem] = ProblemState(key.epoch, self._new_history(None))
        pending = self.jobs.get(key)
        if key in state.replies:
            self.outbox.append(Reply(key, state.replies[key]))
        elif isinstance(job, Perform) and isinstance(pending, PendingJob):
            logged = {call.point: call for call in job.paid}
            if pending.routed:
                pending.paid |= logged
                pending.blocked = False
            else:
                lost = (call for point, call in pending.saved.items() if logged.get(point) != call)
                self.outbox += [Reply(key, Called(call)) for call in lost]
        elif isinstance(job, Perform) and key.step >= state.cycle:
            self._start(key, job, state)
        elif isinstance(job, Try | Play) and pending is None:
            self.jobs[key] = job if isinstance(job, Play) else PendingJob(_try(job.point))

    def _start(self, key: Key, job: Perform, state: ProblemState) -> None:
        state.cycle = key.step
        state.replies = {k: reply for k, reply in state.replies.items() if not k.part}
        overtaken = [k for k in self.jobs if k.problem == key.problem and k.part]
        for stale in overtaken:
            del self.jobs[stale]
        if job.earlier is not None and state.earlier is None:
            batches = [*job.earlier, *filter(None, [self.spec.history])] * job.reuses
            state.earlier = EarlierCalls(self.spec, batches, self._digest_of_rows)
            state.history.earlier = state.earlier
        if overtaken or state.known > job.history:
            state.history = self._new_history(state.earlier)
        if job.recall and job.start <= state.known:
            news, free = job.recall[state.known - job.start :], job.free - len(state.free)
            state.free.update((call.point, call) for call in news[:free])
            state.history.recall(news[free:])
        if state.earlier is None:
            self.outbox.append(Reply(key, Behind(0)))
        elif state.known < job.history:
            self.outbox.append(Reply(key, Behind(state.known)))
        else:
            paid = {call.point: call for call in job.paid}
            work = _perform(state.history, job)
            self.jobs[key] = PendingJob(work, job.routed, paid, dict(paid), state.free)

    def _advance(self, key: Key, pending: PendingJob) -> list[Point]:
        """Run a job until it needs calls, and return their points; none once it has replied."""
        try:
            if pending.batch is None:
                pending.batch = next(pending.work)
            while True:
                for point in pending.batch if pending.free else ():
                    free = None if point in pending.saved else pending.free.get(point)
                    if free and free.was_given(self._digest_of_rows(point)):
                        pending.paid[point] = pending.saved[point] = free
                calls = [
                    pending.made.get(point) or pending.paid.get(point) for point in pending.batch
                ]
                if None in calls:
                    return [p for p, call in zip(pending.batch, calls, strict=True) if call is None]
                pending.made = {}
                # Asking again for a failed point is a new try.
                if pending.paid and not pending.routed:
                    for point in pending.batch:
                        pending.paid.pop(point, None)
                pending.batch = pending.work.send([call for call in calls if call])
        except StopIteration as end:
            self._reply(key, end.value)
        except Exception as error:
            # It would break the same way after a restart, so it fails its problem and no other.
            log.debug("A role broke.", exc_info=True)
            self._reply(key, Broke(repr(error)))
        return []

    def _reply(self, key: Key, response: Response) -> None:
        del self.jobs[key]
        self.problems[key.problem].replies[key] = response
        self.outbox.append(Reply(key, response))

    def _spread(self, lengths: Lengths) -> None:
        self.lengths = lengths
        spec = self.spec = self._declared.spread(lengths)
        digests = {  # the elements of a list share their rows
            key: {row: crc32(encode(sorted(cells.items()))) for row, cells in rows.items()}
            for key, rows in {id(rows): rows for rows in spec.catalogs.values()}.items()
        }
        self._row_digests = [
            (place, digests[id(rows)])
            for place, name in enumerate(spec.declaration.inputs)
            if (rows := spec.catalogs.get(name))
        ]
        self._drop_work()

    def _drop_work(self) -> None:
        self.jobs = {}
        for state in self.problems.values():
            state.epoch = -1

    def _forget(self, problem: int) -> None:
        self.problems.pop(problem, None)
        self.jobs = {key: one for key, one in self.jobs.items() if key.problem != problem}

    def _digest_of_rows(self, point: Point) -> int:
        digest = 0
        for place, rows in self._row_digests:
            digest = crc32(rows.get(str(point[place]), 0).to_bytes(4), digest)
        return digest

    def _new_history(self, earlier: EarlierCalls | None) -> CallHistory:
        return CallHistory(self.spec.declaration, self.spec.catalogs, earlier)


def _perform(history: CallHistory, job: Perform) -> Work[Response]:
    request = Request(decode(job.task, Task), job.budget)  # type: ignore[arg-type]
    answer = yield from perform(history, request, job.seed)
    return Done(answer.calls, encode(answer.finding))


def _try(point: Point) -> Work[Response]:
    (call,) = yield [point]
    return Called(call)

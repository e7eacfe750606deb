"""An agent's decisions: which assignment to work on, and what to reply. It does no I/O."""

import logging
from dataclasses import dataclass, field

from lteam.agents.axes import Axes
from lteam.agents.call_history import Desk, Work, after
from lteam.agents.roles.dispatch import perform
from lteam.agents.spec import AgentSpec
from lteam.protocol.goals.assignments import Play, Played
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.wire.member import Member
from lteam.protocol.wire.messages import (
    Assignment,
    Behind,
    Broke,
    Called,
    Done,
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
class Chore:
    """An assignment that needs the model."""

    work: Work[Response]
    routed: bool = False
    paid: dict[Point, Call] = field(default_factory=dict)  # what the board already had
    saved: dict[Point, Call] = field(default_factory=dict)  # that, and what it was sent since
    batch: list[Point] | None = None  # what `work` is waiting for; None until it starts
    made: dict[Point, Call] = field(default_factory=dict)  # of the batch
    blocked: bool = False  # on calls that it has asked the board for


@dataclass
class Case:
    """What the agent keeps of one problem. All of it can be had again from the board."""

    epoch: int
    desk: Desk
    cycle: int = -1  # of the latest request
    replies: dict[Key, Response] = field(default_factory=dict)  # in case they were lost


class Agent(Member):
    def __init__(self, spec: AgentSpec, hello: Hello) -> None:
        super().__init__(hello)
        self.spec = spec
        self.axes = Axes(spec.declaration.domains, spec.catalogs)
        self.cases: dict[int, Case] = {}
        self.chores: dict[Key, Chore | Play] = {}  # oldest first

    def holding(self) -> list[Key]:
        return [k for k, one in self.chores.items() if isinstance(one, Play) or not one.blocked]

    def receive(self, message: FromBoard) -> None:
        super().receive(message)
        match message:
            case Assignment():
                self._take(message)
            case Pulse():
                for problem in message.finished(self.cases):
                    self._forget(problem)

    def next_work(self) -> tuple[Key, list[Point] | Play] | None:
        """Go as far as is possible without the model, and say what it is needed for."""
        for key, chore in list(self.chores.items()):
            if isinstance(chore, Play):
                return key, chore
            if not chore.blocked and (points := self._advance(key, chore)):
                if not chore.routed:
                    return key, points
                chore.blocked = True
                self.outbox.append(Reply(key, Need(points)))
        return None

    def called(self, key: Key, call: Call, slow: bool) -> None:
        chore = self.chores.get(key)
        if isinstance(chore, Chore):
            chore.made[call.point] = call
            # A slow call is logged at once, so that no crash makes anyone pay for it twice.
            if slow and key.part:
                earlier = chore.saved.get(call.point)
                call = chore.saved[call.point] = after(earlier, call) if earlier else call
                self.outbox.append(Reply(key, Called(call)))

    def played(self, key: Key, played: Played) -> None:
        if key in self.chores:
            self._reply(key, played)

    def _take(self, assignment: Assignment) -> None:
        key, job = assignment.key, assignment.job
        case = self.cases.get(key.problem)
        if case is None or case.epoch != key.epoch:
            self._forget(key.problem)
            case = self.cases[key.problem] = Case(key.epoch, self._new_desk())
        chore = self.chores.get(key)
        if key in case.replies:
            self.outbox.append(Reply(key, case.replies[key]))
        elif isinstance(job, Perform) and isinstance(chore, Chore):
            logged = {call.point: call for call in job.paid}
            if chore.routed:
                chore.paid |= logged
                chore.blocked = False
            else:
                lost = (call for point, call in chore.saved.items() if logged.get(point) != call)
                self.outbox += [Reply(key, Called(call)) for call in lost]
        elif isinstance(job, Perform) and key.step >= case.cycle:
            self._start(key, job, case)
        elif isinstance(job, Try | Play) and chore is None:
            self.chores[key] = job if isinstance(job, Play) else Chore(_try(job.point))

    def _start(self, key: Key, job: Perform, case: Case) -> None:
        case.cycle = key.step
        case.replies = {k: reply for k, reply in case.replies.items() if not k.part}
        overtaken = [k for k in self.chores if k.problem == key.problem and k.part]
        for stale in overtaken:
            del self.chores[stale]
        if overtaken or len(case.desk.calls) > job.history:
            case.desk = self._new_desk()
        desk = case.desk
        if job.recall and job.start <= len(desk.calls):
            desk.recall(job.recall[len(desk.calls) - job.start :])
        if len(desk.calls) < job.history:
            self.outbox.append(Reply(key, Behind(len(desk.calls))))
        else:
            paid = {call.point: call for call in job.paid}
            self.chores[key] = Chore(_perform(desk, job), job.routed, paid, dict(paid))

    def _advance(self, key: Key, chore: Chore) -> list[Point]:
        """Run a chore until it needs calls, and return their points; none once it has replied."""
        try:
            if chore.batch is None:
                chore.batch = next(chore.work)
            while True:
                calls = [chore.made.get(point) or chore.paid.get(point) for point in chore.batch]
                if None in calls:
                    return [p for p, call in zip(chore.batch, calls, strict=True) if call is None]
                chore.made = {}
                if chore.paid and not chore.routed:  # asking again for a failed point is a new try
                    for point in chore.batch:
                        chore.paid.pop(point, None)
                chore.batch = chore.work.send([call for call in calls if call])
        except StopIteration as end:
            self._reply(key, end.value)
        except Exception as error:
            # It would break the same way after a restart, so it fails its problem and no other.
            log.debug("A role broke.", exc_info=True)
            self._reply(key, Broke(repr(error)))
        return []

    def _reply(self, key: Key, response: Response) -> None:
        del self.chores[key]
        self.cases[key.problem].replies[key] = response
        self.outbox.append(Reply(key, response))

    def _forget(self, problem: int) -> None:
        self.cases.pop(problem, None)
        self.chores = {key: one for key, one in self.chores.items() if key.problem != problem}

    def _new_desk(self) -> Desk:
        return Desk(self.spec.declaration, self.axes)


def _perform(desk: Desk, job: Perform) -> Work[Response]:
    return Done((yield from perform(desk, job.request, job.seed)))


def _try(point: Point) -> Work[Response]:
    (call,) = yield [point]
    return Called(call)

"""The mediator: an agent with no model, which plans each cycle of every design problem."""

import logging
from collections.abc import Generator
from zlib import crc32

from lteam.agents.agent import Agent
from lteam.agents.mediator.schedule import solve
from lteam.agents.mediator.search import Search
from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.search.advice import Advice, sealed
from lteam.protocol.search.episodes import Brief
from lteam.protocol.search.tasks import Answer, Finding
from lteam.protocol.search.versions import SEARCH, TASKS
from lteam.protocol.wire.codec import decode, encode
from lteam.protocol.wire.member import Member
from lteam.protocol.wire.messages import (
    MEDIATOR,
    Assignment,
    Behind,
    Broke,
    Cycle,
    Diverged,
    FromBoard,
    Hello,
    Key,
    Mediate,
    Opening,
    Perform,
    Plan,
    Pulse,
    Reply,
    Response,
)

log = logging.getLogger("lteam")


class Mediation:
    """One problem's search. Each plan's digest tells whether it retraces the logged cycles."""

    def __init__(self, epoch: int, opening: Opening) -> None:
        self.epoch = epoch
        self.fed = 0  # how many cycles' answers it has had
        self._plans = _plans(opening)
        self.plan: Plan | Broke | Diverged = self._next(None)

    def feed(self, cycle: Cycle) -> None:
        self.fed += 1
        if isinstance(self.plan, Diverged):
            return
        if isinstance(self.plan, Broke) or self.plan.digest != cycle.digest:
            self.plan = Diverged("the search no longer plans as it did")
        elif not all(done.finding for done in cycle.answers.values()):
            self.plan = Diverged("its findings were not logged")
        else:
            self.plan = self._next(cycle)

    def _next(self, cycle: Cycle | None) -> Plan | Broke:
        try:
            return next(self._plans) if cycle is None else self._plans.send(cycle)
        except Exception as error:
            log.debug("A search broke.", exc_info=True)
            return Broke(repr(error))


def _plans(opening: Opening) -> Generator[Plan, Cycle, None]:
    """The search, with its tasks and findings as the bytes that the board forwards."""
    advice = Advice.read(opening.advice)
    search = Search(Brief(opening.problem, opening.team_spec, opening.declarations, advice))
    cycles, digest = solve(search), SEARCH
    answers: dict[str, Answer] | None = None
    while True:
        try:
            requests, reason = next(cycles) if answers is None else cycles.send(answers), ""
        except StopIteration as end:
            requests, reason = {}, end.value
        tasks = {part: encode(request.task) for part, request in requests.items()}
        budgets = {part: request.budget for part, request in requests.items()}
        digest = crc32(encode([tasks, budgets]), digest)
        notes = sealed(search.notes)
        search.notes.clear()
        cycle = yield Plan(notes, tasks, budgets, digest, reason)
        answers = {
            part: Answer(decode(done.finding, Finding), done.calls)  # type: ignore[arg-type]
            for part, done in cycle.answers.items()
        }


class Mediator(Member):
    def __init__(self, pid: int = 0) -> None:
        super().__init__(Hello(MEDIATOR, pid=pid, search=TASKS))
        self.mediations: dict[int, Mediation] = {}
        self.stand_ins: dict[int, dict[tuple[int, str], Agent]] = {}  # by problem, epoch and part

    def receive(self, message: FromBoard) -> None:
        super().receive(message)
        match message:
            case Assignment(key, Mediate() as job):
                if response := self._mediate(key, job):
                    self.outbox.append(Reply(key, response))
            case Assignment(key, Perform(stand_in_for=Declaration() as own)):
                self._stand_in(key, own, message)
            case Pulse():
                for kept in (self.mediations, self.stand_ins):
                    for problem in message.finished(kept):
                        del kept[problem]

    def _stand_in(self, key: Key, own: Declaration, assignment: Assignment) -> None:
        """Play a bare agent's role. The calls that it needs go to that agent through the board."""
        parts = self.stand_ins.setdefault(key.problem, {})
        agent = parts.setdefault((key.epoch, key.part), Agent(AgentSpec(own), self.hello))
        agent.receive(assignment)
        agent.next_work()
        self.outbox += agent.outbox
        agent.outbox.clear()

    def _mediate(self, key: Key, job: Mediate) -> Response | None:
        mediation = self.mediations.get(key.problem)
        if mediation is None or mediation.epoch != key.epoch:
            if job.opening is None:
                return Behind(0)
            mediation = self.mediations[key.problem] = Mediation(key.epoch, job.opening)
        if job.start <= mediation.fed:
            for cycle in job.cycles[mediation.fed - job.start :]:
                mediation.feed(cycle)
        if isinstance(mediation.plan, Diverged):
            return mediation.plan
        if mediation.fed < key.step:
            return Behind(mediation.fed)
        return mediation.plan if mediation.fed == key.step else None  # else it is a late repeat

"""The mediator: an agent with no model, which plans each cycle of every design problem."""

import logging

from lteam.agents.agent import Agent
from lteam.agents.mediator.schedule import solve
from lteam.agents.mediator.search import Search
from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.episodes import Brief
from lteam.protocol.search.tasks import Answer
from lteam.protocol.wire.member import Member
from lteam.protocol.wire.messages import (
    MEDIATOR,
    Assignment,
    Behind,
    Broke,
    FromBoard,
    Hello,
    Key,
    Mediate,
    Perform,
    Plan,
    Pulse,
    Reply,
    Response,
)

log = logging.getLogger("lteam")


class Mediation:
    """One problem's search. Given the same brief and answers, it makes the same plans."""

    def __init__(self, epoch: int, brief: Brief) -> None:
        self.epoch = epoch
        self.search = Search(brief)
        self.cycles = solve(self.search)
        self.fed = 0  # how many cycles' answers it has had
        self.plan = self._next(None)

    def feed(self, answers: dict[str, Answer]) -> None:
        self.fed += 1
        if isinstance(self.plan, Plan):
            self.plan = self._next(answers)

    def _next(self, answers: dict[str, Answer] | None) -> Plan | Broke:
        try:
            requests = next(self.cycles) if answers is None else self.cycles.send(answers)
            reason = ""
        except StopIteration as end:
            requests, reason = {}, end.value
        except Exception as error:
            log.debug("A search broke.", exc_info=True)
            return Broke(repr(error))
        notes = self.search.notes[:]
        self.search.notes.clear()
        return Plan(notes, requests, reason)


class Mediator(Member):
    def __init__(self, pid: int = 0, team_spec: TeamSpec | None = None) -> None:
        """With the team spec, it speaks for a team whose agents are all on other hosts."""
        super().__init__(Hello(MEDIATOR, team_spec=team_spec, pid=pid))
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
            if job.brief is None:
                return Behind(0)
            mediation = self.mediations[key.problem] = Mediation(key.epoch, job.brief)
        if job.start <= mediation.fed:
            for answers in job.answers[mediation.fed - job.start :]:
                mediation.feed(answers)
        if mediation.fed < key.step:
            return Behind(mediation.fed)
        return mediation.plan if mediation.fed == key.step else None  # else it is a late repeat

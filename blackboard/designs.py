"""A design problem on the board: its cycles, its calls and its best design so far."""

from collections.abc import Iterable

from lteam.blackboard.problems import Decision, OpenProblem
from lteam.blackboard.roster import Roster
from lteam.blackboard.routing import Router
from lteam.blackboard.validation import well_formed
from lteam.protocol.goals.assignments import Assigned, Outcome, Ranked, Withdrawn
from lteam.protocol.goals.history import History
from lteam.protocol.log.notes import Best
from lteam.protocol.log.records import (
    Advised,
    Answered,
    Began,
    Noted,
    Paid,
    Planned,
    ProblemRecord,
    Wanted,
)
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.problems import Ending, Fault, Problem, Status, add_faults, stop_code
from lteam.protocol.search.advice import Advice
from lteam.protocol.search.episodes import Brief
from lteam.protocol.search.tasks import Answer, Request
from lteam.protocol.wire.messages import (
    MEDIATOR,
    Broke,
    Called,
    Done,
    Job,
    Key,
    Mediate,
    Need,
    Perform,
    Plan,
    Response,
    Try,
)

_CATCH_UP_CALLS = 10_000  # in one message, to a receiver that has restarted


class DesignProblem(OpenProblem):
    def __init__(self, began: Began, epoch: int, problem: Problem, fallback: Advice) -> None:
        super().__init__(began, epoch, problem, fallback)
        self.brief: Brief | None = None
        self.parts: dict[str, list[Declaration]] = {}
        for own in began.declarations:
            self.parts.setdefault(own.part, []).append(own)
        self.calls: dict[str, list[Call]] = {part: [] for part in self.parts}
        self.cycles: list[dict[str, Answer]] = []  # the finished ones
        self.noted = -1  # the last cycle whose notes are logged
        self.best: Design | None = None
        self.tries = 0
        self.faults: dict[str, Fault] = {}
        self.history = History()
        self.jobs = 0
        # The cycle in hand:
        self.requests: dict[str, Request] = {}
        self.answers: dict[str, Answer] = {}
        self.paid: dict[str, dict[Point, Call]] = {}
        self.routers: dict[str, Router] = {}

    def apply(self, record: ProblemRecord) -> None:
        match record:
            case Answered():
                self._answer(record)
            case Planned():
                self._plan(record.requests)
            case Noted():
                self.noted = record.cycle
                found = [note.design for note in record.notes if isinstance(note, Best)]
                self.best = found[-1] if found else self.best
            case Advised():
                began = self.began
                self.brief = Brief(self.problem, began.team_spec, began.declarations, record.advice)
            case Wanted():
                self.routers[record.part].want(record.points)
            case Paid() if record.part in self.routers:
                self._count(record.part, record.agent, [record.call])
                self.routers[record.part].apply(record)
            case Paid():
                self.tries += self._unpaid(record.part, record.call)
                self.paid[record.part][record.call.point] = record.call
            case Assigned():
                self.jobs = record.job + 1
                self.history.add("assigned", record.agent, record.role, record.goal, record.values)
                self.routers[record.goal].apply(record)
            case Outcome() | Withdrawn():
                router = self._router_of(record.job)
                job = router.running[record.job]
                achieved = isinstance(record, Outcome) and not record.error
                names = job.agent, job.role, job.goal
                self.history.add("achieved" if achieved else "ended", *names, job.values)
                router.apply(record)

    def decide(self, roster: Roster, room: int) -> Decision | None:
        if self.brief is None:
            return self.unadvised(roster)
        for router in self.routers.values():
            if record := router.decide(roster, self.history, self.jobs):
                return record
        return None

    def awaits(self, advice: Advised | Ranked) -> bool:
        return self.brief is None and isinstance(advice, Advised)

    def assignments(self, roster: Roster) -> dict[Key, str]:
        if self.brief is None:
            return {}
        cycle = len(self.cycles)
        if not self.requests:
            return {Key(self.number, self.epoch, cycle): MEDIATOR}
        leased = {}
        for part in self.requests:
            router = self.routers.get(part)
            if router and router.busy:
                for job, assigned in router.running.items():
                    leased[Key(self.number, self.epoch, job)] = assigned.agent
            elif part not in self.answers:
                able = [own.name for own in self.parts[part] if not own.bare] or [MEDIATOR]
                host = next(filter(roster.present, able), able[0])
                leased[Key(self.number, self.epoch, cycle, part)] = host
        return leased

    def job(self, key: Key, own: Declaration | None, have: int | None) -> Job:
        if not self.requests:
            return self._mediation(have)
        if not key.part:
            return Try(self._point_of(key.step))
        calls, router = self.calls[key.part], self.routers.get(key.part)
        start = len(calls) if have is None else max(0, have)
        return Perform(
            self.requests[key.part],
            f"{self.problem.seed}/{key.step}/{key.part}",
            history=len(calls),
            start=start,
            recall=calls[start : start + _CATCH_UP_CALLS],
            paid=list((router.settled if router else self.paid[key.part]).values()),
            routed=router is not None,
            stand_in_for=None if own else self.parts[key.part][0],
        )

    def accept(self, key: Key, agent: str, response: Response) -> list[Decision]:
        number, part = self.number, key.part
        match response:
            case Plan(notes, requests, reason) if agent == MEDIATOR:
                noted = [Noted(number, key.step, notes)] if notes and key.step > self.noted else []
                if requests:
                    return [*noted, Planned(number, key.step, requests)]
                found = [note.design for note in notes if isinstance(note, Best)]
                return [*noted, self._ending(found[-1] if found else self.best, reason)]
            case Done(answer) if part and well_formed(self.parts[part][0], answer.calls):
                return [Answered(number, part, agent, answer)]
            case Called(call) if part in self.paid and well_formed(self.parts[part][0], [call]):
                return [Paid(number, part, agent, call)] if self._unpaid(part, call) > 0 else []
            case Called(call) if not part and self.requests:
                router = self._router_of(key.step)
                asked = self._point_of(key.step)
                if call.point == asked and call.tries == 1 and well_formed(router.own, [call]):
                    return [Paid(number, router.own.part, agent, call, key.step)]
            case Need(points) if part in self.routers:
                new = [p for p in dict.fromkeys(points) if p not in self.routers[part].tries]
                if well_formed(self.parts[part][0], map(Call, new)):
                    return [Wanted(number, part, new)] if new else []
            case Broke(error):
                return [
                    self._ending(self.best, f"the search broke in {agent!r}: {error}", "failed")
                ]
        return [self._ending(self.best, f"{agent!r} sent a reply that does not fit", "failed")]

    def ending(self, reason: str) -> Ending:
        return self._ending(self.best, reason)

    def _ending(self, best: Design | None, reason: str, status: Status = "not_found") -> Ending:
        stopped = "outage" if status == "failed" else stop_code(reason)
        if best and best.acceptable and status != "failed":
            status = "solved"
        elif best is None and self.faults and status != "failed":
            status, reason = "failed", "no design got through every model without a failed call"
        faults = dict(sorted(self.faults.items()))
        return Ending(status, reason, best, (), self.tries, faults, len(self.cycles), 0.0, stopped)

    def _plan(self, requests: dict[str, Request]) -> None:
        assert self.brief is not None
        self.requests = requests
        laws = [policy for policy in self.began.team_spec.policies if policy.kind == "law"]
        for part, request in requests.items():
            team = self.parts[part]
            ruled = any(law.goal in ("", part) and law.agent in ("", team[0].name) for law in laws)
            if ruled or len(team) > 1 or team[0].bare:
                self.routers[part] = Router(self.number, self.brief, team, request.budget)
            else:
                self.paid[part] = {}

    def _answer(self, record: Answered) -> None:
        part, calls = record.part, record.answer.calls
        if paid := self.paid.get(part):
            self.tries -= sum(call.tries for call in paid.values())  # the answer holds them again
        if part not in self.routers:
            self._count(part, record.agent, calls)
        self.calls[part] += calls
        self.answers[part] = record.answer
        if len(self.answers) == len(self.requests):
            self.cycles.append({part: self.answers[part] for part in self.requests})
            self.requests, self.answers, self.paid, self.routers = {}, {}, {}, {}

    def _unpaid(self, part: str, call: Call) -> int:
        """How many of a call's tries are not yet logged."""
        logged = self.paid[part].get(call.point)
        return call.tries - (logged.tries if logged else 0)

    def _count(self, part: str, agent: str, calls: Iterable[Call]) -> None:
        for call in calls:
            self.tries += call.tries
            if call.failures:
                inputs = dict(zip(self.parts[part][0].inputs, call.point, strict=True))
                add_faults(self.faults, {agent: Fault(call.failures, call.error, inputs)})

    def _router_of(self, job: int) -> Router:
        return next(router for router in self.routers.values() if job in router.running)

    def _point_of(self, job: int) -> Point:
        router = self._router_of(job)
        return router.own.point(router.running[job].values)

    def _mediation(self, have: int | None) -> Mediate:
        start = max(0, len(self.cycles) - 1 if have is None else have)
        answers, size = [], 0
        for cycle in self.cycles[start:]:
            answers.append(cycle)
            size += sum(1 + len(answer.calls) for answer in cycle.values())
            if size > _CATCH_UP_CALLS:
                break
        return Mediate(start, answers, None if start else self.brief)

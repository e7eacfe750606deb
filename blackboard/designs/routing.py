"""Giving each call of a part to one of its agents, by the same rule as any goal."""

import math
from collections.abc import Mapping, Sequence
from random import Random

from msgspec.structs import replace

from lteam.blackboard.members.roster import Roster
from lteam.protocol.goals.assignments import Assigned, Outcome, Withdrawn
from lteam.protocol.goals.choice import choose, lawful
from lteam.protocol.goals.classes import EVALUATE, Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.log.records import Paid, ProblemRecord
from lteam.protocol.problem.declarations import TIMED_OUT, TRIES, Call, Declaration, Point
from lteam.protocol.problem.problems import LEFT_OUT
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import Opening


def is_routed(team: Sequence[Declaration], team_spec: TeamSpec) -> bool:
    """Whether the board assigns each call of the part that these agents offer."""
    own, *others = team
    laws = (policy for policy in team_spec.policies if policy.kind == "law")
    ruled = any(law.goal in ("", own.part) and law.agent in ("", own.name) for law in laws)
    return ruled or bool(others) or own.bare


class Routing:
    """One problem's calls that are assigned one by one. Each assignment is a numbered job."""

    def __init__(self) -> None:
        self.routers: dict[str, Router] = {}  # of the cycle in hand, by part
        self._history = History()  # which policies read
        self._next_job = 0

    @property
    def busy(self) -> bool:
        return any(router.busy for router in self.routers.values())

    def assign(self, job: Assigned) -> None:
        self._next_job = job.job + 1
        self._history.add("assigned", job.agent, job.role, job.goal, job.values)
        self.routers[job.goal].apply(job)

    def end(self, record: Outcome | Withdrawn) -> tuple[str, Call] | None:
        """The job's part and its call, if that succeeded."""
        part, point = self.asked(record.job)
        router = self.routers[part]
        job = router.running[record.job]
        achieved = isinstance(record, Outcome) and not record.error
        names = job.agent, job.role, job.goal
        self._history.add("achieved" if achieved else "ended", *names, job.values)
        router.apply(record)
        return (part, router.settled[point]) if achieved else None

    def drop_cycle(self) -> None:
        for router in self.routers.values():
            for job in router.running.values():
                self._history.add("ended", job.agent, job.role, job.goal, job.values)
        self.routers = {}

    def decide(self, roster: Roster) -> ProblemRecord | None:
        for router in self.routers.values():
            if record := router.decide(roster, self._history, self._next_job):
                return record
        return None

    def asked(self, job: int) -> tuple[str, Point]:
        """The part and the point of a running job."""
        router = next(router for router in self.routers.values() if job in router.running)
        return router.own.part, router.own.point(router.running[job].values)


class Router:
    """The calls that one request of one part has asked for, and who has tried them."""

    def __init__(
        self,
        number: int,
        opening: Opening,
        team: Sequence[Declaration],
        budget: int | None,
        preferred: str = "",
    ) -> None:
        self.number = number
        self.opening = opening
        self.own = team[0]
        self.candidates = [Candidate(own.name, EVALUATE) for own in team]
        heeded = "policies" not in opening.problem.options.without
        every = (*opening.team_spec.policies, *opening.advice.policies)
        self.policies = [policy for policy in every if heeded or policy.kind == "law"]
        self.budget = budget and max(budget // self.own.runs, 1)  # in points
        self.preferred = preferred  # the agent that gets the first try, if it can
        self.tries: dict[Point, list[Paid]] = {}
        self.waiting: dict[Point, None] = {}  # wanted, and neither settled nor in hand
        self.running: dict[int, Assigned] = {}
        self.unreported: dict[int, Paid] = {}  # calls whose outcome is still to be logged
        self.settled: dict[Point, Call] = {}
        self.spent = 0

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self.running)

    def want(self, points: Mapping[Point, Sequence[Paid]]) -> None:
        """Each point comes with the tries that are in the log from before a restart."""
        for point, tries in points.items():
            self.tries[point] = list(tries)
            self.spent += sum(not paid.call.reused for paid in tries)
        for point in points:
            self._review(point)

    def apply(self, record: Assigned | Paid | Outcome | Withdrawn) -> None:
        match record:
            case Assigned(job=job, values=values):
                self.running[job] = record
                del self.waiting[self.own.point(values)]
                self.spent += 1
                if self.spent == self.budget:
                    for point in list(self.waiting):
                        self._review(point)
            case Paid(job=int(job)):
                self.tries[record.call.point].append(record)
                self.unreported[job] = record
            case Paid(call=call):
                del self.waiting[call.point]
                self._settle(call.point, call)
            case Outcome(job=job) | Withdrawn(job=job):
                self.spent -= self.unreported.pop(job, None) is None
                self._review(self.own.point(self.running.pop(job).values))

    def decide(self, roster: Roster, history: History, job: int) -> ProblemRecord | None:
        part = self.own.part
        for number, paid in self.unreported.items():
            error = "" if paid.call.ok else paid.call.error or "it failed"
            values = self.running[number].values
            return Outcome(self.number, number, part, EVALUATE, paid.agent, values, error)
        for number, assigned in self.running.items():
            if not roster.present(assigned.agent):
                return Withdrawn(self.number, number)
        for point in self.waiting:
            values = self.opening.problem.requirements | dict(
                zip(self.own.inputs, point, strict=True)
            )
            allowed = lawful(self.candidates, part, values, history, self.policies)
            if not allowed:
                return Paid(self.number, part, "", Call(point, error="laws forbid every agent"))
            here = [candidate for candidate in allowed if roster.present(candidate.agent)]
            failed = {paid.agent for paid in self.tries[point]}
            untried = [candidate for candidate in here if candidate.agent not in failed]
            untried = [one for one in untried if one.agent == self.preferred] or untried
            # Seeded by the call, not the job: jobs are numbered in the order that replies come.
            rng = Random(f"{self.opening.problem.seed}/{point}/{len(self.tries[point])}")
            if choice := choose(untried or here, part, values, history, self.policies, None, rng):
                agent = choice.candidate.agent
                return Assigned(self.number, job, part, EVALUATE, agent, values, choice.suspended)
        return None

    def _review(self, point: Point) -> None:
        """Settle a point, unless another try could help and be paid for."""
        tries = self.tries[point]
        last = tries[-1].call if tries else Call(point)
        enough = max(
            len(self.candidates), 1 if last.error.startswith((TIMED_OUT, LEFT_OUT)) else TRIES
        )
        failures = sum(paid.call.failures for paid in tries)
        if last.ok or failures >= enough or (self.budget or math.inf) <= self.spent:
            self.waiting.pop(point, None)
            self._settle(point, last)
        else:
            self.waiting[point] = None

    def _settle(self, point: Point, last: Call) -> None:
        failures = sum(paid.call.failures for paid in self.tries[point])
        self.settled[point] = replace(last, failures=failures)

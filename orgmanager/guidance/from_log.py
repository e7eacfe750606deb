"""The manager's guidance: it follows the assignments in the log, and feeds them to a learner."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct, convert, to_builtins

from lteam.orgmanager.guidance.default_learner import DefaultLearner, Forecasts
from lteam.orgmanager.guidance.faults.model import FaultState
from lteam.orgmanager.guidance.learner import Attempt, Learner
from lteam.orgmanager.guidance.paper_learner import Memory, PaperLearner
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.assignments import (
    Abandoned,
    Assigned,
    GoalRecord,
    Offered,
    Outcome,
    Ranked,
    Withdrawn,
)
from lteam.protocol.goals.history import Entry, History
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec

_INSTANCES = 1 << 32  # more than any problem has


class _Problem(Struct):
    """A problem in flight."""

    options: Options
    jobs: dict[int, tuple[Attempt, list[float] | None]] = {}
    entries: list[Entry] = []
    calls: list[Outcome] = []  # of a design team, which are learned from when it ends


class _State(Struct, rename={"team": "scope", "faults": "beliefs", "problems": "runs"}):
    """A `seeded` record holds one, so the names under which it is stored must stay."""

    team: TeamView = TeamView()
    faults: FaultState | None = None
    memory: Memory | None = None
    problems: dict[int, _Problem] = {}
    forecasts: Forecasts | None = None


class Guidance:
    """Both learners. Each advises, and learns from, the problems whose options name it."""

    def __init__(self, dump: _State | None = None) -> None:
        dump = dump or _State()
        self._team = dump.team
        self._default = DefaultLearner(dump.team, dump.faults, dump.forecasts)
        self._paper = PaperLearner(dump.team, dump.memory)
        self._problems = dump.problems
        self._histories = {
            number: History(problem.entries) for number, problem in dump.problems.items()
        }

    @classmethod
    def load(cls, data: Any) -> "Guidance":
        return cls(convert(data, _State, str_keys=True))

    def dump(self) -> Any:
        for number, problem in self._problems.items():
            problem.entries = self._histories[number].entries
        faults, forecasts = self._default.faults.state, self._default.forecasts
        dump = _State(self._team, faults, self._paper.memory, self._problems, forecasts)
        return to_builtins(dump, str_keys=True)

    def meet(self, team_spec: TeamSpec, declarations: Iterable[Declaration]) -> None:
        """Take in the team as it is now. What was learned of a changed agent or goal is void."""
        before = self._team
        self._team = TeamView.of(team_spec, declarations).with_absentees(before)
        for problem in self._problems.values():
            for job, (attempt, _) in problem.jobs.items():
                if self._team.outdates(before, attempt.agent, attempt.goal):
                    problem.jobs[job] = attempt, None
        self._default.meet(self._team)
        self._paper.meet(self._team)

    def begin(self, number: int, problem: Problem) -> None:
        self._problems[number], self._histories[number] = _Problem(problem.options), History()

    def observe(self, record: GoalRecord) -> None:
        problem, history = self._problems.get(record.problem), self._histories.get(record.problem)
        if problem is None or history is None:
            return
        if self._team.design:
            # The calls of a design team are too many for a history, and need none.
            if isinstance(record, Outcome):
                problem.calls.append(record)
        elif isinstance(record, Abandoned):
            self._default.close(_instance(record), hopeless=True)
        elif isinstance(record, Assigned):
            attempt = Attempt(
                record.agent, record.role, record.goal, record.values, _instance(record)
            )
            problem.jobs[record.job] = attempt, self._context(problem, attempt, history)
            history.add("assigned", attempt.agent, attempt.role, attempt.goal, attempt.values)
        elif isinstance(record, Outcome | Withdrawn) and record.job in problem.jobs:
            attempt, context = problem.jobs.pop(record.job)
            if isinstance(record, Outcome):
                self._learn(problem, attempt, context, record, history)
            achieved = isinstance(record, Outcome) and not record.error
            names = attempt.agent, attempt.role, attempt.goal
            history.add("achieved" if achieved else "ended", *names, attempt.values)

    def end(self, number: int) -> None:
        problem, history = self._problems.pop(number, None), self._histories.pop(number, History())
        if problem and self._team.design:
            for call in _informative(problem.calls):
                attempt = Attempt(call.agent, call.role, call.goal, call.values)
                self._learn(
                    problem, attempt, self._context(problem, attempt, history), call, history
                )
            self._default.faults.refresh()
        for instance in list(self._default.forecasts.unachieved):
            if instance // _INSTANCES == number:
                self._default.close(instance, hopeless=False)

    def rank(self, offer: Offered) -> Ranked:
        problem = self._problems.get(offer.problem)
        if problem is None or "policies" in problem.options.without:
            return Ranked(offer.problem, offer.job)
        history, goal, values = self._histories[offer.problem], offer.goal, offer.values
        advise = self._learner(problem.options).advise
        risks, policies, expenses = advise(
            goal, values, offer.candidates, history, _instance(offer)
        )
        applying = tuple(policy for policy in policies if policy.applies(goal, values, history))
        return Ranked(offer.problem, offer.job, tuple(risks), applying, tuple(expenses))

    def policies(self, options: Options) -> tuple[Policy, ...]:
        """The learned policies that a problem with these options follows."""
        found = [] if "policies" in options.without else self._listed(self._learner(options))
        return tuple(one for one in found if one.evidence and not one.evidence.lifted)

    def every_policy(self) -> list[Policy]:
        """Those of both learners, lifted or not."""
        ours = map(self._default.in_practice, self._listed(self._default))
        return [*ours, *self._listed(self._paper)]

    def drop(self, policy: Policy) -> None:
        self._default.drop(policy)
        self._paper.drop(policy)

    def _listed(self, learner: Learner) -> list[Policy]:
        """Those about the team as it is now, firmest first."""
        team = self._team.candidates
        found = [
            one for one in learner.policies() if not one.goal or one.named(team.get(one.goal, ()))
        ]
        return sorted(found, key=lambda policy: -policy.importance)

    def _learner(self, options: Options) -> Learner:
        return self._paper if options.learner == "paper" else self._default

    def _context(self, problem: _Problem, attempt: Attempt, history: History) -> list[float] | None:
        if "learning" in problem.options.without or not self._team.contested(attempt.goal):
            return None
        return self._learner(problem.options).context(attempt, history)

    def _learn(
        self,
        problem: _Problem,
        attempt: Attempt,
        context: list[float] | None,
        outcome: Outcome,
        history: History,
    ) -> None:
        if context is not None:
            # A try that fails reports no cost. It is taken to cost as much as one that does not.
            known = {
                "seconds": outcome.seconds or None,
                "cost": None if outcome.error else outcome.cost,
            }
            spent = known.get(self._team.minimize)
            self._learner(problem.options).learn(
                attempt, context, bool(outcome.error), history, spent
            )


def _informative(calls: list[Outcome]) -> list[Outcome]:
    """The calls, less those at a point where several agents failed and none succeeded."""
    points = [(call.goal, *call.values.values()) for call in calls]
    failed: dict[object, set[str]] = {}
    for point, call in zip(points, calls, strict=True):
        if call.error:
            failed.setdefault(point, set()).add(call.agent)
    hopeless = {point for point, agents in failed.items() if len(agents) > 1}
    hopeless -= {point for point, call in zip(points, calls, strict=True) if not call.error}
    return [call for point, call in zip(points, calls, strict=True) if point not in hopeless]


def _instance(record: Offered | Assigned | Abandoned) -> int:
    return record.problem * _INSTANCES + record.instance

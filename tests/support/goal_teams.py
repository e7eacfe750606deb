"""Goal teams in memory: a scheduler and a learner, with functions for agents."""

import tomllib

from msgspec import convert

from lteam.blackboard.goals.scheduler import Scheduler
from lteam.deploy.teamfile.goals.goal_tree import GoalTable, read_goals
from lteam.protocol.goals.assignments import Offered, Played
from lteam.protocol.goals.classes import Role, candidates_by_goal
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Ending, Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec


def goal_classes(tables):
    """The classes and the mistakes in them. A parameter is written as a `Domain`'s fields."""
    tables = convert(tables, dict[str, GoalTable])
    goals, _, mistakes = read_goals(tables, {}, {}, lambda _, raw: convert(raw, Domain))
    return goals, mistakes


def team_spec_of(goals, policies=()):
    """A team with one role, `worker`, that achieves every leaf."""
    goals, mistakes = goal_classes(tomllib.loads(goals) if isinstance(goals, str) else goals)
    assert not mistakes
    leaves = {name: 1.0 for name, goal in goals.items() if not goal.children}
    return TeamSpec("team", goals=goals, roles={"worker": Role(leaves)}, policies=tuple(policies))


def workers(*names):
    return [Declaration(name, plays=("worker",)) for name in names]


class Drive:
    """Runs problems as the board does. `play(job, scheduler)` returns events, or False to fail."""

    def __init__(self, team_spec, agents=("ann",), play=None, guidance=None, concurrency=1):
        self.team_spec, self.guidance, self.concurrency = team_spec, guidance, concurrency
        self.play = play or (lambda job, scheduler: None)
        self.problems = 0
        self.log = []
        self.employ(*agents)

    def employ(self, *agents):
        self.meet(workers(*agents))

    def meet(self, declarations):
        self.staff = candidates_by_goal(self.team_spec.roles, declarations)
        if self.guidance:
            self.guidance.meet(self.team_spec, declarations)

    def run(self, **options):
        self.problem = Problem("p", {}, Options(**options), self.problems)
        self.problems += 1
        self.scheduler = scheduler = Scheduler(self.problems, self.problem, self.team_spec)
        self.log = []
        if self.guidance:
            self.guidance.begin(self.problems, self.problem)
        while True:
            room = len(scheduler.running) < self.concurrency
            record = scheduler.decide(self.staff, self.guidance is not None, room)
            if isinstance(record, Ending):
                if self.guidance:
                    self.guidance.end(self.problems)
                return record
            assert record or scheduler.running, "the problem is stuck"
            self._write(record or self._answer(next(iter(scheduler.running.values()))))
            if isinstance(record, Offered):
                self._write(self.guidance.rank(record))

    def failures(self, runs, **options):
        endings = [self.run(**options) for _ in range(runs)]
        return sum(fault.count for ending in endings for fault in ending.faults.values())

    def _answer(self, job):
        returned = self.play(job, self.scheduler)
        outputs = self.team_spec.goals[job.goal].outputs
        played = Played("it failed") if returned is False else returned
        played = played if isinstance(played, Played) else Played.of(returned, outputs)
        return self.scheduler.outcome(job.job, played)

    def _write(self, record):
        self.log.append(record)
        self.scheduler.apply(record)
        if self.guidance:
            self.guidance.observe(record)

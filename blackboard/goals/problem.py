"""A goal team's problem on the board: its scheduler's assignments, as leased work."""

from collections.abc import Mapping

from lteam.blackboard.goals.scheduler import Scheduler
from lteam.blackboard.members.roster import Roster
from lteam.blackboard.problems import Decision, OpenProblem
from lteam.protocol.goals.assignments import Assigned, GoalRecord, Played, Ranked
from lteam.protocol.log.records import Advised, Began, PostedAdvice, ProblemRecord
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.wire.messages import InFlight, Job, Key, Response


class GoalProblem(OpenProblem):
    def __init__(self, began: Began, epoch: int, problem: Problem, fallback: PostedAdvice) -> None:
        super().__init__(began, epoch, problem, fallback)
        self.scheduler: Scheduler | None = None
        self._resumed: Scheduler | None = None

    @property
    def running(self) -> Mapping[int, Assigned]:
        """The assignments in flight, by job."""
        return self.scheduler.running if self.scheduler else {}

    def take_over(self, earlier: OpenProblem) -> None:
        """Keep its achieved goals, unless an agent that achieved one has been edited since."""
        if isinstance(earlier, GoalProblem):
            scheduler = earlier.scheduler or earlier._resumed
            if scheduler and earlier.began.same_for(self.began, scheduler.achievers):
                self._resumed = scheduler

    def apply(self, record: ProblemRecord) -> None:
        if isinstance(record, Advised):
            self.scheduler = self._begin(record.advice)
        elif self.scheduler and isinstance(record, GoalRecord):
            self.scheduler.apply(record)

    def _begin(self, advice: PostedAdvice) -> Scheduler:
        resumed, self._resumed = self._resumed, None
        if resumed and resumed.tree.root.open:
            resumed.go_on_as(self.number, self.problem)
            return resumed
        scheduler = Scheduler(self.number, self.problem, self.began.team_spec, advice.policies)
        if resumed:
            scheduler.achieve_as(resumed)
        return scheduler

    def decide(self, roster: Roster, room: int) -> Decision | None:
        if self.scheduler is None:
            return self.unadvised(roster)
        return self.scheduler.decide(roster.candidates, roster.manager_up, room > 0)

    def awaits(self, advice: Advised | Ranked) -> bool:
        if isinstance(advice, Advised):
            return self.scheduler is None
        return self.scheduler is not None and advice.job in self.scheduler.offers

    def assignments(self, roster: Roster) -> dict[Key, str]:
        return {Key(self.number, self.epoch, job): one.agent for job, one in self.running.items()}

    def in_flight(self, ages: Mapping[int, float]) -> list[InFlight]:
        return [
            InFlight(one.goal, one.role, one.agent, one.values, round(ages.get(job, 0.0), 3))
            for job, one in self.running.items()
        ]

    def job(self, key: Key, own: Declaration | None, have: int | None) -> Job:
        assert self.scheduler is not None
        return self.scheduler.play(self.scheduler.running[key.step], own.inputs if own else ())

    def accept(self, key: Key, agent: str, response: Response) -> list[Decision]:
        assert self.scheduler is not None
        played = response if isinstance(response, Played) else Played("its reply does not fit")
        return [self.scheduler.outcome(key.step, played)]

    def ending(self, reason: str) -> Ending:
        return (
            self.scheduler.ending("failed", reason) if self.scheduler else Ending("failed", reason)
        )

    @property
    def goals_in_hand(self) -> int:
        return len(self.scheduler.offers) + len(self.scheduler.running) if self.scheduler else 0

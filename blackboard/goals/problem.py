"""A goal team's problem on the board: its mission, as leased work."""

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
        self.mission: Scheduler | None = None
        self._resumed: Scheduler | None = None

    @property
    def running(self) -> Mapping[int, Assigned]:
        """The assignments in flight, by job."""
        return self.mission.running if self.mission else {}

    def take_over(self, earlier: OpenProblem) -> None:
        """Keep its achieved goals, unless an agent that achieved one has been edited since."""
        if isinstance(earlier, GoalProblem):
            mission = earlier.mission or earlier._resumed
            if mission and earlier.began.same_for(self.began, mission.achievers):
                self._resumed = mission

    def apply(self, record: ProblemRecord) -> None:
        if isinstance(record, Advised):
            self.mission = self._begin(record.advice)
        elif self.mission and isinstance(record, GoalRecord):
            self.mission.apply(record)

    def _begin(self, advice: PostedAdvice) -> Scheduler:
        resumed, self._resumed = self._resumed, None
        if resumed and resumed.tree.root.open:
            resumed.go_on_as(self.number, self.problem)
            return resumed
        mission = Scheduler(self.number, self.problem, self.began.team_spec, advice.policies)
        if resumed:
            mission.achieve_as(resumed)
        return mission

    def decide(self, roster: Roster, room: int) -> Decision | None:
        if self.mission is None:
            return self.unadvised(roster)
        return self.mission.decide(roster.candidates, roster.manager_up, room > 0)

    def awaits(self, advice: Advised | Ranked) -> bool:
        if isinstance(advice, Advised):
            return self.mission is None
        return self.mission is not None and advice.job in self.mission.offers

    def assignments(self, roster: Roster) -> dict[Key, str]:
        running = self.mission.running if self.mission else {}
        return {Key(self.number, self.epoch, job): one.agent for job, one in running.items()}

    def in_flight(self, ages: Mapping[int, float]) -> list[InFlight]:
        running = self.mission.running if self.mission else {}
        return [
            InFlight(one.goal, one.role, one.agent, one.values, round(ages.get(job, 0.0), 3))
            for job, one in running.items()
        ]

    def job(self, key: Key, own: Declaration | None, have: int | None) -> Job:
        assert self.mission is not None
        return self.mission.play(self.mission.running[key.step], own.inputs if own else ())

    def accept(self, key: Key, agent: str, response: Response) -> list[Decision]:
        assert self.mission is not None
        played = response if isinstance(response, Played) else Played("its reply does not fit")
        return [self.mission.outcome(key.step, played)]

    def ending(self, reason: str) -> Ending:
        return self.mission.ending("failed", reason) if self.mission else Ending("failed", reason)

    @property
    def goals_in_hand(self) -> int:
        return len(self.mission.offers) + len(self.mission.running) if self.mission else 0

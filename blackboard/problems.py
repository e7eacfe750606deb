"""What the board asks of a problem in flight, whether it is a design or a tree of goals."""

from abc import ABC, abstractmethod

from lteam.blackboard.members.roster import Roster
from lteam.protocol.goals.assignments import Ranked
from lteam.protocol.log.records import Advised, Began, PostedAdvice, ProblemRecord
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.wire.messages import Job, Key, Response

Decision = ProblemRecord | Ending


class OpenProblem(ABC):
    """Its state follows from the log, so it is the same after a restart."""

    def __init__(self, began: Began, epoch: int, problem: Problem, fallback: PostedAdvice) -> None:
        self.began = began
        self.number = began.problem
        self.epoch = epoch
        self.problem = problem
        self.fallback = fallback

    def unadvised(self, roster: Roster) -> Advised | None:
        """Wait for the manager's advice or, if it is down, go by what it last posted."""
        return None if roster.manager_up else Advised(self.number, self.fallback, fresh=False)

    def fits(self, began: Began) -> bool:
        """Whether it can go on with this team. Goals outlast a change of team."""
        return bool(began.team_spec.goals)

    def take_over(self, earlier: "OpenProblem") -> None:  # noqa: B027
        """Keep what still holds of an earlier beginning of the same problem."""

    def resume(self) -> None:  # noqa: B027
        """The cluster was launched anew, and its models may have changed unseen."""

    def stop(self, reason: str) -> Decision | None:
        """What to log when its time is up; None if it is already ending."""
        return self.ending(reason)

    @abstractmethod
    def apply(self, record: ProblemRecord) -> None: ...

    @abstractmethod
    def decide(self, roster: Roster, room: int) -> Decision | None:
        """What to log next, if anything. `room` more goal assignments may start."""

    @abstractmethod
    def awaits(self, advice: Advised | Ranked) -> bool:
        """Whether this word from the manager is still wanted."""

    @abstractmethod
    def assignments(self, roster: Roster) -> dict[Key, str]:
        """The work that is open, and whose it is."""

    @abstractmethod
    def job(self, key: Key, own: Declaration | None, have: int | None) -> Job:
        """An open assignment's content for this receiver, who is behind if `have` is given."""

    @abstractmethod
    def accept(self, key: Key, agent: str, response: Response) -> list[Decision]:
        """What to log for a response to an open assignment."""

    @abstractmethod
    def ending(self, reason: str) -> Ending:
        """How the problem would end if it were stopped now."""

    @property
    def goals_in_hand(self) -> int:
        return 0

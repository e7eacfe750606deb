"""What the board asks of a problem in flight, whether it is a design or a tree of goals."""

from abc import ABC, abstractmethod

from lteam.blackboard.roster import Roster
from lteam.protocol.goals.assignments import Ranked
from lteam.protocol.log.records import Advised, Began, ProblemRecord
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.search.advice import Advice
from lteam.protocol.wire.messages import Job, Key, Response

Decision = ProblemRecord | Ending


class OpenProblem(ABC):
    """Its state changes in `apply` alone, so it is the same after a restart."""

    def __init__(self, began: Began, epoch: int, problem: Problem, fallback: Advice) -> None:
        self.began = began
        self.number = began.problem
        self.epoch = epoch
        self.problem = problem
        self.fallback = fallback

    def unadvised(self, roster: Roster) -> Advised | None:
        """Wait for the manager's advice or, if it is down, go by what it last posted."""
        return None if roster.manager_up else Advised(self.number, self.fallback, fresh=False)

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

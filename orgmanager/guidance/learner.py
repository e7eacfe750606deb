"""What the two learners have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Values


class Attempt(Struct, frozen=True, array_like=True, gc=False):
    agent: str
    role: str
    goal: str
    values: Values
    instance: int = 0  # the same for every try at one goal, and for no other goal


class Ranking(NamedTuple):
    risks: Sequence[float]  # of each candidate, if known
    policies: Sequence[Policy]  # those that may apply
    expenses: Sequence[float] = ()


class Learner(Protocol):
    def advise(
        self,
        goal: str,
        values: Values,
        candidates: Sequence[Candidate],
        history: History,
        instance: int = 0,
    ) -> Ranking:
        """Rank the candidates for a goal. It changes nothing that is learned."""

    def context(self, attempt: Attempt, history: History) -> list[float] | None:
        """What `learn` will need of the moment before an assignment; None to learn nothing."""

    def learn(
        self,
        attempt: Attempt,
        context: list[float],
        failed: bool,
        history: History,
        spent: float | None = None,
    ) -> None:
        """`spent` is what the try took of what the team minimizes, if that is known."""

    def policies(self) -> list[Policy]: ...

"""What the mediator asks of the parts in a cycle, and what they answer.

These are working state, which the board never decodes. To change them, raise `versions.TASKS`.
"""

from msgspec import Struct

from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.effects import Effects, Predict, Predicted, Tabulate
from lteam.protocol.search.moves import Extend, Initiate, Initiated, Proposed, Revise
from lteam.protocol.search.negotiation import Proposal, Turn
from lteam.protocol.search.quadratic import FitModels, FittedModels
from lteam.protocol.search.restrictions import Restriction
from lteam.protocol.search.variants import Variant


class Evaluate(Struct, frozen=True, tag="evaluate"):
    """Call the model at these points. The calls are the whole answer."""

    points: list[Point]


class Evaluated(Struct, frozen=True, tag="evaluated"):
    pass


class Restricted(Struct, frozen=True, tag="restricted"):
    """A task of a problem whose rules leave the part less than it has declared."""

    task: "Task"
    restriction: Restriction


class Varied(Struct, frozen=True, tag="varied"):
    """A task in the terms of a variant of the problem. Its calls are the problem's own."""

    task: "Task"
    variant: Variant


class Recall(Struct, frozen=True, tag="recall"):
    """Tell of the earlier problems' calls that had these values of the given inputs."""

    given: Values
    count_only: bool


class Recalled(Struct, frozen=True, tag="recalled"):
    known: int = 0  # under any values
    count: int = 0
    alike: float = 0.0  # the share of the known ones that were made for this very problem
    calls: list[Call] = []  # the latest first


Task = (
    Recall
    | Initiate
    | Extend
    | Evaluate
    | FitModels
    | Tabulate
    | Predict
    | Revise
    | Turn
    | Restricted
    | Varied
)
Finding = (
    Recalled | Initiated | Proposed | Evaluated | FittedModels | Effects | Predicted | Proposal
)


class Request(Struct, frozen=True, array_like=True):
    task: Task
    budget: int | None = None  # the most calls it may make, where the problem has a limit


class Answer(Struct, frozen=True, array_like=True):
    finding: Finding
    calls: list[Call]  # every point that the task called the model at

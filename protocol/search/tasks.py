"""What the mediator asks of the parts in a cycle, and what they answer.

These are working state, which the board never decodes. To change them, raise `versions.SEARCH`.
"""

from msgspec import Struct

from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.search.effects import Effects, Tabulate
from lteam.protocol.search.moves import Extend, Initiate, Initiated, Proposed, Revise
from lteam.protocol.search.negotiation import Proposal, Turn
from lteam.protocol.search.quadratic import FitModels, FittedModels


class Evaluate(Struct, frozen=True, tag="evaluate"):
    """Call the model at these points. The calls are the whole answer."""

    points: list[Point]


class Evaluated(Struct, frozen=True, tag="evaluated"):
    pass


Task = Initiate | Extend | Evaluate | FitModels | Tabulate | Revise | Turn
Finding = Initiated | Proposed | Evaluated | FittedModels | Effects | Proposal


class Request(Struct, frozen=True, array_like=True):
    task: Task
    budget: int | None = None  # the most calls it may make, where the problem has a limit


class Answer(Struct, frozen=True, array_like=True):
    finding: Finding
    calls: list[Call]  # every point that the task called the model at

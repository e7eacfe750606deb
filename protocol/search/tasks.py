"""What the mediator asks of the parts in a cycle, and what they answer.

These are working state, which the board never decodes. To change them, raise `versions.SEARCH`.
"""

from msgspec import Struct

from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.search.negotiation import Proposal, Turn
from lteam.protocol.search.quadratic import FitModels, FittedModels
from lteam.protocol.search.revision import Follow, Lead, Offers


class Evaluate(Struct, frozen=True, tag="evaluate"):
    """Call the model at these points. The calls are the whole answer."""

    points: list[Point]


class Evaluated(Struct, frozen=True, tag="evaluated"):
    pass


Task = Evaluate | Lead | Follow | Turn | FitModels
Finding = Evaluated | Offers | Proposal | FittedModels


class Request(Struct, frozen=True, array_like=True):
    task: Task
    budget: int | None = None  # the most calls it may make, where the problem has a limit


class Answer(Struct, frozen=True, array_like=True):
    finding: Finding
    calls: list[Call]  # every point that the task called the model at

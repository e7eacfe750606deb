"""A part's turn in a negotiation, and what it makes of it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from lteam.protocol.log.notes import Bound, Objection
from lteam.protocol.problem.declarations import DesignRole, Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.advice import Rating

# How a part picks its role: in proportion to its ratings, the best rated, or its `default_roles`.
Picking = Literal["proportional", "best", "default"]
# The utility of a problem's best design. Potential is at most 1, so a good design outweighs it.
TOP_UTILITY = 10.0


class Turn(Struct, frozen=True, tag="turn", omit_defaults=True):
    """Pick a role and play it. It holds only names that the part reads or produces."""

    requirements: Values = {}
    design: Values | None = None  # the one on offer; an output in it is an assumption to meet
    may_initiate: bool = False
    picking: Picking = "default"
    ratings: tuple[Rating, ...] = ()  # its own, in the present situation
    potential: bool = True  # whether a role's potential counts
    shared: tuple[str, ...] = ()  # the parameters that other parts know too
    bounds: tuple[Bound, ...] = ()  # of other parts, on those parameters
    remedies: tuple[Bound, ...] = ()  # more of them, for the design on offer alone
    steps: dict[str, int] = {}  # by how many each of its soft limits has given way
    earlier: tuple[Point, ...] = ()  # some of its own proposals, to start from
    latitude: float = 0.0  # how far above its lowest score it may go, as a share of that score
    objective: str = ""  # the output that it is scored on, in place of its cost
    weight: float = 1.0  # what that counts for: 0 where another part produces the objective


class Proposal(Struct, frozen=True, tag="proposal", omit_defaults=True):
    """The point that a part proposes or, with objections, the nearest it came."""

    role: DesignRole | None = None  # None if it chose to wait
    point: Point | None = None  # None if every call failed
    objections: tuple[Objection, ...] = ()
    bounds: tuple[Bound, ...] = ()  # that would have avoided the conflict


def worth(rating: Rating, potential: bool) -> float:
    """The paper's f. Like the paper's, it leaves out what a role costs in calls."""
    return rating.utility * rating.probability + (rating.potential if potential else 0.0)


def best_role(ratings: Iterable[Rating], potential: bool) -> DesignRole:
    return max(ratings, key=lambda rating: worth(rating, potential)).role


def unrated(part: str, situation: str, role: DesignRole) -> Rating:
    """What is supposed of a role that has never been played."""
    return Rating(part, situation, role, TOP_UTILITY / 2, 0.5, 0.0, 0.0, 0)
